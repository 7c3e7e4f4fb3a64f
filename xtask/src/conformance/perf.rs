//! perf.data files against perf and against the decodings that came with them.

use super::{Suite, name_of};
use crate::shell::{Run, command, files};
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::fs;

pub fn counts(suite: &Suite) -> Result<String> {
    let (mut by_perf, mut others) = (0, Vec::new());
    for file in files(&suite.shared.join("perf/public"), "")? {
        if !fs::read(&file)?.starts_with(b"PERFILE2") {
            continue;
        }
        let info = suite.info(&file)?;
        let events = info["events"].as_array().context("no events")?;
        let ours: Vec<_> = events
            .iter()
            .filter_map(|event| event["samples"].as_u64())
            .filter(|&samples| samples > 0)
            .collect();
        let stats = command!("perf", "report", "--stats", "--force", "-i", file).text().unwrap_or_default();
        let by_event =
            stats.lines().skip_while(|line| !line.ends_with("stats:") || line.starts_with("Aggregated"));
        let theirs: Vec<u64> = by_event
            .filter_map(|line| {
                line.trim().strip_prefix("SAMPLE events:")?.split_whitespace().next()?.parse().ok()
            })
            .collect();
        // These are from a newer perf than Debian 12's.
        if theirs.is_empty() && file.parent().is_some_and(|folder| folder.ends_with("linux-perf-data")) {
            ensure!(!ours.is_empty(), "{}: no samples", file.display());
            others.push(format!("{} {ours:?}", name_of(&file)));
            continue;
        }
        ensure!(ours == theirs, "{}: ours {ours:?}, perf's {theirs:?}", file.display());
        by_perf += 1;
    }
    Ok(format!("{by_perf} files have perf report's samples for each event; this perf cannot read {others:?}"))
}

pub fn latency(suite: &Suite) -> Result<String> {
    let file = suite.shared.join("perf/public/quipper/perf.data.weight_struct");
    let samples = suite.pmcconv("dump", &file).arg("--json").text()?;
    let samples = samples.lines().map(serde_json::from_str).collect::<Result<Vec<Value>, _>>()?;
    let mut ours: Vec<_> = samples
        .iter()
        .map(|s| format!("{} {} {} {}", s["tid"], s["address"], s["latency"], s["source"]))
        .collect();
    let script = fs::read_to_string(file.with_extension("weight_struct.perf-script.txt"))?;
    let describe = |line: &str| {
        let (words, level) =
            (line.split_whitespace().collect::<Vec<_>>(), line.split_once("|LVL ")?.1.split(' ').next()?);
        Some(format!(
            "{} \"0x{}\" {} \"{level}\"",
            words[0].split_once('/')?.1,
            words[3],
            words[words.len() - 2]
        ))
    };
    let mut theirs = script.lines().map(describe).collect::<Option<Vec<_>>>().context("an odd line")?;
    ours.sort();
    theirs.sort();
    ensure!(ours == theirs, "ours {ours:?}, theirs {theirs:?}");
    Ok(format!("{} samples match perf script in address, weight and data source", ours.len()))
}
