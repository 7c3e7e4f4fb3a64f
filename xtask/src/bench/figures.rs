//! The table of figures. A new figure is a function in `measure.rs` or `explorer.rs`, and one line here.

use super::explorer::{
    self,
    Input::{Generated, Real},
};
use super::logs::Size::{Large, Main, Small};
use super::logs::Workload::{Build, Router};
use super::measure::Bench;
use super::scoreboard::Target::{AtLeast, AtMost};
use super::scoreboard::{Measurement, Target};
use anyhow::Result;

/// The targets hold for main logs of this size.
pub const STANDARD_MEGABYTES: u64 = 1000;

#[rustfmt::skip]
pub const FIGURES: &[Figure] = &[
    figure("router-fold", AtMost(0.35), |bench| bench.over_md5sum("fold", Router)),
    figure("router-flame", AtMost(0.35), |bench| bench.over_md5sum("flame", Router)),
    figure("router-log2sysprof", AtMost(0.6), |bench| bench.over_md5sum("log2sysprof", Router)),
    figure("router-threads", AtLeast(1.7), |bench| bench.second_thread(Router)),
    figure("router-memory", AtMost(0.0), |bench| bench.over_memory_limit(Router, Main)),
    figure("peer-sysprof", AtLeast(20.0), Bench::sysprof_over_fold),
    figure("peer-inferno", AtMost(1.0), Bench::flame_over_inferno),
    figure("real-log", AtMost(0.05), Bench::real_log),
    figure("real-log-full-root", AtMost(0.05), Bench::real_log_with_full_root).needs(Need::LargerSet),
    figure("build-fold", AtMost(1.0), |bench| bench.over_md5sum("fold", Build)),
    figure("build-flame", AtMost(1.0), |bench| bench.over_md5sum("flame", Build)),
    figure("build-log2sysprof", AtMost(1.3), |bench| bench.over_md5sum("log2sysprof", Build)),
    figure("build-threads", AtLeast(1.7), |bench| bench.second_thread(Build)),
    figure("build-memory", AtMost(0.0), |bench| bench.over_memory_limit(Build, Main)),
    figure("build-svg", AtMost(10.0), |bench| bench.svg_megabytes(Build)),
    figure("build-scaling", AtMost(10.0), |bench| bench.scaling(Build, Small, Main)),
    figure("html-real-size", AtMost(0.3), |bench| explorer::megabytes(bench, Real)).needs(Need::LargerSet),
    figure("html-real-open", AtMost(0.3), |bench| explorer::first_picture(bench, Real)).needs(Need::LargerSet),
    figure("html-real-change", AtMost(50.0), |bench| explorer::change(bench, Real)).needs(Need::LargerSet),
    figure("html-router-size", AtMost(6.0), |bench| explorer::megabytes(bench, Generated(Router))),
    figure("html-router-open", AtMost(1.5), |bench| explorer::first_picture(bench, Generated(Router))),
    figure("html-router-change", AtMost(100.0), |bench| explorer::change(bench, Generated(Router))),
    figure("html-router-write", AtMost(1.0), |bench| explorer::writing_over_md5sum(bench, Router)),
    figure("html-router-memory", AtMost(0.0), |bench| explorer::over_memory_limit(bench, Router)),
    figure("html-build-size", AtMost(10.0), |bench| explorer::megabytes(bench, Generated(Build))),
    figure("html-build-open", AtMost(3.0), |bench| explorer::first_picture(bench, Generated(Build))),
    figure("html-build-change", AtMost(250.0), |bench| explorer::change(bench, Generated(Build))),
    figure("html-build-write", AtMost(2.5), |bench| explorer::writing_over_md5sum(bench, Build)),
    figure("html-build-memory", AtMost(0.0), |bench| explorer::over_memory_limit(bench, Build)),
    figure("router-scaling", AtMost(11.0), |bench| bench.scaling(Router, Main, Large)).needs(Need::LargeLog),
    figure("router-large-memory", AtMost(0.0), |bench| bench.over_memory_limit(Router, Large)).needs(Need::LargeLog),
];

pub struct Figure {
    pub name: &'static str,
    pub target: Target,
    pub measure: fn(&Bench) -> Result<Measurement>,
    pub need: Need,
}

/// What a figure needs that a run of the bench may not have.
pub enum Need {
    Nothing,
    LargeLog,
    LargerSet,
}

const fn figure(name: &'static str, target: Target, measure: fn(&Bench) -> Result<Measurement>) -> Figure {
    Figure { name, target, measure, need: Need::Nothing }
}

impl Figure {
    const fn needs(self, need: Need) -> Self {
        Self { need, ..self }
    }
}

pub fn names() -> Vec<&'static str> {
    FIGURES.iter().map(|figure| figure.name).collect()
}
