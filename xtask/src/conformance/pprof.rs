//! pprof output, read by `go tool pprof`.

use super::case::Case;
use super::compare::{Cost, Costs, ensure_same, reported_costs};
use super::suite::Suite;
use crate::shell::{Run, command, files};
use anyhow::{Context, Result, bail, ensure};
use std::path::PathBuf;

/// A log of hwpmc 3.1 does not name threads.
const SYSTEM_WITHOUT_THREADS: &str = "10.4-amd64";

/// This is more than two files for a store can hold.
const STACKS_TO_SPLIT: usize = 40_000;
/// The generated stacks are made of this many callers, each with its share of the callees.
const CALLERS: usize = 200;

pub fn check(suite: &Suite) -> Result<String> {
    let cases = suite.varied_cases()?;
    let mut functions = 0;
    for case in &cases {
        functions += check_case(suite, case).with_context(|| case.to_string())?;
    }
    let parts = check_parts(suite).context("a profile that is split for a store")?;
    Ok(format!(
        "go tool pprof -top gives report's self and total counts for {functions} functions in {} cases, \
         also for a store, and for the sum of {parts} parts",
        cases.len()
    ))
}

/// Returns the number of functions compared.
fn check_case(suite: &Suite, case: &Case) -> Result<usize> {
    let file = suite.scratch("ours.pb.gz");
    command!(suite.binary, "convert", case.log, "-r", case.root, "-o", file).text()?;
    let ours = reported_costs(&mut suite.on("report", case))?;
    let theirs = top(&case.event, std::slice::from_ref(&file))?;
    ensure_same(&ours, &theirs)?;

    let for_store = suite.scratch("store.pb.gz");
    command!(suite.binary, "convert", case.log, "-r", case.root, "--for-store", "-o", for_store).text()?;
    ensure_same(&ours, &top(&case.event.replace(['.', '-', ':'], "_"), &[for_store])?)?;

    let tags = command!("go", "tool", "pprof", "-tags", file).text()?;
    let mut expected = vec!["pid", "cpu", "comm"];
    if case.system != SYSTEM_WITHOUT_THREADS {
        expected.extend(["tid", "thread_comm"]);
    }
    for tag in expected {
        ensure!(tags.contains(&format!(" {tag}: Total")), "there is no tag {tag}: {tags}");
    }
    Ok(theirs.len())
}

/// Returns the number of parts that were added up.
fn check_parts(suite: &Suite) -> Result<usize> {
    let input = suite.scratch("wide.folded");
    let line =
        |index| format!("main;caller_{};callee_{} {}\n", index % CALLERS, index / CALLERS, index % 7 + 1);
    std::fs::write(&input, (0..STACKS_TO_SPLIT).map(line).collect::<String>())?;
    let folder = suite.scratch("pprof-parts");
    command!(suite.binary, "convert", input, "--to", "pprof", "--for-store", "--out-dir", folder).text()?;
    let parts = files(&folder, ".pb.gz")?;
    ensure!(parts.len() > 1, "it was not split");
    ensure_same(&reported_costs(&mut suite.pmcconv("report", &input))?, &top("samples", &parts)?)?;
    Ok(parts.len())
}

/// Returns what pprof finds in the sum of these files.
fn top(sample_type: &str, files: &[PathBuf]) -> Result<Costs> {
    let sample_index = format!("-sample_index={sample_type}");
    parse_top(&command!("go", "tool", "pprof", "-top", "-nodefraction=0", sample_index).args(files).text()?)
}

fn parse_top(table: &str) -> Result<Costs> {
    let mut costs = Costs::new();
    for line in table.lines().skip_while(|line| !line.contains("flat%")).skip(1) {
        let words: Vec<_> = line.split_whitespace().collect();
        let [flat, _flat_share, _sum_share, cumulative, _cumulative_share, name @ ..] = &words[..] else {
            bail!("a row is too short: {line}");
        };
        let function = name.join(" ").replace(" (inline)", "").replace(" (partial-inline)", "");
        costs.insert(function, Cost { exclusive: flat.parse()?, inclusive: cumulative.parse()? });
    }
    Ok(costs)
}
