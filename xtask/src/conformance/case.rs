//! Recorded logs that have a right answer.

use crate::shell::{self, name_of};
use anyhow::{Context, Result};
use std::fmt;
use std::path::{Path, PathBuf};

/// One event of a recorded log. Its right answer is the file `SYSTEM/RECORDING/EVENT.folded`.
pub struct Case {
    pub set: DataSet,
    /// The recorded system, such as `14-amd64`.
    pub system: String,
    /// The folder that holds the log and what pmcstat made of it.
    pub folder: PathBuf,
    pub log: PathBuf,
    pub root: PathBuf,
    pub event: String,
    pub expected: PathBuf,
}

#[derive(Clone, Copy, PartialEq)]
pub enum DataSet {
    Corpora,
    Larger,
}

impl Case {
    /// Whether the case belongs to a recording such as `14-amd64/sys-basic`.
    pub fn is_of(&self, recording: &str) -> bool {
        self.folder.ends_with(recording)
    }

    fn new(set: DataSet, expected: PathBuf, root_of: impl Fn(&Path) -> Result<PathBuf>) -> Result<Self> {
        let folder = expected.with_file_name("");
        let system = folder.parent().context("a recording lies in a system's folder")?;
        Ok(Self {
            set,
            system: name_of(system),
            root: root_of(system)?,
            log: log_in(&folder),
            event: name_of(&expected.with_extension("")),
            folder,
            expected,
        })
    }
}

impl fmt::Display for Case {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}", self.expected.display())
    }
}

/// The log in a recording's folder. The larger logs of corpora/ are compressed.
pub fn log_in(folder: &Path) -> PathBuf {
    let plain = folder.join("log.pmc");
    if plain.exists() { plain } else { folder.join("log.pmc.xz") }
}

pub fn in_corpora() -> Result<Vec<Case>> {
    let mut answers = shell::files(&shell::corpora(), ".folded")?;
    let without_logs = ["captures", "other", "repeats"].map(|folder| shell::corpora().join(folder));
    answers.retain(|answer| !without_logs.iter().any(|folder| answer.starts_with(folder)));
    let root_of = |system: &Path| Ok(system.join("root"));
    answers.into_iter().map(|answer| Case::new(DataSet::Corpora, answer, root_of)).collect()
}

/// The larger set has lists of symbols instead of roots, so this builds the roots in `scratch`.
pub fn in_larger_set(folder: &Path, scratch: &Path) -> Result<Vec<Case>> {
    let root_of = |system: &Path| shell::make_root(system, scratch);
    let answers = shell::files(&folder.join("logs/recorded"), ".folded")?;
    answers.into_iter().map(|answer| Case::new(DataSet::Larger, answer, root_of)).collect()
}
