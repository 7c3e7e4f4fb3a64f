//! The Firefox and Callgrind outputs, read by the Firefox Profiler's command line and by gprof2dot.

use super::profiler_cli::ProfilerSession;
use crate::conformance::case::{Case, DataSet};
use crate::conformance::compare::{Costs, ensure_same, reported_costs};
use crate::conformance::suite::Suite;
use crate::shell::{self, Run};
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::Path;

/// gprof2dot rounds its percentages to two places.
const PERCENT_TOLERANCE: f64 = 0.0051;

pub fn check(suite: &Suite) -> Result<String> {
    let functions = check_firefox_functions(suite)?;
    check_firefox_memory(suite)?;
    let cases = suite.varied_cases()?;
    for case in &cases {
        check_gprof2dot(suite, case).with_context(|| case.to_string())?;
    }
    check_gprof2dot_on_two_events(suite)?;
    Ok(format!(
        "the Firefox Profiler gives report's counts for {functions} functions and a memory counter's range; \
         gprof2dot gives report's self shares in {} cases",
        cases.len()
    ))
}

/// Returns the number of functions compared.
fn check_firefox_functions(suite: &Suite) -> Result<usize> {
    let case = suite.case(DataSet::Corpora, "14-amd64/sys-threads")?;
    let file = suite.scratch("threads.json");
    suite.on("convert", case).arg("-o").arg(&file).text()?;
    let session = ProfilerSession::load(&file)?;

    let threads = session.ask(&["thread", "list", "--limit=0"])?;
    let handles: Vec<_> =
        list(&threads, "threads")?.iter().filter_map(|thread| thread["threadHandle"].as_str()).collect();
    let all_threads = format!("--thread={}", handles.join(","));
    let functions = session.ask(&["thread", "functions", &all_threads, "--include-idle", "--limit=0"])?;
    let mut theirs = Costs::new();
    for function in list(&functions, "functions")? {
        let name = function["name"].as_str().context("a function has no name")?;
        let cost = theirs.entry(name.into()).or_default();
        cost.exclusive += function["selfSamples"].as_u64().context("a function has no self count")?;
        cost.inclusive += function["totalSamples"].as_u64().context("a function has no total")?;
    }
    ensure_same(&reported_costs(&mut suite.on("report", case))?, &theirs)?;
    Ok(theirs.len())
}

/// The viewer's graph of memory must span what the recorded levels span.
fn check_firefox_memory(suite: &Suite) -> Result<()> {
    let capture = shell::corpora().join("captures/3.46-bundled.syscap");
    let records = suite.records(&capture)?;
    let members = |key| records.iter().filter_map(move |record| record[key].as_array()).flatten();
    let definition = members("counters").find(is_memory).context("the capture has no memory counter")?;
    let settings = members("values").filter(|setting| setting["id"] == definition["id"]);
    let levels = settings.filter_map(|setting| setting["value"].as_f64());
    let recorded_range = levels.clone().fold(f64::MIN, f64::max) - levels.fold(f64::MAX, f64::min);

    let file = suite.scratch("memory.json");
    suite.pmcconv("convert", &capture).arg("-o").arg(&file).text()?;
    let counters = ProfilerSession::load(&file)?.ask(&["counter", "list"])?;
    let counter = list(&counters, "counters")?.iter().find(is_memory).context("no memory is shown")?;
    let range = list(counter, "stats")?.iter().find(|figure| figure["source"] == "count-range");
    let shown_range = range.and_then(|range| range["value"].as_f64()).context("memory has no range")?;
    ensure!(shown_range == recorded_range, "memory spans {recorded_range}, and is shown as {shown_range}");
    Ok(())
}

fn is_memory(counter: &&Value) -> bool {
    counter["category"] == "Memory"
}

fn list<'a>(answer: &'a Value, key: &str) -> Result<&'a Vec<Value>> {
    answer[key].as_array().with_context(|| format!("there are no {key} in {answer}"))
}

fn check_gprof2dot(suite: &Suite, case: &Case) -> Result<()> {
    let file = suite.scratch("gprof2dot.callgrind");
    suite.on("convert", case).arg("-o").arg(&file).text()?;
    let graph = gprof2dot(&file)?;
    let theirs: BTreeMap<_, _> = graph.lines().filter_map(parse_node).collect();

    let ours = reported_costs(&mut suite.on("report", case))?;
    let samples: u64 = ours.values().map(|cost| cost.exclusive).sum();
    ensure!(samples > 0, "there is nothing to compare with");
    for (function, cost) in &ours {
        let percent = 100.0 * cost.exclusive as f64 / samples as f64;
        let shown = theirs.get(function.as_str()).with_context(|| format!("{function} is not drawn"))?;
        ensure!((percent - shown).abs() < PERCENT_TOLERANCE, "{function}: ours {percent}%, theirs {shown}%");
    }
    Ok(())
}

/// gprof2dot reads only the first event, in which a call that only the second one saw has no cost.
fn check_gprof2dot_on_two_events(suite: &Suite) -> Result<()> {
    let case = suite.case(DataSet::Corpora, "14-amd64/sys-two-events")?;
    let file = suite.scratch("two-events.callgrind");
    suite
        .pmcconv("convert", &case.log)
        .arg("-r")
        .arg(&case.root)
        .args(["--all-events", "-o"])
        .arg(&file)
        .text()?;
    ensure!(gprof2dot(&file)?.lines().filter_map(parse_node).count() > 0, "gprof2dot draws no function");
    Ok(())
}

fn gprof2dot(file: &Path) -> Result<String> {
    let flags = ["--format=callgrind", "--node-thres=0", "--node-label=self-time-percentage"];
    shell::python().args(["-m", "gprof2dot"]).args(flags).arg(file).text()
}

/// Reads the function and its self percentage from a line with `label="OBJECT\nFUNCTION\n(PERCENT%)`.
fn parse_node(line: &str) -> Option<(&str, f64)> {
    let (_, label) = line.split_once(r#"label=""#)?;
    let (names, rest) = label.rsplit_once(r"\n(")?;
    let (percent, _) = rest.split_once("%)")?;
    Some((names.rsplit(r"\n").next()?, percent.parse().ok()?))
}
