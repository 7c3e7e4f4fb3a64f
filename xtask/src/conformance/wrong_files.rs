//! A program that is not the one that ran must be refused or warned of.

use super::case::{Case, DataSet};
use super::compare::{Stacks, parse_folded};
use super::suite::Suite;
use crate::shell::command;
use anyhow::{Result, ensure};
use std::fs;

const PROGRAM: &str = "usr/local/bin/wl-pie";

/// A recording that was made on every system.
struct Workload {
    set: DataSet,
    recording: &'static str,
    /// A function of the program that has many samples.
    hot_function: &'static str,
}

const THREADS: Workload =
    Workload { set: DataSet::Corpora, recording: "sys-threads", hot_function: "leaf_t1" };
const BASIC: Workload = Workload { set: DataSet::Larger, recording: "sys-basic", hot_function: "leaf_a" };

struct Folded {
    stacks: Stacks,
    messages: String,
}

impl Folded {
    fn has_frame(&self, name: &str) -> bool {
        self.stacks.keys().any(|stack| stack.split(';').any(|frame| frame == name))
    }
}

pub fn check(suite: &Suite) -> Result<String> {
    check_workload(suite, &THREADS)?;
    if suite.larger_set.is_some() {
        check_workload(suite, &BASIC)?;
    }
    suite.each_case(|case| {
        let messages = String::from_utf8(suite.on("fold", case).output()?.stderr)?;
        let is_doubted = messages.contains("probably not") || messages.contains("passed over");
        ensure!(!is_doubted, "a right file is doubted: {messages}");
        Ok(())
    })?;
    Ok("a wrong PIE is refused, a stale program and another architecture are noticed, and no right file is \
        doubted"
        .into())
}

fn check_workload(suite: &Suite, workload: &Workload) -> Result<()> {
    let on = |system: &str| suite.case(workload.set, &format!("{system}/{}", workload.recording));

    // A log of 13.2 does not say where a PIE lies, so the address is inferred from the program.
    let folded = fold_with_program_of(suite, on("13.2-amd64")?, on("10.4-amd64")?)?;
    let is_refused =
        folded.messages.contains("no load address clearly fits") && !folded.has_frame(workload.hot_function);
    ensure!(is_refused, "a wrong PIE was placed: {}", folded.messages);

    let folded = fold_with_program_of(suite, on("14-amd64")?, on("13.2-amd64")?)?;
    let is_noticed = folded.messages.contains("probably not the file that ran");
    ensure!(is_noticed, "a stale program went unnoticed: {}", folded.messages);

    let folded = fold_with_program_of(suite, on("14-amd64")?, on("15.1-arm64")?)?;
    let is_passed_over =
        folded.messages.contains("it is for arm64") && folded.has_frame(workload.hot_function);
    ensure!(is_passed_over, "another architecture was not passed over: {}", folded.messages);
    Ok(())
}

/// Folds a case with another system's build of the program in a root that is searched before its own.
fn fold_with_program_of(suite: &Suite, case: &Case, other: &Case) -> Result<Folded> {
    let wrong_root = suite.scratch("wrong");
    let wrong_program = wrong_root.join(PROGRAM);
    fs::create_dir_all(wrong_program.with_file_name(""))?;
    fs::write(wrong_program, fs::read(other.root.join(PROGRAM))?)?;
    let output = command!(suite.binary, "fold", case.log, "-r", wrong_root, "-r", case.root).output()?;
    Ok(Folded {
        stacks: parse_folded(&String::from_utf8(output.stdout)?)?,
        messages: String::from_utf8(output.stderr)?,
    })
}
