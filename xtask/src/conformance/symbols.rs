//! Inlined frames, lines, demangling and the refusal of wrong files.

use super::{Suite, name_of, parse_folded};
use crate::shell::{Run, command};
use anyhow::{Context, Result, ensure};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;

pub fn default_names(suite: &Suite) -> Result<String> {
    let folded = suite.on("fold", suite.case("14-amd64/sys-symbols")?).text()?;
    let names = ["inline_host;inlined_leaf", "demo::Widget::spin", "demo::legacy::spin", "demo::v0::spin"];
    for name in names {
        ensure!(folded.contains(&format!(";{name} ")), "no stack ends in {name}");
    }
    Ok(names.join(", "))
}

/// Reads the addresses and their frames from `perf script` text, which shows both.
pub fn llvm_symbolizer(suite: &Suite) -> Result<String> {
    let mut chains = BTreeMap::<_, BTreeMap<String, Vec<String>>>::new();
    for case in suite.cases.iter().filter(|case| case.folder.with_file_name("files").exists()) {
        let script = suite
            .on("convert", case)
            .args(["--to=perf-script", "--lines", "--no-demangle", "--collapse-recursion", "-o-"])
            .text()?;
        for sample in script.split("\n\n") {
            let frames: Vec<_> =
                sample.lines().skip(1).filter_map(|line| line.trim().split_once(' ')).collect();
            for place in frames.chunk_by(|a, b| a.0 == b.0) {
                let path = place[0].1.rsplit_once(" (/").map_or("", |(_, path)| path.trim_end_matches(')'));
                let program = case.folder.with_file_name("files").join(path);
                if program.is_file() && !place[0].1.starts_with("[unknown]") {
                    let debug = case.root.join(format!("usr/lib/debug/{path}.debug"));
                    let names = place
                        .iter()
                        .filter_map(|(_, frame)| Some(frame.rsplit_once(" (/")?.0.to_owned()))
                        .collect();
                    chains
                        .entry(if debug.exists() { debug } else { program })
                        .or_default()
                        .insert(format!("0x{}", place[0].0), names);
                }
            }
        }
    }
    let (mut addresses, mut inlined) = (0, 0);
    for (program, chains) in &chains {
        let answers = command!("llvm-symbolizer", "--no-demangle", "--output-style=JSON", "--obj", program)
            .args(chains.keys())
            .text()?;
        let answers: Vec<serde_json::Value> = serde_json::from_str(&answers)?;
        for ((address, ours), answer) in chains.iter().zip(answers) {
            let theirs = answer["Symbol"].as_array().context("no symbol")?.iter().map(|frame| {
                let (name, file) = (
                    frame["FunctionName"].as_str().unwrap_or_default(),
                    frame["FileName"].as_str().unwrap_or_default(),
                );
                match name_of(file.as_ref()) {
                    file if file.is_empty() || (frame["Line"] == 0 && frame["StartLine"] == 0) => {
                        name.to_owned()
                    }
                    file => format!("{name} ({file}:{})", frame["Line"]),
                }
            });
            let theirs: Vec<_> = theirs.collect();
            ensure!(*ours == theirs, "{} at {address}: ours {ours:?}, theirs {theirs:?}", program.display());
            (addresses, inlined) = (addresses + 1, inlined + usize::from(ours.len() > 1));
        }
    }
    ensure!(inlined > 0, "no inlined frame was compared");
    Ok(format!(
        "{addresses} addresses in {} programs agree, {inlined} of them with inlined frames",
        chains.len()
    ))
}

pub fn wrong_binaries(suite: &Suite) -> Result<String> {
    let (old, new) = (suite.case("13.2-amd64/sys-basic")?, suite.case("14-amd64/sys-basic")?);
    let (program, wrong) = ("usr/local/bin/wl-pie", suite.scratch("wrong"));
    fs::create_dir_all(wrong.join("usr/local/bin"))?;
    let fold = |case: &super::Case, stand_in: &super::Case| {
        fs::write(wrong.join(program), fs::read(stand_in.root.join(program))?)?;
        let output = command!(suite.binary, "fold", case.log, "-r", wrong, "-r", case.root).output()?;
        let stacks = parse_folded(&String::from_utf8(output.stdout)?)?;
        let frames: BTreeSet<_> =
            stacks.keys().flat_map(|stack| stack.split(';')).map(String::from).collect();
        anyhow::Ok((frames, String::from_utf8(output.stderr)?))
    };
    let (frames, messages) = fold(old, suite.case("10.4-amd64/sys-basic")?)?;
    ensure!(
        messages.contains("no load address clearly fits") && !frames.contains("leaf_a"),
        "a wrong PIE was placed: {messages}"
    );
    let (_, messages) = fold(new, old)?;
    ensure!(
        messages.contains("probably not the file that ran"),
        "a stale program went unnoticed: {messages}"
    );
    let (frames, messages) = fold(new, suite.case("15.1-arm64/sys-basic")?)?;
    ensure!(
        messages.contains("it is for arm64") && frames.contains("leaf_a"),
        "another architecture was not passed over: {messages}"
    );
    suite.each_case(|case| {
        let messages = String::from_utf8(suite.on("fold", case).output()?.stderr)?;
        ensure!(
            !messages.contains("probably not") && !messages.contains("passed over"),
            "a right file is doubted: {messages}"
        );
        Ok(())
    })?;
    Ok("a wrong PIE is refused, a stale program and another architecture are noticed, and no right file is doubted".into())
}
