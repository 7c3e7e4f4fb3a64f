//! Checking that an output is right, since the speed of a wrong one means nothing.

use super::logs::{Log, Workload};
use super::output::Output;
use crate::shell::{self, Run, command};
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Command;

/// Writes an output to `file`, and holds it to the generator's answer.
pub fn check(binary: &Path, log: &Log, output: Output, file: &Path) -> Result<()> {
    let folded = folded_digest(binary, log)?;
    output.command(binary, log, file).arg("-j1").text()?;
    let on_one_thread = digest(&command!("cat", file))?;
    let mut command = output.command(binary, log, file);
    command.arg("-j2").text()?;
    ensure!(digest(&command!("cat", file))? == on_one_thread, "the output depends on the number of threads");

    let is_right = match output {
        Output::Folded => on_one_thread == folded,
        Output::Capture | Output::Pprof | Output::PerfScript => {
            digest(&command!(binary, "fold", file))? == folded
        }
        Output::Parquet => sorted_digest(&fold_parquet(file))? == expected_digest(log)?,
        Output::Flame => has_total(file, expected_samples(log)?)?,
        // The graph's width stands for the samples of both runs.
        Output::Diff => has_total(file, 2 * expected_samples(log)?)? && shows_no_change(&mut command)?,
        Output::Firefox => firefox_samples(file)? == expected_samples(log)?,
        // Only a browser can read the page, and the conformance check `explorer` compares what it shows.
        Output::Html => true,
    };
    ensure!(is_right, "the output is wrong");
    Ok(fs::remove_file(file)?)
}

/// The digest of `fold`'s output. The first call for a log compares that with the generator's answer.
pub fn folded_digest(binary: &Path, log: &Log) -> Result<String> {
    if let Some(known) = log.folded_digest.get() {
        return Ok(known.clone());
    }
    let mut fold = Output::Folded.command(binary, log, "-");
    let found = digest(&fold)?;
    if matches!(log.workload, Workload::RouterDwarf | Workload::BuildDwarf) {
        fold.arg("--no-inline");
    }
    ensure!(sorted_digest(&fold)? == expected_digest(log)?, "fold is wrong");
    Ok(log.folded_digest.get_or_init(|| found).clone())
}

fn expected_digest(log: &Log) -> Result<String> {
    sorted_digest(&command!("cat", log.expected))
}

fn expected_samples(log: &Log) -> Result<u64> {
    let mut samples = 0;
    for line in BufReader::new(File::open(&log.expected)?).lines() {
        samples += line?.rsplit_once(' ').context("a folded stack has no count")?.1.parse::<u64>()?;
    }
    Ok(samples)
}

fn has_total(svg: &Path, samples: u64) -> Result<bool> {
    Ok(fs::read_to_string(svg)?.contains(&format!("total_samples=\"{samples}\"")))
}

fn shows_no_change(diff: &mut Command) -> Result<bool> {
    let table: Value = serde_json::from_str(&diff.arg("--json").text()?)?;
    let rows = table["rows"].as_array().context("the table has no rows")?;
    let is_unchanged = |row: &Value| row["change_self_percent"] == 0.0 && row["change_total_percent"] == 0.0;
    Ok(!rows.is_empty() && rows.iter().all(is_unchanged))
}

/// Python reads a large file of JSON far faster than xtask does, which is built without optimisation.
fn firefox_samples(file: &Path) -> Result<u64> {
    let script = "import json, sys; threads = json.load(open(sys.argv[1]))['threads']; \
                  print(sum(sum(thread['samples']['weight']) for thread in threads))";
    Ok(command!("python3", "-c", script, file).text()?.trim().parse()?)
}

/// DuckDB, set to print a table as folded stacks.
fn fold_parquet(file: &Path) -> Command {
    let query = format!(
        "SELECT process || ';' || array_to_string(stack, ';') || ' ' || sum(samples) \
         FROM read_parquet('{}') GROUP BY process, stack",
        file.display()
    );
    let mut duckdb = shell::python();
    duckdb.args(["-m", "duckdb_cli", "-list", "-noheader", "-c", &query]);
    duckdb
}

/// The outputs are too large to hold, so they are compared by their digests.
pub fn digest(command: &Command) -> Result<String> {
    piped(command, "cksum")
}

fn sorted_digest(command: &Command) -> Result<String> {
    piped(command, "LC_ALL=C sort -S 25% | cksum")
}

fn piped(command: &Command, pipeline: &str) -> Result<String> {
    let script = format!("\"$@\" | {pipeline}");
    command!("bash", "-o", "pipefail", "-c", script, "bash", command.get_program())
        .args(command.get_args())
        .envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))))
        .text()
}
