//! The figures of one command on one log: its time, its memory and its serial share.

use super::answers;
use super::logs::{Log, Logs, Size, Workload};
use super::output::Output;
use super::scoreboard::{Measurement, Memory, Old};
use super::timing::{self, Cost};
use crate::shell::command;
use anyhow::Result;
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Bench {
    pub binary: PathBuf,
    pub old_binary: Option<PathBuf>,
    pub logs: Logs,
    pub runs: u32,
    pub larger_set: Option<PathBuf>,
}

impl Bench {
    /// The time to write an output over that of `md5sum`, and whether it fits a limit on memory.
    pub fn over_md5sum(
        &self,
        workload: Workload,
        size: Size,
        output: Output,
        limit_megabytes: u64,
    ) -> Result<Measurement> {
        let checked = self.logs.get(workload, if output.is_slow_to_check() { Size::Tiny } else { size })?;
        answers::check(&self.binary, &checked, output, &self.logs.scratch("output"))?;

        let log = self.logs.get(workload, size)?;
        let md5sum = self.md5sum_seconds(&log)?;
        self.over_seconds(md5sum, "md5sum", limit_megabytes, |binary| output.discarded(binary, &log))
    }

    pub fn md5sum_seconds(&self, log: &Log) -> Result<f64> {
        if let Some(&seconds) = log.md5sum_seconds.get() {
            return Ok(seconds);
        }
        // Reading the log brings it into the cache.
        answers::digest(&command!("cat", log.file))?;
        let cost = timing::cost(&command!("md5sum", log.file), self.runs)?;
        Ok(*log.md5sum_seconds.get_or_init(|| cost.seconds))
    }

    /// The time of each binary's `command` over that of a yardstick, and the memory that it takes.
    pub fn over_seconds(
        &self,
        seconds: f64,
        yardstick: &str,
        limit_megabytes: u64,
        command: impl Fn(&Path) -> Command,
    ) -> Result<Measurement> {
        let fits = timing::fits_in(limit_megabytes, &command(&self.binary))?;
        let cost = timing::cost(&command(&self.binary), self.runs)?;
        Ok(Measurement {
            reached: cost.seconds / seconds,
            explanation: format!("{:.2} s over {seconds:.2} s for {yardstick}", cost.seconds),
            memory: Some(Memory { peak_megabytes: cost.megabytes, limit_megabytes, fits }),
            old: self.with_old_binary(command, |old| Old::Time {
                reached: old.seconds / seconds,
                peak_megabytes: old.megabytes,
            }),
        })
    }

    /// The part of the time of `flame` during which only one of two threads works.
    pub fn serial_percent(&self, workload: Workload) -> Result<Measurement> {
        let log = self.logs.get(workload, Size::Main)?;
        let flame = |binary: &Path| {
            let mut flame = Output::Flame.discarded(binary, &log);
            flame.arg("-j2");
            flame
        };
        let cost = timing::cost(&flame(&self.binary), self.runs)?;
        let explanation = format!("percent, from {:.2} s of CPU in {:.2} s", cost.cpu_seconds, cost.seconds);
        let old = self.with_old_binary(flame, |old| Old::Share(serial_percent(old)));
        Ok(Measurement { old, ..Measurement::alone(serial_percent(cost), explanation) })
    }

    fn with_old_binary(&self, command: impl Fn(&Path) -> Command, figure: impl Fn(Cost) -> Old) -> Old {
        let Some(binary) = &self.old_binary else { return Old::NotCompared };
        match timing::cost_if_supported(&command(binary), self.runs) {
            Ok(Some(cost)) => figure(cost),
            Ok(None) => Old::Cannot,
            Err(error) => {
                println!("The old binary fails: {error:#}");
                Old::Fails
            }
        }
    }
}

/// Two threads that always work use twice the time in CPU. What they use less is time that one waits.
fn serial_percent(cost: Cost) -> f64 {
    let waiting = 2.0 * cost.seconds - cost.cpu_seconds;
    100.0 * (waiting / cost.seconds).clamp(0.0, 1.0)
}
