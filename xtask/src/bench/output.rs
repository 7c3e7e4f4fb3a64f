//! The outputs that are timed, and the command that writes each.

use super::logs::Log;
use crate::shell::command;
use std::path::Path;
use std::process::Command;

#[derive(Clone, Copy, PartialEq)]
pub enum Output {
    Folded,
    Flame,
    Capture,
    /// The table and graph that compare a log with itself.
    Diff,
    Pprof,
    Firefox,
    PerfScript,
    Parquet,
    Html,
}

impl Output {
    pub fn command(self, binary: &Path, log: &Log, destination: impl AsRef<Path>) -> Command {
        let mut command = match self {
            Self::Folded => command!(binary, "fold"),
            Self::Flame => command!(binary, "flame"),
            Self::Capture => command!(binary, "log2sysprof"),
            Self::Diff => command!(binary, "diff", log.file),
            Self::Pprof => command!(binary, "convert", "--to=pprof"),
            Self::Firefox => command!(binary, "convert", "--to=firefox"),
            Self::PerfScript => command!(binary, "convert", "--to=perf-script"),
            Self::Parquet => command!(binary, "convert", "--to=parquet"),
            Self::Html => command!(binary, "html"),
        };
        command.arg(&log.file).arg("-r").arg(&log.root).arg("-o").arg(destination.as_ref());
        command
    }

    pub fn discarded(self, binary: &Path, log: &Log) -> Command {
        self.command(binary, log, "/dev/null")
    }

    /// Whether reading the output of a main log back would take far longer than timing it, or pass a limit.
    pub fn is_slow_to_check(self) -> bool {
        matches!(self, Self::Pprof | Self::Firefox | Self::PerfScript | Self::Parquet | Self::Html)
    }
}
