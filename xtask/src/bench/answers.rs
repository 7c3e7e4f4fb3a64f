//! A generated log, and the checks that its outputs are right before any is timed.

use crate::shell::{Run, command};
use anyhow::{Result, ensure};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The subcommands whose speed and memory have targets.
pub const SUBCOMMANDS: [&str; 3] = ["fold", "flame", "log2sysprof"];

/// The folder that genlog wrote: a log with its root and right answer.
pub struct Log {
    /// The workload and the size in megabytes, such as `router 1000`.
    pub name: String,
    pub folder: PathBuf,
}

impl Log {
    pub fn file(&self) -> PathBuf {
        self.folder.join("log.pmc")
    }

    pub fn expected(&self) -> PathBuf {
        self.folder.join("expected.folded")
    }

    /// The log as a Sysprof capture, which `check_outputs` leaves behind.
    pub fn capture(&self) -> PathBuf {
        self.folder.join("log.syscap")
    }

    pub fn command(&self, binary: &Path, subcommand: &str) -> Command {
        command!(binary, subcommand, self.file(), "-r", self.folder.join("root"))
    }

    pub fn check_fold(&self, binary: &Path) -> Result<()> {
        let expected = sorted_digest(&command!("cat", self.expected()))?;
        ensure!(sorted_digest(&self.command(binary, "fold"))? == expected, "{}: fold is wrong", self.name);
        Ok(())
    }

    /// Checks the other outputs against `fold`, and that none depends on the number of threads.
    pub fn check_outputs(&self, binary: &Path) -> Result<()> {
        let name = &self.name;
        let pmcconv = |subcommand| self.command(binary, subcommand);
        for subcommand in SUBCOMMANDS {
            let on_one = digest(pmcconv(subcommand).args(["-j1", "-o-"]))?;
            let on_two = digest(pmcconv(subcommand).args(["-j2", "-o-"]))?;
            ensure!(on_one == on_two, "{name}: {subcommand} depends on the number of threads");
        }

        pmcconv("log2sysprof").arg("-o").arg(self.capture()).text()?;
        let of_capture = digest(&command!(binary, "fold", self.capture()))?;
        ensure!(of_capture == digest(&pmcconv("fold"))?, "{name}: the capture is wrong");

        let info: Value = serde_json::from_str(&pmcconv("info").arg("--json").text()?)?;
        let total = format!("total_samples=\"{}\"", info["samples"]);
        ensure!(pmcconv("flame").arg("-o-").text()?.contains(&total), "{name}: the graph's total is wrong");
        Ok(())
    }
}

/// The outputs are too large to hold, so they are compared by their digests.
fn digest(command: &Command) -> Result<String> {
    piped(command, "md5sum")
}

fn sorted_digest(command: &Command) -> Result<String> {
    piped(command, "LC_ALL=C sort -S 25% | md5sum")
}

fn piped(command: &Command, pipeline: &str) -> Result<String> {
    let script = format!("\"$@\" | {pipeline}");
    command!("bash", "-o", "pipefail", "-c", script, "bash", command.get_program())
        .args(command.get_args())
        .text()
}
