//! Inlined frames, lines and demangled names.

use super::case::Case;
use super::suite::Suite;
use crate::shell::{Run, command, name_of};
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::PathBuf;

/// These systems' roots have the test programs as they were built. Every other file lacks DWARF.
const SYSTEMS_WITH_DWARF: [&str; 3] = ["14-amd64", "14-i386", "15.1-arm64"];
const TEST_PROGRAMS: [&str; 5] = [
    "usr/local/bin/wl-nopie",
    "usr/local/bin/wl-pie",
    "usr/local/bin/wl-stripped",
    "usr/local/lib/libone.so",
    "usr/local/lib/libtwo.so",
];

pub fn default_names(suite: &Suite) -> Result<String> {
    let names = ["inline_host;inlined_leaf", "demo::Widget::spin", "demo::legacy::spin", "demo::v0::spin"];
    for case in suite.cases_in_each_set("14-amd64/sys-symbols")? {
        let folded = suite.on("fold", case).text()?;
        for name in names {
            ensure!(folded.contains(&format!(";{name} ")), "{case}: no stack ends in {name}");
        }
    }
    Ok(format!("stacks end in {}", names.join(", ")))
}

/// A line of `perf script` text: `ADDRESS NAME (/PATH)`.
struct ScriptFrame<'a> {
    address: &'a str,
    name: &'a str,
    path: &'a str,
}

impl<'a> ScriptFrame<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (address, rest) = line.trim().split_once(' ')?;
        let (name, path) = rest.rsplit_once(" (/").unwrap_or((rest, ""));
        Some(Self { address, name, path: path.trim_end_matches(')') })
    }
}

/// The frames at each address of one file, innermost first.
type FramesByAddress = BTreeMap<String, Vec<String>>;

/// Adds the addresses that a case has in the test programs. `perf script` text shows them with their frames.
fn collect_frames(
    suite: &Suite,
    case: &Case,
    by_file: &mut BTreeMap<PathBuf, FramesByAddress>,
) -> Result<()> {
    let flags = ["--to=perf-script", "--lines", "--no-demangle", "--collapse-recursion", "-o-"];
    let script = suite.on("convert", case).args(flags).text()?;
    for sample in script.split("\n\n") {
        let frames: Vec<_> = sample.lines().skip(1).filter_map(ScriptFrame::parse).collect();
        for at_one_address in frames.chunk_by(|a, b| a.address == b.address) {
            let innermost = &at_one_address[0];
            if !TEST_PROGRAMS.contains(&innermost.path) || innermost.name.starts_with("[unknown]") {
                continue;
            }
            // llvm-symbolizer names no PLT stubs. The checks under `names` hold those against objdump.
            if innermost.name.ends_with("@plt") || innermost.name == ".plt" {
                continue;
            }
            let debug_file = case.root.join(format!("usr/lib/debug/{}.debug", innermost.path));
            let file = if debug_file.exists() { debug_file } else { case.root.join(innermost.path) };
            let names = at_one_address.iter().map(|frame| frame.name.to_owned()).collect();
            by_file.entry(file).or_default().insert(format!("0x{}", innermost.address), names);
        }
    }
    Ok(())
}

/// Writes one of llvm-symbolizer's frames as `--lines` would.
fn name_with_line(frame: &Value) -> String {
    let function = frame["FunctionName"].as_str().unwrap_or_default();
    let file = name_of(frame["FileName"].as_str().unwrap_or_default().as_ref());
    let has_no_line = frame["Line"] == 0 && frame["StartLine"] == 0;
    if file.is_empty() || has_no_line {
        return function.into();
    }
    format!("{function} ({file}:{})", frame["Line"])
}

pub fn llvm_symbolizer(suite: &Suite) -> Result<String> {
    let mut by_file = BTreeMap::new();
    for case in suite.cases.iter().filter(|case| SYSTEMS_WITH_DWARF.contains(&case.system.as_str())) {
        collect_frames(suite, case, &mut by_file)?;
    }
    let mut addresses = 0;
    let mut inlined = 0;
    for (file, by_address) in &by_file {
        let answers = command!("llvm-symbolizer", "--no-demangle", "--output-style=JSON", "--obj", file)
            .args(by_address.keys())
            .text()?;
        let answers: Vec<Value> = serde_json::from_str(&answers)?;
        ensure!(answers.len() == by_address.len(), "{}: some addresses have no answer", file.display());
        for ((address, ours), answer) in by_address.iter().zip(answers) {
            let frames = answer["Symbol"].as_array().context("an answer has no symbol")?;
            let theirs: Vec<_> = frames.iter().map(name_with_line).collect();
            ensure!(*ours == theirs, "{} at {address}: ours {ours:?}, theirs {theirs:?}", file.display());
            addresses += 1;
            if ours.len() > 1 {
                inlined += 1;
            }
        }
    }
    ensure!(inlined > 0, "no inlined frame was compared");
    Ok(format!(
        "{addresses} addresses in {} programs agree, {inlined} of them with inlined frames",
        by_file.len()
    ))
}
