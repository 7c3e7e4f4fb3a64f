//! The figures of `pmcconv html`: writing the page, and using it in Chromium.
//!
//! The released binary has no such command, so `--against` is not applied to these.

use super::answers::Log;
use super::logs::{Size, Workload};
use super::measure::{self, Bench, MEGABYTE};
use super::scoreboard::Measurement;
use super::timing::{self, Job};
use crate::shell::{Run, command, in_browser};
use anyhow::{Context, Result};
use serde_json::{Value, json};
use std::path::PathBuf;
use std::process::Command;

/// A router's log of 18,825 samples on 8 CPUs, in the larger set. It has no root.
const REAL_LOG: &str = "logs/public/v10-2025/ipf-stateful-inet6.pmc.out";
const MEMORY_LIMIT_MEGABYTES: u64 = 1000;
const SPEEDSCOPE_PATIENCE_SECONDS: u32 = 120;

#[derive(Clone, Copy)]
pub enum Input {
    Real,
    Generated(Workload),
}

pub fn megabytes(bench: &Bench, input: Input) -> Result<Measurement> {
    let page = write(bench, input, "html")?;
    let reached = page.metadata()?.len() as f64 / MEGABYTE as f64;
    Ok(Measurement::alone(reached, "megabytes of HTML".into()))
}

/// The seconds from asking for the page to its first picture.
pub fn first_picture(bench: &Bench, input: Input) -> Result<Measurement> {
    let job = json!({ "page": write(bench, input, "html")?, "runs": bench.runs });
    let seconds = number(&in_browser("time-opening.js", &job)?, "seconds")?;

    let job = json!({ "folded": write(bench, input, "fold")?, "patience": SPEEDSCOPE_PATIENCE_SECONDS });
    let found = in_browser("time-speedscope.js", &job)?;
    let speedscope = match found["failure"].as_str() {
        Some(failure) => failure.into(),
        None => format!("takes {:.2} s", number(&found, "seconds")?),
    };
    Ok(Measurement::alone(seconds, format!("seconds to the first picture; speedscope {speedscope}")))
}

/// The milliseconds that the slowest kind of change takes.
pub fn change(bench: &Bench, input: Input) -> Result<Measurement> {
    let job = json!({ "page": write(bench, input, "html")?, "runs": bench.runs });
    let found = in_browser("time-changes.js", &job)?;
    let mut slowest = 0.0;
    let mut parts = Vec::new();
    for kind in found.as_object().context("the script gave no times")?.keys() {
        let milliseconds = number(&found, kind)?;
        slowest = milliseconds.max(slowest);
        parts.push(format!("{kind} {milliseconds:.0}"));
    }
    Ok(Measurement::alone(slowest, format!("milliseconds, the slowest of: {}", parts.join(", "))))
}

pub fn writing_over_md5sum(bench: &Bench, workload: Workload) -> Result<Measurement> {
    let log = bench.logs.get(workload, Size::Main)?;
    let jobs = [Job::alone("html", discarding(bench, &log)), measure::md5sum(&log)];
    let [html, md5sum] = timing::in_turns(jobs, bench.runs)?;
    Ok(measure::ratio(&html, &md5sum))
}

/// The figure is 1 if writing the page fails under the limit on memory, and otherwise 0.
pub fn over_memory_limit(bench: &Bench, workload: Workload) -> Result<Measurement> {
    let log = bench.logs.get(workload, Size::Main)?;
    let fits = measure::fits_in(MEMORY_LIMIT_MEGABYTES, &discarding(bench, &log))?;
    let explanation = format!("failures under ulimit -d of {MEMORY_LIMIT_MEGABYTES} MB");
    Ok(Measurement::alone(if fits { 0.0 } else { 1.0 }, explanation))
}

fn discarding(bench: &Bench, log: &Log) -> Command {
    measure::discarding(&bench.binaries.new, "html", log, &[])
}

/// Runs a subcommand on the input, and returns the file that it wrote.
fn write(bench: &Bench, input: Input, subcommand: &str) -> Result<PathBuf> {
    let binary = &bench.binaries.new;
    let mut command = match input {
        Input::Real => {
            let larger_set = bench.larger_set.as_ref().context("it needs the larger set")?;
            // Without a root all of a file's frames would be one, and the page would have almost no stacks.
            command!(binary, subcommand, larger_set.join(REAL_LOG), "--addresses")
        }
        Input::Generated(workload) => bench.logs.get(workload, Size::Main)?.command(binary, subcommand),
    };
    let output = bench.logs.scratch(if subcommand == "html" { "profile.html" } else { "profile.folded" });
    command.arg("-o").arg(&output).text()?;
    Ok(output)
}

fn number(object: &Value, key: &str) -> Result<f64> {
    object[key].as_f64().with_context(|| format!("{object} has no number for {key}"))
}
