//! What every check is given: the binary, the recordings and a scratch folder.

use super::case::{self, Case, DataSet};
use crate::shell::{self, Run, command};
use anyhow::{Context, Result};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The recordings of the larger set that slow consumers read. They have inlined frames, recursion, cut
/// stacks, two events, modules and every word size.
const VARIED_RECORDINGS: [&str; 5] = [
    "14-amd64/sys-symbols",
    "14-amd64/sys-two-events",
    "14-amd64/sys-userstacks",
    "14-i386/sys-basic",
    "15.1-arm64/sys-symbols",
];

pub struct Suite {
    pub binary: PathBuf,
    pub larger_set: Option<PathBuf>,
    pub sysprof_versions: Vec<&'static str>,
    pub uses_spark: bool,
    /// The cases of corpora/, and then those of the larger set.
    pub cases: Vec<Case>,
    scratch: tempfile::TempDir,
}

impl Suite {
    pub fn new(
        binary: PathBuf,
        larger_set: Option<PathBuf>,
        sysprof_versions: Vec<&'static str>,
    ) -> Result<Self> {
        let scratch = tempfile::tempdir()?;
        let mut cases = case::in_corpora()?;
        if let Some(folder) = &larger_set {
            cases.extend(case::in_larger_set(folder, scratch.path())?);
        }
        Ok(Self { binary, larger_set, sysprof_versions, uses_spark: false, cases, scratch })
    }

    pub fn scratch(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// The binary, set to run a subcommand on an input.
    pub fn pmcconv(&self, subcommand: &str, input: &Path) -> Command {
        command!(self.binary, subcommand, input)
    }

    /// The binary, set to run a subcommand on a case's log, root and event.
    pub fn on(&self, subcommand: &str, case: &Case) -> Command {
        command!(self.binary, subcommand, case.log, "-r", case.root, "--event", case.event)
    }

    pub fn info(&self, input: &Path) -> Result<Value> {
        Ok(serde_json::from_str(&self.pmcconv("info", input).arg("--json").text()?)?)
    }

    /// The records of an input, as `dump --json` gives them.
    pub fn records(&self, input: &Path) -> Result<Vec<Value>> {
        let dump = self.pmcconv("dump", input).arg("--json").text()?;
        Ok(dump.lines().map(serde_json::from_str).collect::<Result<_, _>>()?)
    }

    /// The first event of a recording such as `14-amd64/sys-basic`.
    pub fn case(&self, set: DataSet, recording: &str) -> Result<&Case> {
        let found = self.cases.iter().find(|case| case.set == set && case.is_of(recording));
        found.with_context(|| format!("there is no recording {recording}"))
    }

    /// A recording that both sets have, from each set that is at hand. Their roots differ.
    pub fn cases_in_each_set(&self, recording: &str) -> Result<Vec<&Case>> {
        let mut cases = vec![self.case(DataSet::Corpora, recording)?];
        cases.extend(self.larger_cases(&[recording])?);
        Ok(cases)
    }

    /// The given recordings of the larger set, or none if it is not at hand.
    pub fn larger_cases(&self, recordings: &[&str]) -> Result<Vec<&Case>> {
        if self.larger_set.is_none() {
            return Ok(Vec::new());
        }
        recordings.iter().map(|recording| self.case(DataSet::Larger, recording)).collect()
    }

    /// Every case of corpora/ and a few of the larger set, for a consumer that is too slow to read all.
    pub fn varied_cases(&self) -> Result<Vec<&Case>> {
        let mut cases: Vec<_> = self.cases.iter().filter(|case| case.set == DataSet::Corpora).collect();
        cases.extend(self.larger_cases(&VARIED_RECORDINGS)?);
        Ok(cases)
    }

    /// The files below a folder of the larger set whose names end in `end`, or none if it is not at hand.
    pub fn larger_files(&self, below: &str, end: &str) -> Result<Vec<PathBuf>> {
        match &self.larger_set {
            Some(folder) => shell::files(&folder.join(below), end),
            None => Ok(Vec::new()),
        }
    }

    /// Runs `check` on every case, and returns how many there are.
    pub fn each_case(&self, mut check: impl FnMut(&Case) -> Result<()>) -> Result<usize> {
        for case in &self.cases {
            check(case).with_context(|| case.to_string())?;
        }
        Ok(self.cases.len())
    }
}
