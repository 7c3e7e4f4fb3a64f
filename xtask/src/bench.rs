//! Speed and memory on generated logs, as ratios within one run. docs/speed.md has the method.

use crate::shell::{self, Run, command};
use anyhow::{Result, ensure};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

const RUNS: usize = 5;

struct Bench {
    binary: PathBuf,
    shared: PathBuf,
    scratch: tempfile::TempDir,
    misses: usize,
}

/// A generated log with its root and right answer.
struct Log {
    name: String,
    folder: PathBuf,
    file: PathBuf,
}

fn seconds(command: &mut Command) -> Result<f64> {
    let start = Instant::now();
    command.stdout(Stdio::null()).stderr(Stdio::null()).show()?;
    Ok(start.elapsed().as_secs_f64())
}

/// The median times of commands that take turns, so that all meet the same load, after a round that
/// warms the cache.
fn medians<const N: usize>(mut commands: [Command; N], runs: usize) -> Result<[f64; N]> {
    let mut times = [(); N].map(|()| Vec::new());
    for _ in 0..=runs {
        for (command, times) in commands.iter_mut().zip(&mut times) {
            times.push(seconds(command)?);
        }
    }
    Ok(times.map(|mut times| {
        times[1..].sort_by(f64::total_cmp);
        times[1 + runs / 2]
    }))
}

/// The digest of what a command prints, sorted or not.
fn digest(command: &Command, sorted: bool) -> Result<String> {
    let script = if sorted { "\"$@\" | LC_ALL=C sort -S 25% | md5sum" } else { "\"$@\" | md5sum" };
    command!("bash", "-o", "pipefail", "-c", script, "bash", command.get_program())
        .args(command.get_args())
        .text()
}

pub fn run(shared: &Path, is_quick: bool) -> Result<()> {
    let (binary, scratch) = (shell::release_binary()?, tempfile::tempdir()?);
    let mut bench = Bench { binary, shared: shared.into(), scratch, misses: 0 };
    command!("cc", "-O2", "-o", bench.scratch.path().join("genlog"), shared.join("tools/genlog.c"), "-lm")
        .show()?;
    println!("{:<52} {:>7} {:>8}  times", "figure", "reached", "target");
    let router = bench.generate("router", 1000)?;
    let md5 = bench.main_job(&router, [0.35, 0.35, 0.6], 300)?;
    bench.against_peers(&router, md5)?;
    let build = bench.generate("build", 1000)?;
    bench.main_job(&build, [1.0, 1.0, 1.3], 700)?;
    let svg = bench.on("flame", &build).arg("-o-").text()?.len() as f64 / 1e6;
    bench.report("build 1000: MB of SVG", svg, "<=", 10.0, "");
    bench.scaling(&bench.generate("build", 100)?, &build, 10.0, 700)?;
    if !is_quick {
        bench.scaling(&router, &bench.generate("router", 10_000)?, 11.0, 300)?;
    }
    ensure!(bench.misses == 0, "{} figures miss their targets", bench.misses);
    Ok(())
}

impl Bench {
    fn generate(&self, kind: &str, megabytes: u32) -> Result<Log> {
        let folder = self.scratch.path().join(format!("{kind}-{megabytes}"));
        command!(self.scratch.path().join("genlog"), kind, megabytes.to_string(), folder).text()?;
        let log = Log { name: format!("{kind} {megabytes}"), file: folder.join("log.pmc"), folder };
        let expected = digest(&command!("cat", log.folder.join("expected.folded")), true)?;
        ensure!(digest(&self.on("fold", &log), true)? == expected, "{}: fold is wrong", log.name);
        // Writing the files back would take the CPUs that are being timed.
        Command::new("sync").show()?;
        Ok(log)
    }

    fn on(&self, task: &str, log: &Log) -> Command {
        command!(self.binary, task, log.file, "-r", log.folder.join("root"))
    }

    fn timed(&self, task: &str, log: &Log, flags: &[&str]) -> Command {
        let mut command = self.on(task, log);
        command.args(["-o", "/dev/null"]).args(flags);
        command
    }

    fn report(&mut self, figure: &str, reached: f64, relation: &str, target: f64, times: &str) {
        let holds = if relation == "<=" { reached <= target } else { reached >= target };
        self.misses += usize::from(!holds);
        println!(
            "{figure:<52} {reached:>7.2} {relation} {target:<5}  {times}{}",
            if holds { "" } else { "  MISSED" }
        );
    }

    fn memory(&mut self, task: &str, log: &Log, megabytes: u32) -> Result<()> {
        let job = self.timed(task, log, &[]);
        let limited = format!("ulimit -d {} && exec \"$@\"", megabytes * 1_000_000 / 1024);
        let fits =
            seconds(command!("sh", "-c", limited, "sh", job.get_program()).args(job.get_args())).is_ok();
        self.misses += usize::from(!fits);
        println!(
            "{:<52} {:>7} <= {megabytes} MB",
            format!("{}: {task} under ulimit -d", log.name),
            if fits { "fits" } else { "MISSED" }
        );
        Ok(())
    }

    /// Returns the time of `md5sum`.
    fn main_job(&mut self, log: &Log, targets: [f64; 3], megabytes: u32) -> Result<f64> {
        let tasks = ["fold", "flame", "log2sysprof"];
        for task in tasks {
            let [one, two] =
                ["-j1", "-j2"].map(|threads| digest(self.on(task, log).args([threads, "-o-"]), false));
            ensure!(one? == two?, "{}: {task} depends on the number of threads", log.name);
        }
        let (capture, folded) = (log.folder.join("log.syscap"), digest(&self.on("fold", log), false)?);
        self.on("log2sysprof", log).text()?;
        ensure!(
            digest(&command!(self.binary, "fold", capture), false)? == folded,
            "{}: the capture is wrong",
            log.name
        );
        let samples = serde_json::from_str::<serde_json::Value>(&self.on("info", log).arg("--json").text()?)?
            ["samples"]
            .to_string();
        ensure!(
            self.on("flame", log).arg("-o-").text()?.contains(&format!("total_samples=\"{samples}\"")),
            "the graph's total is wrong"
        );
        Command::new("sync").show()?;

        let [fold, flame, sysprof] = tasks.map(|task| self.timed(task, log, &[]));
        let [one, two] = ["-j1", "-j2"].map(|threads| self.timed("fold", log, &[threads]));
        let mut twice = command!("sh", "-ec", "\"$@\" & \"$@\"; wait $!", "sh", one.get_program());
        twice.args(one.get_args());
        let [md5, one, two, twice, times @ ..] =
            medians([command!("md5sum", log.file), one, two, twice, fold, flame, sysprof], RUNS)?;
        for ((task, time), target) in tasks.into_iter().zip(times).zip(targets) {
            self.report(
                &format!("{}: {task} / md5sum", log.name),
                time / md5,
                "<=",
                target,
                &format!("{time:.2} s / {md5:.2} s"),
            );
        }
        self.report(
            &format!("{}: fold -j 1 / -j 2", log.name),
            one / two,
            ">=",
            1.7,
            &format!("{one:.2} s / {two:.2} s"),
        );
        // The second CPU can be less than a whole core, and this shows by how much.
        println!(
            "  two runs of -j 1 at once take {twice:.2} s, so this machine allows {:.2}",
            2.0 * one / twice
        );
        let serial = (2.0 * two / one - 1.0).clamp(0.0, 1.0);
        let [on_16, on_64] = [16.0, 64.0].map(|cores| 1.0 / (serial + (1.0 - serial) / cores));
        println!(
            "  serial share {:.0}%, so an estimated {on_16:.1} times on 16 cores and {on_64:.1} on 64",
            100.0 * serial
        );
        tasks.into_iter().try_for_each(|task| self.memory(task, log, megabytes))?;
        Ok(md5)
    }

    fn against_peers(&mut self, router: &Log, md5: f64) -> Result<()> {
        let capture = router.folder.join("log.syscap");
        let sysprof = seconds(&mut command!(
            "sh",
            self.shared.join("tools/syscap-oracle.sh"),
            "3.46",
            "folded",
            capture
        ))?;
        let [ours] = medians([command!(self.binary, "fold", capture)], RUNS)?;
        self.report(
            "router 1000: Sysprof 3.46 / fold, of the capture",
            sysprof / ours,
            ">=",
            20.0,
            &format!("{sysprof:.2} s / {ours:.2} s"),
        );

        let tools = shell::target_dir().join("tools");
        if !tools.join("bin/inferno-flamegraph").exists() {
            shell::cargo()
                .args(["install", "--quiet", "--locked", "inferno", "--bin", "inferno-flamegraph", "--root"])
                .arg(&tools)
                .show()?;
        }
        let inferno = command!(tools.join("bin/inferno-flamegraph"), router.folder.join("expected.folded"));
        let [ours, theirs] = medians([self.timed("flame", router, &[]), inferno], RUNS)?;
        self.report(
            "router 1000: flame / inferno-flamegraph",
            ours / theirs,
            "<=",
            1.0,
            &format!("{ours:.2} s / {theirs:.2} s"),
        );

        let (system, root) = (self.shared.join("logs/recorded/14-amd64"), self.scratch.path().join("root"));
        command!("python3", self.shared.join("tools/make-root"), system, root).text()?;
        let [small] = medians(
            [command!(self.binary, "flame", system.join("sys-module/log.pmc"), "-r", root, "-o/dev/null")],
            RUNS,
        )?;
        self.report(
            "a real log of 0.4 MB: flame / md5sum of 1 GB",
            small / md5,
            "<=",
            0.05,
            &format!("{small:.3} s / {md5:.2} s"),
        );
        Ok(())
    }

    fn scaling(&mut self, small: &Log, large: &Log, target: f64, megabytes: u32) -> Result<()> {
        let [short, long] = medians([small, large].map(|log| self.timed("fold", log, &[])), RUNS)?;
        self.report(
            &format!("fold of {} / {}", large.name, small.name),
            long / short,
            "<=",
            target,
            &format!("{long:.2} s / {short:.2} s"),
        );
        self.memory("fold", large, megabytes)
    }
}

/// Runs the task, given the arguments after its name.
pub fn main(arguments: &[&str]) -> Result<()> {
    ensure!(!arguments.is_empty(), "a folder is needed");
    run(&Path::new(arguments[0]).canonicalize()?, arguments.contains(&"--quick"))
}
