//! The larger set's small inputs that each show one fault, as its `tools/check-cases` runs them.

use super::suite::Suite;
use crate::shell::{Run, command, name_of};
use anyhow::{Context, Result, ensure};
use std::path::Path;

/// This prints the names of the cases that are functions, given the folder of the cases.
const LIST_SCRIPTED: &str =
    "import sys; sys.path.insert(0, sys.argv[1]); import scripted; print(*scripted.CASES)";

pub fn check(suite: &Suite, larger_set: &Path) -> Result<String> {
    let names = case_names(suite, larger_set)?;
    ensure!(!names.is_empty(), "{} has no cases", larger_set.display());

    let mut runner = command!("python3", larger_set.join("tools/check-cases"), suite.binary);
    let output = runner.args(&names).output().context("cannot start python3")?;
    let report = String::from_utf8_lossy(&output.stdout);
    ensure!(output.status.success(), "{}{}", report, String::from_utf8_lossy(&output.stderr));
    Ok(report.lines().last().unwrap_or_default().into())
}

/// A case is a folder with a script named `check`, or a function in `scripted.py`.
fn case_names(suite: &Suite, larger_set: &Path) -> Result<Vec<String>> {
    let cases = larger_set.join("cases");
    let scripted =
        command!("python3", "-B", "-c", LIST_SCRIPTED, cases).env("PMCCONV", &suite.binary).text()?;
    let mut names: Vec<_> = scripted.split_whitespace().map(String::from).collect();
    for entry in cases.read_dir()? {
        let folder = entry?.path();
        if folder.join("check").exists() {
            names.push(name_of(&folder));
        }
    }
    names.sort();
    Ok(names)
}
