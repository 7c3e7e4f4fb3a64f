//! A brief recording of a busy program, which shows what pmcstat will do before the user's command runs.
//!
//! The lists of events cannot show it. They lack the aliases, and a virtual machine can list an event, accept
//! it, and never give a sample.

use super::machine::PMCSTAT;
use super::refusal::Refusal;
use crate::Reader;
use anyhow::Context;
use pmcconv_model::Event;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

/// This keeps a CPU busy for about a tenth of a second. hwpmc collects samples at each clock tick, so a much
/// shorter program could end with none.
const BUSY_PROGRAM: &[&str] = &["/bin/dd", "if=/dev/zero", "of=/dev/null", "bs=1048576", "count=2000"];

pub enum Trial {
    Refused(Refusal),
    /// pmcstat recorded, and its log holds these events. There are none if the log could not be read.
    Recorded(Vec<Event>),
}

impl Trial {
    /// Runs pmcstat with the options that `options_for` returns for a temporary log.
    pub fn run(options_for: impl FnOnce(&Path) -> Vec<OsString>) -> anyhow::Result<Self> {
        let folder =
            tempfile::tempdir().context("cannot make a folder for a trial recording (set TMPDIR)")?;
        let log = folder.path().join("trial.pmc");
        let mut pmcstat = Command::new(PMCSTAT);
        pmcstat.args(options_for(&log)).args(BUSY_PROGRAM);
        let output = pmcstat.output().context("cannot run pmcstat")?;
        if !output.status.success() {
            return Ok(Self::Refused(Refusal::new(output.status, &String::from_utf8_lossy(&output.stderr))));
        }
        // The empty folder is the root, so that no time goes into reading symbols.
        let profile = Reader::new().root(folder.path()).open(&log);
        Ok(Self::Recorded(profile.map(|profile| profile.model().events.clone()).unwrap_or_default()))
    }

    /// Whether counters were set up and gave no sample.
    pub fn is_silent(&self) -> bool {
        match self {
            Self::Recorded(events) => !events.is_empty() && events.iter().all(|event| event.samples == 0),
            Self::Refused(_) => false,
        }
    }
}
