//! Go's own profiles, read by pmcconv and by `go tool pprof`.

use crate::conformance::compare::{Stacks, ensure_same, printed_stacks};
use crate::conformance::suite::Suite;
use crate::shell::{Run, command, tool};
use anyhow::{Context, Result, ensure};
use std::path::Path;

/// A profile that tools/profiled.go writes, with its sample types.
struct GoProfile {
    name: &'static str,
    types: &'static [&'static str],
    /// The unit of its sums, without which pprof would round them.
    unit: &'static str,
}

const MEMORY_TYPES: &[&str] = &["alloc_objects", "alloc_space", "inuse_objects", "inuse_space"];
const PROFILES: &[GoProfile] = &[
    GoProfile { name: "cpu", types: &["samples", "cpu"], unit: "ns" },
    GoProfile { name: "heap", types: MEMORY_TYPES, unit: "B" },
    GoProfile { name: "allocs", types: MEMORY_TYPES, unit: "B" },
    GoProfile { name: "mutex", types: &["contentions", "delay"], unit: "ns" },
    GoProfile { name: "block", types: &["contentions", "delay"], unit: "ns" },
    GoProfile { name: "goroutine", types: &["goroutine"], unit: "count" },
];

/// `pprof -traces` puts this line between samples.
const TRACE_SEPARATOR: &str = "-----------+-------------------------------------------------------\n";
const INLINED_MARK: &str = "_[i]";

pub fn check(suite: &Suite) -> Result<String> {
    let folder = suite.scratch("go-profiles");
    std::fs::create_dir_all(&folder)?;
    command!("go", "run", tool("profiled.go"), folder).text()?;

    let mut compared = Vec::new();
    for profile in PROFILES {
        let file = folder.join(format!("{}.pb.gz", profile.name));
        let named_types = profile.types.iter().copied().map(Some);
        for sample_type in named_types.chain([None]) {
            let context = || format!("{} of {}", sample_type.unwrap_or("the default type"), profile.name);
            compared
                .extend(compare(suite, &file, profile.unit, sample_type).with_context(context)?.into_keys());
        }
    }
    ensure!(compared.iter().any(|stack| stack.contains(INLINED_MARK)), "no stack has an inlined frame");
    Ok(format!(
        "fold gives the {} stacks of go tool pprof -traces, for each type of {} kinds of profile",
        compared.len(),
        PROFILES.len()
    ))
}

/// Compares the stacks of one type, or of the default one, and returns them.
fn compare(suite: &Suite, file: &Path, unit: &str, sample_type: Option<&str>) -> Result<Stacks> {
    let mut fold = suite.pmcconv("fold", file);
    let mut pprof = command!("go", "tool", "pprof", "-traces", "-symbolize=none", format!("-unit={unit}"));
    if let Some(sample_type) = sample_type {
        fold.args(["--event", sample_type]);
        pprof.arg(format!("-sample_index={sample_type}"));
    }
    let theirs = parse_traces(&pprof.arg(file).text()?)?;
    ensure_same(&printed_stacks(fold.arg("--annotate"))?, &theirs)?;
    Ok(theirs)
}

/// A trace is its labels, then its value beside its innermost frame, and then the callers.
fn parse_traces(text: &str) -> Result<Stacks> {
    let mut stacks = Stacks::new();
    for trace in text.split(TRACE_SEPARATOR).skip(1) {
        let mut lines = trace.lines().map(str::trim).skip_while(|line| line.contains(":  "));
        let Some(first) = lines.next() else { continue };
        let (amount, leaf) = first.split_once(' ').with_context(|| format!("no frame in {first}"))?;
        let value: u64 = amount.trim_end_matches(char::is_alphabetic).parse()?;
        let mut frames: Vec<_> = std::iter::once(leaf.trim()).chain(lines).collect();
        frames.reverse();
        if value > 0 {
            *stacks.entry(frames.join(";").replace(" (inline)", INLINED_MARK)).or_default() += value;
        }
    }
    Ok(stacks)
}
