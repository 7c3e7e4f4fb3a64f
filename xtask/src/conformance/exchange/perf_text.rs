//! `perf script` text against inferno's folding and perf.data.

use crate::conformance::compare::{Stacks, edit_stacks, ensure_same, parse_folded, printed_stacks, total};
use crate::conformance::suite::Suite;
use crate::shell::{self, Run, command, name_of};
use anyhow::{Context, Result, ensure};
use inferno::collapse::Collapse;
use std::fs;
use std::path::Path;

/// Each of these makes `perf script` print the same samples in another way.
const LAYOUTS: [&[&str]; 6] = [
    &[],
    &["--header", "--ns", "-F", "+pid,+misc"],
    &["--show-task-events", "--show-mmap-events", "--show-round-events"],
    &["-F", "-time"],
    &["-F", "-event,-symoff"],
    &["-F", "comm,tid,period,ip,sym,dso"],
];
/// The program's name has a blank and ends in a number, like a command that is followed by its thread id.
const PROGRAM: &str = "spin 2";

pub fn check(suite: &Suite) -> Result<String> {
    let mut public = suite.larger_files("logs/public/text", ".txt")?;
    public.retain(|file| name_of(file).starts_with("perf-"));
    ensure!(suite.larger_set.is_none() || !public.is_empty(), "the larger set has no perf script text");
    for file in &public {
        agrees_with_inferno(suite, file).with_context(|| name_of(file))?;
    }
    let samples = agrees_with_perf_data(suite)?;
    Ok(format!(
        "{} public files give inferno's stacks, but for its `_` before a Rust closure; {} layouts of \
         {samples} samples give the stacks of their perf.data",
        public.len(),
        LAYOUTS.len()
    ))
}

/// inferno adds up the periods.
fn agrees_with_inferno(suite: &Suite, file: &Path) -> Result<()> {
    let mut collapsed = Vec::new();
    inferno::collapse::perf::Folder::default().collapse(&fs::read(file)?[..], &mut collapsed)?;
    // The mangling puts `_` before a name that begins with an escape, and inferno leaves it there.
    let theirs = parse_folded(&String::from_utf8(collapsed)?.replace("::_{{", "::{{"))?;
    ensure_same(&printed_stacks(suite.pmcconv("fold", file).args(["--weight", "events"]))?, &theirs)
}

/// Returns the number of samples.
fn agrees_with_perf_data(suite: &Suite) -> Result<u64> {
    let program = suite.scratch(PROGRAM);
    let recording = suite.scratch("script.data");
    let text = suite.scratch("script.txt");
    command!("cc", "-O0", "-fno-omit-frame-pointer", "-o", program, shell::tool("spin.c")).text()?;
    command!("perf", "record", "--no-buildid-cache", "-g", "-e", "cpu-clock:u", "-o", recording, program)
        .text()?;
    let symbols = command!("nm", "--defined-only", "--just-symbols", program).text()?;
    // The run-time linker has a `_start` too. It ends in a call, which perf gives to the label after it.
    let symbols: Vec<_> = symbols.lines().filter(|&name| name != "_start").collect();
    let stacks_of = |input: &Path, weight: &str| -> Result<Stacks> {
        let stacks = printed_stacks(suite.pmcconv("fold", input).args(["--weight", weight]))?;
        // A function of libc has several names, and perf picks another than we do.
        let is_of_program = |frame: &String| frame == PROGRAM || symbols.contains(&frame.as_str());
        Ok(edit_stacks(&stacks, |frames| frames.retain(is_of_program)))
    };

    let samples = stacks_of(&recording, "samples")?;
    let events = stacks_of(&recording, "events")?;
    ensure!(samples.keys().any(|stack| stack.contains(";main;")), "no stack has the program's callers");
    for layout in LAYOUTS {
        fs::write(&text, command!("perf", "script", "-i", recording).args(layout).text()?)?;
        let context = || format!("perf script {}", layout.join(" "));
        ensure_same(&stacks_of(&text, "samples")?, &samples).with_context(context)?;
        ensure_same(&stacks_of(&text, "events")?, &events).with_context(context)?;
    }
    Ok(total(&samples))
}
