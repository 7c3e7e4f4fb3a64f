//! Timing commands in turns, so that all meet the same load.

use crate::shell::Run;
use anyhow::Result;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

pub struct Binaries {
    pub new: PathBuf,
    /// The binary that `--against` names.
    pub old: Option<PathBuf>,
}

/// A command to time.
pub struct Job {
    label: String,
    command: Runs,
    /// The same command with the old binary.
    old_command: Option<Runs>,
}

/// What a job took, in seconds.
pub struct Timing {
    pub label: String,
    pub median: f64,
    /// The best time over the old binary's best. Other work only ever adds time, so the best is steadiest.
    pub new_over_old: Option<f64>,
}

impl Job {
    /// A job for pmcconv. `command` is given the new binary, and also the old one if there is one.
    pub fn ours(label: &str, binaries: &Binaries, command: impl Fn(&Path) -> Command) -> Self {
        let old_command = binaries.old.as_deref().map(|old| Runs::new(command(old)));
        Self { label: label.into(), command: Runs::new(command(&binaries.new)), old_command }
    }

    /// A job that has no counterpart with the old binary.
    pub fn alone(label: &str, command: Command) -> Self {
        Self { label: label.into(), command: Runs::new(command), old_command: None }
    }

    fn run(&mut self, is_old_first: bool) -> Result<()> {
        let mut commands = vec![&mut self.command];
        commands.extend(&mut self.old_command);
        if is_old_first {
            commands.reverse();
        }
        commands.into_iter().try_for_each(Runs::add)
    }

    fn into_timing(self) -> Timing {
        let times = self.command.into_sorted_times();
        let new_over_old = self.old_command.map(|old| times[0] / old.into_sorted_times()[0]);
        Timing { label: self.label, median: times[times.len() / 2], new_over_old }
    }
}

/// A command, and the time of each of its runs so far.
struct Runs {
    command: Command,
    times: Vec<f64>,
}

impl Runs {
    fn new(command: Command) -> Self {
        Self { command, times: Vec::new() }
    }

    fn add(&mut self) -> Result<()> {
        self.times.push(seconds(&mut self.command)?);
        Ok(())
    }

    /// The first run only warmed the cache, and is left out.
    fn into_sorted_times(mut self) -> Vec<f64> {
        self.times.remove(0);
        self.times.sort_by(f64::total_cmp);
        self.times
    }
}

/// Runs each job once to warm the cache, and then `runs` times.
pub fn in_turns<const N: usize>(mut jobs: [Job; N], runs: u32) -> Result<[Timing; N]> {
    for round in 0..=runs {
        // The second of two like runs finds warmer caches, so the binaries take turns to go first.
        let is_old_first = round % 2 == 1;
        for job in &mut jobs {
            job.run(is_old_first)?;
        }
    }
    Ok(jobs.map(Job::into_timing))
}

/// The time of one run.
pub fn seconds(command: &mut Command) -> Result<f64> {
    let start = Instant::now();
    command.stdout(Stdio::null()).stderr(Stdio::null()).show()?;
    Ok(start.elapsed().as_secs_f64())
}
