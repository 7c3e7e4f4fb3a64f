//! The figures that are measured only on request: other tools, other sizes, and starting up.

use super::answers;
use super::logs::{Size, Workload};
use super::measure::Bench;
use super::output::Output;
use super::scoreboard::Measurement;
use super::timing::{self, MEGABYTE};
use crate::shell::{self, Run, command};
use anyhow::Result;

/// The limit on memory for a command whose input is the router's log or a smaller one.
const LIMIT_MEGABYTES: u64 = 300;

pub fn svg_megabytes(bench: &Bench, workload: Workload) -> Result<Measurement> {
    let log = bench.logs.get(workload, Size::Main)?;
    let svg = Output::Flame.command(&bench.binary, &log, "-").text()?;
    Ok(Measurement::alone(svg.len() as f64 / MEGABYTE as f64, "megabytes of SVG".into()))
}

/// The time to fold a larger log over that for a smaller one.
pub fn scaling(
    bench: &Bench,
    workload: Workload,
    smaller: Size,
    larger: Size,
    limit_megabytes: u64,
) -> Result<Measurement> {
    let smaller = bench.logs.get(workload, smaller)?;
    let larger = bench.logs.get(workload, larger)?;
    answers::folded_digest(&bench.binary, &larger)?;
    let seconds = timing::cost(&Output::Folded.discarded(&bench.binary, &smaller), bench.runs)?.seconds;
    bench.over_seconds(seconds, "the smaller log", limit_megabytes, |binary| {
        Output::Folded.discarded(binary, &larger)
    })
}

/// A real log of half a megabyte shows the cost of starting up.
pub fn real_log(bench: &Bench) -> Result<Measurement> {
    let system = shell::corpora().join("14-amd64");
    let router = bench.logs.get(Workload::Router, Size::Main)?;
    bench.over_seconds(bench.md5sum_seconds(&router)?, "md5sum of router", LIMIT_MEGABYTES, |binary| {
        let log = system.join("sys-kldload/log.pmc");
        command!(binary, "flame", log, "-r", system.join("root"), "-o", "/dev/null")
    })
}

pub fn sysprof_over_fold(bench: &Bench) -> Result<Measurement> {
    let log = bench.logs.get(Workload::Router, Size::Main)?;
    let capture = bench.logs.scratch("log.syscap");
    Output::Capture.command(&bench.binary, &log, &capture).text()?;
    let sysprof = timing::cost(&shell::sysprof("3.46", "folded", &capture), bench.runs)?.seconds;
    let fold = timing::cost(&command!(bench.binary, "fold", capture), bench.runs)?.seconds;
    Ok(Measurement::alone(sysprof / fold, format!("{sysprof:.2} s for Sysprof over {fold:.2} s for fold")))
}

pub fn flame_over_inferno(bench: &Bench) -> Result<Measurement> {
    let installed = shell::target_dir().join("tools");
    let inferno = installed.join("bin/inferno-flamegraph");
    if !inferno.exists() {
        let install = ["install", "--quiet", "--locked", "inferno", "--bin", "inferno-flamegraph", "--root"];
        shell::cargo().args(install).arg(&installed).show()?;
    }
    let log = bench.logs.get(Workload::Router, Size::Main)?;
    let seconds = timing::cost(&command!(inferno, log.expected), bench.runs)?.seconds;
    bench.over_seconds(seconds, "inferno", LIMIT_MEGABYTES, |binary| Output::Flame.discarded(binary, &log))
}
