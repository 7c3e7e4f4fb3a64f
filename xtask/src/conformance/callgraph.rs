//! The text of `pmcstat -G`, in and out.

use super::compare::{printed_stacks, total};
use super::suite::Suite;
use crate::shell::{self, Run, files, name_of};
use anyhow::{Context, Result, ensure};
use std::fs;
use std::path::Path;

/// pmcstat prints a share as `%05.2f`, or as `100.0`.
const SHARE_WIDTH: usize = 5;
/// pmcstat pads a count to this width, after its closing bracket.
const COUNT_WIDTH: usize = 9;

/// pmcstat's text need not be UTF-8.
fn read_text(path: &Path) -> Result<String> {
    Ok(String::from_utf8_lossy(&fs::read(path)?).into_owned())
}

/// The sum of the headings, each of which reads `@ EVENT [COUNT samples]`.
fn total_of_headings(text: &str) -> Result<u64> {
    let headings = text.lines().filter(|line| line.starts_with("@ "));
    let counts = headings.filter_map(|line| line.rsplit_once('[')?.1.strip_suffix(" samples]"));
    Ok(counts.map(str::parse::<u64>).sum::<Result<u64, _>>()?)
}

fn total_of_all_events(suite: &Suite, graph: &Path) -> Result<u64> {
    let mut samples = 0;
    for event in suite.info(graph)?["events"].as_array().context("info lists no events")? {
        let name = event["name"].as_str().context("an event has no name")?;
        samples += total(&printed_stacks(suite.pmcconv("fold", graph).args(["--strict", "--event", name]))?);
    }
    Ok(samples)
}

pub fn totals(suite: &Suite) -> Result<String> {
    let mut graphs = files(&shell::corpora(), "callgraph.txt")?;
    graphs.extend(suite.larger_files("logs/public", ".graph")?);
    graphs.extend(suite.larger_files("logs/recorded", "callgraph.txt")?);
    let mut whole = 0;
    let mut cut = 0;
    let mut largest = 0;
    for graph in &graphs {
        let text = read_text(graph)?;
        // pmcstat prints nothing for a log in which it finds no samples.
        if text.is_empty() {
            continue;
        }
        if name_of(graph).starts_with("cut-") {
            let messages = String::from_utf8(suite.pmcconv("fold", graph).output()?.stderr)?;
            ensure!(messages.contains("cut off"), "{}: no warning", graph.display());
            cut += 1;
            continue;
        }
        let expected = total_of_headings(&text)?;
        let folded = total_of_all_events(suite, graph)?;
        ensure!(folded == expected, "{}: {folded} of {expected}", graph.display());
        whole += 1;
        largest = largest.max(expected);
    }
    Ok(format!(
        "whole call graphs ({whole}) add up to their headings, the largest to {largest}; cut ones ({cut}) are \
         warned of"
    ))
}

fn indentation(text: &str) -> usize {
    text.len() - text.trim_start().len()
}

/// Whether a line is laid out as pmcstat lays them out: a heading, or `SHARE%  [COUNT]  FUNCTION @ FILE`.
fn is_laid_out(line: &str) -> bool {
    let is_heading = line.starts_with("@ ") && line.ends_with(" samples]");
    if line.is_empty() || is_heading {
        return true;
    }
    let Some((share, rest)) = line.trim_start().split_once("%  [") else { return false };
    let Some((count, function)) = rest.split_once(']') else { return false };
    let depth = indentation(line);
    let padding = COUNT_WIDTH.saturating_sub(count.len()).max(1) + depth;
    share.len() == SHARE_WIDTH && indentation(function) == padding && (depth > 0 || function.contains(" @ "))
}

fn check_layout(graph: &Path) -> Result<()> {
    let text = read_text(graph)?;
    for line in text.lines() {
        ensure!(is_laid_out(line), "{}: {line:?} is not in pmcstat's layout", graph.display());
    }
    ensure!(text.is_empty() || text.ends_with("\n\n"), "{}: the last line is not empty", graph.display());
    Ok(())
}

pub fn output(suite: &Suite) -> Result<String> {
    let graph = suite.scratch("ours.callgraph");
    let cases = suite.each_case(|case| {
        suite.on("convert", case).arg("-o").arg(&graph).text()?;
        let read_back = suite.pmcconv("fold", &graph).arg("--strict").text()?;
        let folded = suite.on("fold", case).arg("--group-by=none").text()?;
        ensure!(read_back == folded, "the call graph reads back as other stacks");
        // pmcstat's own text shows that the rule of the layout is right.
        let pmcstats = case.folder.join("callgraph.txt");
        if pmcstats.exists() {
            check_layout(&pmcstats)?;
        }
        check_layout(&graph)
    })?;
    Ok(format!("{cases} call graphs read back as fold --group-by none, and are laid out like pmcstat's"))
}
