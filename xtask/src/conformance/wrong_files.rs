//! A program that is not the one that ran must be refused or warned of.

use super::case::{Case, DataSet};
use super::compare::{Stacks, parse_folded};
use super::suite::Suite;
use crate::shell::command;
use anyhow::{Result, ensure};
use std::fs;
use std::path::{Path, PathBuf};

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
    Ok("a wrong PIE is refused, a stale program and another architecture are noticed, the right one of two \
        is chosen, and no right file is doubted"
        .into())
}

fn check_workload(suite: &Suite, workload: &Workload) -> Result<()> {
    let on = |system: &str| suite.case(workload.set, &format!("{system}/{}", workload.recording));

    // A log of 13.2 does not say where a PIE lies, so the address is inferred from the program.
    let case = on("13.2-amd64")?;
    let wrong_root = root_with_program_of(suite, on("10.4-amd64")?)?;
    let folded = fold(suite, case, &[&wrong_root])?;
    let is_refused =
        folded.messages.contains("no load address clearly fits") && !folded.has_frame(workload.hot_function);
    ensure!(is_refused, "a wrong PIE was placed: {}", folded.messages);
    check_right_root_is_chosen(suite, case, &wrong_root)?;

    let case = on("14-amd64")?;
    let wrong_root = root_with_program_of(suite, on("13.2-amd64")?)?;
    let folded = fold(suite, case, &[&wrong_root])?;
    let is_noticed = folded.messages.contains("probably not the file that ran");
    ensure!(is_noticed, "a stale program went unnoticed: {}", folded.messages);
    check_right_root_is_chosen(suite, case, &wrong_root)?;

    let wrong_root = root_with_program_of(suite, on("15.1-arm64")?)?;
    let folded = fold(suite, case, &[&wrong_root, &case.root])?;
    let is_passed_over =
        folded.messages.contains("it is for arm64") && folded.has_frame(workload.hot_function);
    ensure!(is_passed_over, "another architecture was not passed over: {}", folded.messages);
    Ok(())
}

/// A wrong root that is searched first must change no stack.
fn check_right_root_is_chosen(suite: &Suite, case: &Case, wrong_root: &Path) -> Result<()> {
    let with_both = fold(suite, case, &[wrong_root, &case.root])?;
    let with_own = fold(suite, case, &[&case.root])?;
    ensure!(with_both.stacks == with_own.stacks, "{case}: a wrong root was chosen: {}", with_both.messages);
    Ok(())
}

/// Makes a root that holds only the program as it was built for the system of `other`.
fn root_with_program_of(suite: &Suite, other: &Case) -> Result<PathBuf> {
    let root = suite.scratch("wrong");
    let program = root.join(PROGRAM);
    fs::create_dir_all(program.with_file_name(""))?;
    fs::write(program, fs::read(other.root.join(PROGRAM))?)?;
    Ok(root)
}

fn fold(suite: &Suite, case: &Case, roots: &[&Path]) -> Result<Folded> {
    let mut fold = command!(suite.binary, "fold", case.log);
    for root in roots {
        fold.arg("-r").arg(root);
    }
    let output = fold.output()?;
    let messages = String::from_utf8(output.stderr)?;
    // Two runs that failed would have the same stacks, which are none.
    ensure!(output.status.success(), "{case}: {}: {messages}", output.status);
    Ok(Folded { stacks: parse_folded(&String::from_utf8(output.stdout)?)?, messages })
}
