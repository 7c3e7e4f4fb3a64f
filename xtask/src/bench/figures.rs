//! The tables of figures. A new figure is a function that measures it, and one line here.

use super::explorer::{
    self,
    Input::{Generated, Real},
};
use super::logs::Size::{Large, Main, Medium, Small};
use super::logs::Workload::{Build, BuildDwarf, Router, RouterDwarf};
use super::measure::Bench;
use super::output::Output::{Capture, Diff, Firefox, Flame, Folded, Html, Parquet, PerfScript, Pprof};
use super::scoreboard::Target::{AtLeast, AtMost, OnlyMemory};
use super::scoreboard::{Measurement, Target};
use super::{extras, merging};
use anyhow::Result;

/// A number after an output is the megabytes of `ulimit -d` that the command must fit.
#[rustfmt::skip]
pub const FIGURES: &[Figure] = &[
    figure("router-dwarf-flame", AtMost(0.4), |bench| bench.over_md5sum(RouterDwarf, Main, Flame, 300)),
    figure("router-dwarf-log2sysprof", AtMost(0.8), |bench| bench.over_md5sum(RouterDwarf, Main, Capture, 300)),
    figure("build-dwarf-flame", AtMost(1.6), |bench| bench.over_md5sum(BuildDwarf, Main, Flame, 800)),
    figure("build-dwarf-log2sysprof", AtMost(2.2), |bench| bench.over_md5sum(BuildDwarf, Main, Capture, 800)),
    figure("router-flame", AtMost(0.2), |bench| bench.over_md5sum(Router, Main, Flame, 300)),
    figure("build-flame", AtMost(0.7), |bench| bench.over_md5sum(Build, Main, Flame, 700)),
    figure("router-diff", AtMost(0.6), |bench| bench.over_md5sum(Router, Main, Diff, 400)),
    figure("router-pprof", AtMost(1.5), |bench| bench.over_md5sum(Router, Main, Pprof, 500)),
    figure("router-firefox", AtMost(2.0), |bench| bench.over_md5sum(Router, Main, Firefox, 500)),
    figure("router-perf-script", AtMost(3.0), |bench| bench.over_md5sum(Router, Main, PerfScript, 300)),
    figure("router-parquet", AtMost(2.0), |bench| bench.over_md5sum(Router, Main, Parquet, 500)),
    figure("build-400-firefox", OnlyMemory, |bench| bench.over_md5sum(Build, Medium, Firefox, 1000)),
    figure("router-serial", AtMost(10.0), |bench| bench.serial_percent(Router)),
    figure("build-serial", AtMost(10.0), |bench| bench.serial_percent(Build)),
    figure("merge-dwarf", AtMost(2.0), |bench| merging::many_logs_over_one(bench, RouterDwarf)),
    figure("merge", AtMost(2.0), |bench| merging::many_logs_over_one(bench, Router)),
    figure("html-router-write", AtMost(1.0), |bench| bench.over_md5sum(Router, Main, Html, 1000)),
    figure("html-router-size", AtMost(6.0), |bench| explorer::megabytes(bench, Generated(Router))),
    figure("html-router-open", AtMost(1.5), |bench| explorer::first_picture(bench, Generated(Router))),
    figure("html-router-change", AtMost(100.0), |bench| explorer::change(bench, Generated(Router))),
    figure("html-build-write", AtMost(2.5), |bench| bench.over_md5sum(Build, Main, Html, 1000)),
    figure("html-build-size", AtMost(10.0), |bench| explorer::megabytes(bench, Generated(Build))),
    figure("html-build-open", AtMost(3.0), |bench| explorer::first_picture(bench, Generated(Build))),
    figure("html-build-change", AtMost(250.0), |bench| explorer::change(bench, Generated(Build))),
    figure("html-real-size", AtMost(0.3), |bench| explorer::megabytes(bench, Real)).of_larger_set(),
    figure("html-real-open", AtMost(0.3), |bench| explorer::first_picture(bench, Real)).of_larger_set(),
    figure("html-real-change", AtMost(50.0), |bench| explorer::change(bench, Real)).of_larger_set(),
];

/// These take long or seldom move, so they are measured only when they are asked for.
#[rustfmt::skip]
pub const EXTRAS: &[Figure] = &[
    figure("extra-router-fold", AtMost(0.35), |bench| bench.over_md5sum(Router, Main, Folded, 300)),
    figure("extra-router-log2sysprof", AtMost(0.6), |bench| bench.over_md5sum(Router, Main, Capture, 300)),
    figure("extra-build-fold", AtMost(1.0), |bench| bench.over_md5sum(Build, Main, Folded, 700)),
    figure("extra-build-log2sysprof", AtMost(1.3), |bench| bench.over_md5sum(Build, Main, Capture, 700)),
    figure("extra-build-svg", AtMost(10.0), |bench| extras::svg_megabytes(bench, Build)),
    figure("extra-build-scaling", AtMost(10.0), |bench| extras::scaling(bench, Build, Small, Main, 700)),
    figure("extra-router-scaling", AtMost(11.0), |bench| extras::scaling(bench, Router, Main, Large, 300)),
    figure("extra-real-log", AtMost(0.05), extras::real_log),
    figure("extra-sysprof", AtLeast(20.0), extras::sysprof_over_fold),
    figure("extra-inferno", AtMost(1.0), extras::flame_over_inferno),
    figure("extra-speedscope", AtLeast(1.0), |bench| explorer::speedscope_over_page(bench, Router)),
];

pub struct Figure {
    pub name: &'static str,
    pub target: Target,
    pub measure: fn(&Bench) -> Result<Measurement>,
    pub needs_larger_set: bool,
}

const fn figure(name: &'static str, target: Target, measure: fn(&Bench) -> Result<Measurement>) -> Figure {
    Figure { name, target, measure, needs_larger_set: false }
}

impl Figure {
    const fn of_larger_set(self) -> Self {
        Self { needs_larger_set: true, ..self }
    }
}

pub fn names() -> Vec<&'static str> {
    FIGURES.iter().chain(EXTRAS).map(|figure| figure.name).collect()
}
