//! How each figure is measured.

use super::answers::{Log, SUBCOMMANDS};
use super::logs::{Logs, Size, Workload};
use super::scoreboard::Measurement;
use super::timing::{self, Binaries, Job, Timing};
use crate::shell::{self, Run, command};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use std::process::Command;

pub const MEGABYTE: u64 = 1_000_000;
/// `ulimit` counts in this unit.
const KIB: u64 = 1024;
/// A job of a few milliseconds is run this many times as often, because one hiccup is much of its time.
const SHORT_JOB_RUNS_FACTOR: u32 = 10;

pub struct Bench {
    pub binaries: Binaries,
    pub logs: Logs,
    pub runs: u32,
    pub larger_set: Option<PathBuf>,
}

impl Bench {
    pub fn over_md5sum(&self, subcommand: &str, workload: Workload) -> Result<Measurement> {
        let log = self.logs.get(workload, Size::Main)?;
        self.time_ratio(self.job(subcommand, subcommand, &log, &[]), md5sum(&log))
    }

    /// The speed of two threads over that of one.
    pub fn second_thread(&self, workload: Workload) -> Result<Measurement> {
        let log = self.logs.get(workload, Size::Main)?;
        // The second CPU can be less than a whole core, and two runs at once show by how much.
        let alone = discarding(&self.binaries.new, "fold", &log, &["-j1"]);
        let jobs = [
            self.job("fold -j 1", "fold", &log, &["-j1"]),
            self.job("fold -j 2", "fold", &log, &["-j2"]),
            Job::alone("two runs of -j 1 at once", in_script("\"$@\" & \"$@\"; wait $!", &alone)),
        ];
        let [one_thread, two_threads, two_runs] = timing::in_turns(jobs, self.runs)?;
        let mut measurement = ratio(&one_thread, &two_threads);

        let allowed = 2.0 * one_thread.median / two_runs.median;
        // Amdahl's law gives the serial share from the gain, and from that the gain on more cores.
        let serial = (2.0 / measurement.reached - 1.0).clamp(0.0, 1.0);
        let gain_on = |cores: f64| 1.0 / (serial + (1.0 - serial) / cores);
        measurement.explanation += &format!(
            "\n  {} take {:.2} s, so this machine allows {allowed:.2}\
             \n  the serial share is {:.0}%, so an estimated {:.1} times on 16 cores and {:.1} on 64",
            two_runs.label,
            two_runs.median,
            100.0 * serial,
            gain_on(16.0),
            gain_on(64.0),
        );
        Ok(measurement)
    }

    /// The number of subcommands that fail under the workload's limit on memory.
    pub fn over_memory_limit(&self, workload: Workload, size: Size) -> Result<Measurement> {
        let megabytes = match workload {
            Workload::Router => 300,
            Workload::Build => 700,
        };
        let subcommands: &[&str] = if size == Size::Large { &["fold"] } else { &SUBCOMMANDS };
        let log = self.logs.get(workload, size)?;
        let mut failures = 0.0;
        let mut outcomes = Vec::new();
        for subcommand in subcommands {
            let job = discarding(&self.binaries.new, subcommand, &log, &[]);
            if fits_in(megabytes, &job)? {
                outcomes.push(format!("{subcommand} fits"));
            } else {
                outcomes.push(format!("{subcommand} fails"));
                failures += 1.0;
            }
        }
        let explanation = format!("failures under ulimit -d of {megabytes} MB: {}", outcomes.join(", "));
        Ok(Measurement::alone(failures, explanation))
    }

    pub fn sysprof_over_fold(&self) -> Result<Measurement> {
        let capture = self.logs.get(Workload::Router, Size::Main)?.capture();
        // Sysprof is so slow that it is timed only once.
        let seconds = timing::seconds(&mut shell::sysprof("3.46", "folded", &capture))?;
        let sysprof = Timing { label: "Sysprof 3.46".into(), median: seconds, new_over_old: None };
        let fold =
            Job::ours("fold of the capture", &self.binaries, |binary| command!(binary, "fold", capture));
        let [fold] = timing::in_turns([fold], self.runs)?;
        Ok(ratio(&sysprof, &fold))
    }

    pub fn flame_over_inferno(&self) -> Result<Measurement> {
        let installed = shell::target_dir().join("tools");
        let inferno = installed.join("bin/inferno-flamegraph");
        if !inferno.exists() {
            let install =
                ["install", "--quiet", "--locked", "inferno", "--bin", "inferno-flamegraph", "--root"];
            shell::cargo().args(install).arg(&installed).show()?;
        }
        let log = self.logs.get(Workload::Router, Size::Main)?;
        let theirs = Job::alone("inferno-flamegraph", command!(inferno, log.expected()));
        self.time_ratio(self.job("flame", "flame", &log, &[]), theirs)
    }

    /// A real log of half a megabyte shows the cost of starting up.
    pub fn real_log(&self) -> Result<Measurement> {
        let system = shell::corpora().join("14-amd64");
        self.flame_over_md5sum(&system.join("sys-kldload/log.pmc"), &system.join("root"))
    }

    /// The larger set's roots have every symbol of a real system, which makes them slower to load.
    pub fn real_log_with_full_root(&self) -> Result<Measurement> {
        let system =
            self.larger_set.as_ref().context("it needs the larger set")?.join("logs/recorded/14-amd64");
        let root = self.logs.scratch("root");
        command!("python3", shell::tool("make-root"), system, root).text()?;
        self.flame_over_md5sum(&system.join("sys-module/log.pmc"), &root)
    }

    fn flame_over_md5sum(&self, real_log: &Path, root: &Path) -> Result<Measurement> {
        let flame = |binary: &Path| command!(binary, "flame", real_log, "-r", root, "-o", "/dev/null");
        let router = self.logs.get(Workload::Router, Size::Main)?;
        let jobs = [Job::ours("flame", &self.binaries, flame)];
        let [flame] = timing::in_turns(jobs, self.runs * SHORT_JOB_RUNS_FACTOR)?;
        let [md5sum] = timing::in_turns([md5sum(&router)], self.runs)?;
        Ok(ratio(&flame, &md5sum))
    }

    pub fn svg_megabytes(&self, workload: Workload) -> Result<Measurement> {
        let log = self.logs.get(workload, Size::Main)?;
        let megabytes = |binary: &Path| {
            let svg = log.command(binary, "flame").arg("-o-").text()?;
            anyhow::Ok(svg.len() as f64 / MEGABYTE as f64)
        };
        let reached = megabytes(&self.binaries.new)?;
        let mut new_over_old = Vec::new();
        if let Some(old) = &self.binaries.old {
            new_over_old.push(reached / megabytes(old)?);
        }
        Ok(Measurement { reached, explanation: format!("megabytes of SVG for {}", log.name), new_over_old })
    }

    /// The time to fold a larger log over that for a smaller one.
    pub fn scaling(&self, workload: Workload, smaller: Size, larger: Size) -> Result<Measurement> {
        let fold = |size| {
            let log = self.logs.get(workload, size)?;
            anyhow::Ok(self.job(&format!("fold of {}", log.name), "fold", &log, &[]))
        };
        self.time_ratio(fold(larger)?, fold(smaller)?)
    }

    fn job(&self, label: &str, subcommand: &str, log: &Log, flags: &[&str]) -> Job {
        Job::ours(label, &self.binaries, |binary| discarding(binary, subcommand, log, flags))
    }

    fn time_ratio(&self, numerator: Job, denominator: Job) -> Result<Measurement> {
        let [numerator, denominator] = timing::in_turns([numerator, denominator], self.runs)?;
        Ok(ratio(&numerator, &denominator))
    }
}

pub fn ratio(numerator: &Timing, denominator: &Timing) -> Measurement {
    let describe = |timing: &Timing| format!("{} {:.3} s", timing.label, timing.median);
    Measurement {
        reached: numerator.median / denominator.median,
        explanation: format!("{} / {}", describe(numerator), describe(denominator)),
        new_over_old: numerator.new_over_old.into_iter().chain(denominator.new_over_old).collect(),
    }
}

pub fn md5sum(log: &Log) -> Job {
    Job::alone("md5sum", command!("md5sum", log.file()))
}

/// A subcommand on a log, with its output thrown away.
pub fn discarding(binary: &Path, subcommand: &str, log: &Log, flags: &[&str]) -> Command {
    let mut command = log.command(binary, subcommand);
    command.args(["-o", "/dev/null"]).args(flags);
    command
}

/// Whether a command succeeds with this much memory for its data.
pub fn fits_in(megabytes: u64, command: &Command) -> Result<bool> {
    let script = format!("ulimit -d {}; exec \"$@\"", megabytes * MEGABYTE / KIB);
    Ok(in_script(&script, command).output()?.status.success())
}

/// A shell script in which `"$@"` runs the command.
fn in_script(script: &str, command: &Command) -> Command {
    let mut shell = command!("sh", "-ec", script, "sh", command.get_program());
    shell.args(command.get_args());
    shell
}
