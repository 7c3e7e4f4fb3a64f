//! The text of `pmcstat -G`, in and out.

use super::{Suite, name_of, parse_folded};
use crate::shell::{Run, files};
use anyhow::{Context, Result, ensure};
use std::fs;

pub fn callgraph_totals(suite: &Suite) -> Result<String> {
    let graphs = [
        files(&suite.shared.join("logs/public"), ".graph")?,
        files(&suite.shared.join("logs/recorded"), "callgraph.txt")?,
    ]
    .concat();
    let (mut whole, mut largest) = (0, 0);
    for graph in graphs.iter().filter(|graph| graph.metadata().is_ok_and(|file| file.len() > 0)) {
        if name_of(graph).starts_with("cut-") {
            let messages = String::from_utf8(suite.pmcconv("fold", graph).output()?.stderr)?;
            ensure!(messages.contains("cut off"), "{}: no warning", graph.display());
            continue;
        }
        let text = String::from_utf8_lossy(&fs::read(graph)?).into_owned();
        let headings = text
            .lines()
            .filter(|line| line.starts_with("@ "))
            .filter_map(|line| line.rsplit_once('[')?.1.strip_suffix(" samples]"));
        let total = headings.map(str::parse::<u64>).sum::<Result<u64, _>>()?;
        let mut folded = 0;
        for event in suite.info(graph)?["events"].as_array().context("no events")? {
            let stacks = suite
                .pmcconv("fold", graph)
                .args(["--strict", "--event", event["name"].as_str().unwrap_or_default()])
                .text()?;
            folded += parse_folded(&stacks)?.values().sum::<u64>();
        }
        ensure!(folded == total, "{}: {folded} of {total}", graph.display());
        (whole, largest) = (whole + 1, largest.max(total));
    }
    Ok(format!(
        "{whole} whole call graphs add up to their headings, the largest to {largest}; the cut one is warned of"
    ))
}

/// Whether a line is laid out as pmcstat lays them out.
fn is_laid_out(line: &str) -> bool {
    let depth = line.len() - line.trim_start().len();
    let parts =
        line.trim_start().split_once("%  [").and_then(|(share, rest)| Some((share, rest.split_once(']')?)));
    let fits = |(share, (count, rest)): (&str, (&str, &str))| {
        let padding = 9usize.saturating_sub(count.len()).max(1) + depth;
        share.len() == 5
            && rest.len() - rest.trim_start().len() == padding
            && (depth > 0 || rest.contains(" @ "))
    };
    line.is_empty() || (line.starts_with("@ ") && line.ends_with(" samples]")) || parts.is_some_and(fits)
}

pub fn callgraph_output(suite: &Suite) -> Result<String> {
    let cases = suite.each_case(|case| {
        let graph = suite.scratch("ours.callgraph");
        suite.on("convert", case).arg("-o").arg(&graph).text()?;
        let read_back = suite.pmcconv("fold", &graph).arg("--strict").text()?;
        ensure!(
            read_back == suite.on("fold", case).arg("--group-by=none").text()?,
            "it reads back otherwise"
        );
        // pmcstat's own text shows that the rule is right.
        for file in [case.folder.join("callgraph.txt"), graph].iter().filter(|file| file.exists()) {
            let text = String::from_utf8_lossy(&fs::read(file)?).into_owned();
            let odd = text.lines().find(|line| !is_laid_out(line));
            ensure!(
                odd.is_none() && (text.is_empty() || text.ends_with("\n\n")),
                "{}: {odd:?}",
                file.display()
            );
        }
        Ok(())
    })?;
    Ok(format!("{cases} call graphs read back as fold --group-by none, and are laid out like pmcstat's"))
}
