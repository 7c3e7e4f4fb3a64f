//! The figures of the page that `pmcconv html` writes: its size, and using it in Chromium.

use super::logs::{Size, Workload};
use super::measure::Bench;
use super::output::Output;
use super::scoreboard::{Measurement, Old};
use super::timing::MEGABYTE;
use crate::shell::{Run, command, in_browser};
use anyhow::{Context, Result};
use serde_json::{Value, json};
use std::path::PathBuf;

/// A router's log of 18,825 samples on 8 CPUs, in the larger set. It has no root.
const REAL_LOG: &str = "logs/public/v10-2025/ipf-stateful-inet6.pmc.out";
const SPEEDSCOPE_PATIENCE_SECONDS: u32 = 120;

#[derive(Clone, Copy, Debug)]
pub enum Input {
    Real,
    Generated(Workload),
}

pub fn megabytes(bench: &Bench, input: Input) -> Result<Measurement> {
    let reached = page(bench, input)?.metadata()?.len() as f64 / MEGABYTE as f64;
    measurement(bench, reached, "megabytes of HTML".into())
}

/// The seconds from asking for the page to its first picture.
pub fn first_picture(bench: &Bench, input: Input) -> Result<Measurement> {
    let job = json!({ "page": page(bench, input)?, "runs": bench.runs });
    let seconds = number(&in_browser("time-opening.js", &job)?, "seconds")?;
    measurement(bench, seconds, "seconds to the first picture".into())
}

/// The milliseconds that the slowest kind of change takes.
pub fn change(bench: &Bench, input: Input) -> Result<Measurement> {
    let job = json!({ "page": page(bench, input)?, "runs": bench.runs });
    let found = in_browser("time-changes.js", &job)?;
    let mut slowest = 0.0;
    let mut parts = Vec::new();
    for kind in found.as_object().context("the script gave no times")?.keys() {
        let milliseconds = number(&found, kind)?;
        slowest = milliseconds.max(slowest);
        parts.push(format!("{kind} {milliseconds:.0}"));
    }
    measurement(bench, slowest, format!("ms, the slowest of {}", parts.join(", ")))
}

/// The time that speedscope takes to load the folded stacks, over the time to the page's first picture.
pub fn speedscope_over_page(bench: &Bench, workload: Workload) -> Result<Measurement> {
    let ours = first_picture(bench, Input::Generated(workload))?.reached;
    let folded = &bench.logs.get(workload, Size::Main)?.expected;
    let job = json!({ "folded": folded, "patience": SPEEDSCOPE_PATIENCE_SECONDS });
    let found = in_browser("time-speedscope.js", &job)?;
    if let Some(failure) = found["failure"].as_str() {
        return measurement(bench, f64::INFINITY, format!("speedscope {failure}"));
    }
    let theirs = number(&found, "seconds")?;
    measurement(bench, theirs / ours, format!("{theirs:.2} s for speedscope over {ours:.2} s"))
}

/// An old binary's page is not measured, but the figure says if that binary writes none.
fn measurement(bench: &Bench, reached: f64, explanation: String) -> Result<Measurement> {
    let mut measurement = Measurement::alone(reached, explanation);
    if let Some(old_binary) = &bench.old_binary {
        let has_html = command!(old_binary, "help", "html").output()?.status.success();
        measurement.old = if has_html { Old::NotCompared } else { Old::Cannot };
    }
    Ok(measurement)
}

/// The input's page, which is written when a figure first asks for it.
fn page(bench: &Bench, input: Input) -> Result<PathBuf> {
    let page = bench.logs.scratch(&format!("{input:?}.html"));
    if page.exists() {
        return Ok(page);
    }
    let mut command = match input {
        Input::Real => {
            let larger_set = bench.larger_set.as_ref().context("it needs the larger set")?;
            // Without a root all of a file's frames would be one, and the page would have almost no stacks.
            command!(bench.binary, "html", larger_set.join(REAL_LOG), "--addresses", "-o", page)
        }
        Input::Generated(workload) => {
            let log = bench.logs.get(workload, Size::Main)?;
            Output::Html.command(&bench.binary, &log, &page)
        }
    };
    command.text()?;
    Ok(page)
}

fn number(object: &Value, key: &str) -> Result<f64> {
    object[key].as_f64().with_context(|| format!("{object} has no number for {key}"))
}
