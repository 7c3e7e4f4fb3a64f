//! Generating each log when a figure first asks for it.

use super::answers::Log;
use crate::shell::{self, Run, command};
use anyhow::Result;
use std::path::{Path, PathBuf};

/// Each size of log is this many times the one before.
pub const SCALING_FACTOR: u64 = 10;

#[derive(Clone, Copy)]
pub enum Workload {
    /// A busy kernel, whose stacks repeat.
    Router,
    /// Many short processes, whose stacks rarely repeat.
    Build,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Size {
    Small,
    Main,
    Large,
}

pub struct Logs {
    /// The binary whose outputs are checked.
    binary: PathBuf,
    main_megabytes: u64,
    scratch: tempfile::TempDir,
}

impl Logs {
    pub fn new(binary: &Path, main_megabytes: u64) -> Result<Self> {
        let logs = Self { binary: binary.into(), main_megabytes, scratch: tempfile::tempdir()? };
        command!("cc", "-O2", "-o", logs.scratch("genlog"), shell::tool("genlog.c"), "-lm").show()?;
        Ok(logs)
    }

    pub fn scratch(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// A log for which the binary is known to give the right answer.
    pub fn get(&self, workload: Workload, size: Size) -> Result<Log> {
        let workload = match workload {
            Workload::Router => "router",
            Workload::Build => "build",
        };
        let megabytes = match size {
            Size::Small => self.main_megabytes / SCALING_FACTOR,
            Size::Main => self.main_megabytes,
            Size::Large => self.main_megabytes * SCALING_FACTOR,
        };
        let folder = self.scratch(&format!("{workload}-{megabytes}"));
        let log = Log { name: format!("{workload} {megabytes}"), folder };
        if !log.folder.exists() {
            command!(self.scratch("genlog"), workload, megabytes.to_string(), log.folder).text()?;
            log.check_fold(&self.binary)?;
            if size == Size::Main {
                log.check_outputs(&self.binary)?;
            }
            // Writing the files back later would take the CPUs that are being timed.
            std::process::Command::new("sync").show()?;
        }
        Ok(log)
    }
}
