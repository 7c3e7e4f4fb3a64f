//! hwpmc logs against their right answers and against pmcstat.

use super::case::{Case, DataSet, log_in};
use super::compare::{Stacks, edit_stacks, ensure_same, printed_rows, printed_stacks, read_folded, total};
use super::suite::Suite;
use crate::shell::{self, Run, command, files};
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::path::Path;

/// The right answers have the names of the symbol tables alone.
const SYMBOLS_ONLY: [&str; 2] = ["--no-inline", "--no-demangle"];
/// These systems' roots in corpora/ have no kernel.
const WITHOUT_KERNEL: [&str; 2] = ["10.4-amd64", "15.1-arm64"];

pub fn recorded_stacks(suite: &Suite) -> Result<String> {
    let mut whole = 0;
    let cases = suite.each_case(|case| {
        if case.set == DataSet::Corpora && WITHOUT_KERNEL.contains(&case.system.as_str()) {
            return check_user_stacks(suite, case);
        }
        let ours = suite.scratch("ours.folded");
        suite.on("fold", case).args(SYMBOLS_ONLY).arg("-o").arg(&ours).text()?;
        command!("python3", shell::tool("compare-folded"), case.expected, ours).text()?;
        whole += 1;
        Ok(())
    })?;
    Ok(format!(
        "{whole} events of recorded logs pass compare-folded; {} whose root has no kernel have the right \
         total and user stacks",
        cases - whole
    ))
}

/// Checks what can be checked without a kernel: the total, and the stacks in user mode.
fn check_user_stacks(suite: &Suite, case: &Case) -> Result<()> {
    let expected = read_folded(&case.expected)?;
    let samples = total(&printed_stacks(&mut suite.on("fold", case))?);
    ensure!(samples == total(&expected), "{samples} samples, not {}", total(&expected));
    let ours = suite.scratch("ours.folded");
    suite.on("fold", case).args(SYMBOLS_ONLY).args(["--user-only", "-o"]).arg(&ours).text()?;
    let user_samples = total(&read_folded(&ours)?);
    // The script fails because the kernel's stacks are missing, so its last line is read instead.
    let comparison = command!("python3", shell::tool("compare-folded"), case.expected, ours).output()?;
    let said = String::from_utf8(comparison.stdout)?;
    let agreement = format!("{user_samples} of {samples} samples agree, 0 extra");
    ensure!(user_samples > 0 && said.lines().last() == Some(&agreement), "the user stacks differ: {said}");
    Ok(())
}

/// The `samples` column of a counts.tsv, by the first column, which names a log or its folder.
fn read_counts(table: &Path) -> Result<BTreeMap<String, u64>> {
    let text = fs::read_to_string(table)?;
    let mut lines = text.lines();
    let heading = lines.next().context("the table is empty")?;
    let column = heading.split('\t').position(|word| word == "samples").context("no column of samples")?;
    let mut counts = BTreeMap::new();
    for line in lines {
        let fields: Vec<_> = line.split('\t').collect();
        counts.insert(fields[0].into(), fields[column].parse()?);
    }
    Ok(counts)
}

pub fn sample_counts(suite: &Suite) -> Result<String> {
    let mut tables = files(&shell::corpora(), "counts.tsv")?;
    tables.extend(suite.larger_files("logs", "counts.tsv")?);
    let mut logs = 0;
    for table in tables {
        for (name, samples) in read_counts(&table)? {
            let path = table.with_file_name(&name);
            let log = if path.is_dir() { log_in(&path) } else { path };
            let info = suite.info(&log)?;
            ensure!(info["samples"] == samples, "{}: info does not give {samples}", log.display());
            if samples > 0 {
                let svg = suite.pmcconv("flame", &log).arg("-o-").text()?;
                let is_graph = svg.contains("<title>all (") && svg.trim_end().ends_with("</svg>");
                ensure!(is_graph, "{}: no graph", log.display());
            }
            logs += 1;
        }
    }
    Ok(format!(
        "info counts the samples of {logs} logs as counts.tsv does, and flame draws those that have any"
    ))
}

pub fn event_names(suite: &Suite, larger_set: &Path) -> Result<String> {
    let logs = files(&larger_set.join("logs/public"), ".pmc.out")?;
    for log in &logs {
        let graph = fs::read_to_string(log.with_extension("graph"))?;
        let info = suite.info(log)?;
        let heading = format!("@ {} [", info["events"][0]["name"].as_str().unwrap_or_default());
        ensure!(graph.starts_with(&heading), "{}: pmcstat does not say {heading}", log.display());
    }
    Ok(format!("{} public logs name their event as pmcstat did", logs.len()))
}

/// Drops a software event's name from a line of a dump, because pmcstat reads it at the wrong offset.
fn without_event_name(line: &str) -> String {
    if line.starts_with("allocatedyn")
        && let Some((before, _)) = line.split_once('"')
        && let Some((_, after)) = line.rsplit_once('"')
    {
        return format!("{before}{after}");
    }
    line.into()
}

pub fn dumps(suite: &Suite) -> Result<String> {
    let mut dumps = files(&shell::corpora(), "dump.txt.xz")?;
    dumps.extend(suite.larger_files("logs/recorded", "dump.txt.xz")?);
    let mut further_lines = 0;
    for dump in &dumps {
        further_lines += check_dump(suite, dump).with_context(|| dump.display().to_string())?;
    }
    Ok(format!("{} dumps equal pmcstat's up to CLOSELOG, and go on for {further_lines} lines", dumps.len()))
}

/// Returns how many lines our dump has after CLOSELOG, where pmcstat stops.
fn check_dump(suite: &Suite, dump: &Path) -> Result<usize> {
    let mut theirs = Vec::new();
    lzma_rust2::XzReader::new(fs::File::open(dump)?, true).read_to_end(&mut theirs)?;
    let ours = suite.pmcconv("dump", &log_in(&dump.with_file_name(""))).text()?;
    let mut our_lines = ours.lines();
    for theirs in String::from_utf8_lossy(&theirs).lines() {
        let ours = our_lines.next().unwrap_or_default();
        ensure!(without_event_name(ours) == without_event_name(theirs), "ours {ours:?}, theirs {theirs:?}");
    }
    ensure!(our_lines.next().is_none_or(|next| next == "closelog  "), "pmcstat stopped before CLOSELOG");
    Ok(our_lines.count())
}

/// An event's right answer by leaf function, as samples times the period.
struct LeafWeights {
    event: String,
    by_function: Stacks,
}

impl LeafWeights {
    /// `event` is one of the events that `info --json` lists.
    fn read(case: &Case, event: &Value) -> Result<Self> {
        let name = event["name"].as_str().context("an event has no name")?;
        let period = event["period"].as_u64().context("an event has no period")?;
        let stacks = read_folded(&case.folder.join(format!("{name}.folded")))?;
        let mut by_function = edit_stacks(&stacks, |frames| *frames = frames.split_off(frames.len() - 1));
        by_function.values_mut().for_each(|samples| *samples *= period);
        Ok(Self { event: name.into(), by_function })
    }
}

pub fn ratios(suite: &Suite) -> Result<String> {
    let mut functions = 0;
    for case in suite.cases_in_each_set("14-amd64/sys-two-events")? {
        let info = suite.info(&case.log)?;
        let numerator = LeafWeights::read(case, &info["events"][0])?;
        let denominator = LeafWeights::read(case, &info["events"][1])?;
        let mut theirs = BTreeMap::new();
        for (function, &below) in &denominator.by_function {
            let above = numerator.by_function.get(function).copied().unwrap_or(0);
            theirs.insert(function.clone(), format!("{:.6}", above as f64 / below as f64));
        }

        let ratio = format!("--ratio={}/{}", numerator.event, denominator.event);
        let mut report = command!(suite.binary, "report", case.log, "-r", case.root, ratio);
        let mut ours = BTreeMap::new();
        for row in printed_rows(report.args(SYMBOLS_ONLY))? {
            if let Some(function) = row["function"].as_str()
                && let Some(ratio) = row["ratio"].as_f64()
            {
                ours.insert(function.into(), format!("{ratio:.6}"));
            }
        }
        // A placeholder of the right answer, such as `[libc.so.7]`, holds code that pmcconv can name.
        theirs.retain(|function: &String, _| !function.starts_with('['));
        ours.retain(|function, _| theirs.contains_key(function));
        ensure_same(&ours, &theirs).with_context(|| case.to_string())?;
        functions += theirs.len();
    }
    Ok(format!("the ratio of two events agrees with the folded files and periods for {functions} functions"))
}
