//! The release binary against the shared data and the real consumers of its outputs.

mod captures;
mod consumers;
mod dwarf;
mod limits;
mod logs;
mod perf;
mod symbols;
mod text;

use crate::shell::{self, Run, command};
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Returns a line on what it showed.
type Check = fn(&Suite) -> Result<String>;

const CHECKS: &[(&str, Check)] = &[
    ("recorded-stacks", logs::recorded_stacks),
    ("sample-counts", logs::sample_counts),
    ("event-names", logs::event_names),
    ("dumps", logs::dumps),
    ("filters", logs::filters),
    ("ratios", logs::ratios),
    ("batch", logs::batch),
    ("filtered-logs", logs::filtered_logs),
    ("default-names", symbols::default_names),
    ("llvm-symbolizer", symbols::llvm_symbolizer),
    ("dwarf-forms", dwarf::forms),
    ("wrong-binaries", symbols::wrong_binaries),
    ("capture-round-trip", captures::round_trip),
    ("sysprof-reads-ours", captures::sysprof_reads_ours),
    ("recorded-captures", captures::recorded),
    ("edge-captures", captures::edge),
    ("rewritten-captures", captures::rewritten),
    ("pprof", consumers::pprof),
    ("callgrind", consumers::callgrind),
    ("gprof", consumers::gprof),
    ("perf-script", consumers::perf_script),
    ("callgraph-totals", text::callgraph_totals),
    ("callgraph-output", text::callgraph_output),
    ("perf-counts", perf::counts),
    ("perf-latency", perf::latency),
    ("limits", limits::refusals),
];

pub struct Suite {
    binary: PathBuf,
    shared: PathBuf,
    scratch: tempfile::TempDir,
    /// The versions of Sysprof to check with.
    sysprof: Vec<&'static str>,
    cases: Vec<Case>,
}

/// One event of a recorded log, which has a right answer.
pub struct Case {
    folder: PathBuf,
    log: PathBuf,
    root: PathBuf,
    event: String,
    expected: PathBuf,
}

type Stacks = BTreeMap<String, u64>;

fn parse_folded(text: &str) -> Result<Stacks> {
    let mut stacks = Stacks::new();
    for line in text.lines() {
        let (stack, count) = line.rsplit_once(' ').with_context(|| format!("no count in {line}"))?;
        *stacks.entry(stack.into()).or_default() += count.parse::<u64>()?;
    }
    Ok(stacks)
}

/// The stacks with each frame replaced, or left out for `None`. The closure also gets the frame's depth.
fn map_frames(stacks: &Stacks, map: impl Fn(usize, &str) -> Option<String>) -> Stacks {
    let mut mapped = Stacks::new();
    for (stack, count) in stacks {
        let frames: Vec<_> =
            stack.split(';').enumerate().filter_map(|(depth, frame)| map(depth, frame)).collect();
        *mapped.entry(frames.join(";")).or_default() += count;
    }
    mapped
}

fn ensure_same<V: PartialEq + std::fmt::Debug>(
    ours: &BTreeMap<String, V>,
    theirs: &BTreeMap<String, V>,
) -> Result<()> {
    ensure!(!theirs.is_empty(), "there is nothing to compare with");
    match ours.keys().chain(theirs.keys()).find(|&key| ours.get(key) != theirs.get(key)) {
        Some(key) => anyhow::bail!("{key}: ours {:?}, theirs {:?}", ours.get(key), theirs.get(key)),
        None => Ok(()),
    }
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

impl Suite {
    fn pmcconv(&self, task: &str, input: &Path) -> Command {
        command!(self.binary, task, input)
    }

    fn on(&self, task: &str, case: &Case) -> Command {
        command!(self.binary, task, case.log, "-r", case.root, "--event", case.event)
    }

    fn scratch(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// The first event of a case such as `14-amd64/sys-basic`.
    fn case(&self, name: &str) -> Result<&Case> {
        self.cases.iter().find(|case| case.folder.ends_with(name)).with_context(|| format!("no case {name}"))
    }

    fn info(&self, input: &Path) -> Result<Value> {
        Ok(serde_json::from_str(&self.pmcconv("info", input).arg("--json").text()?)?)
    }

    /// Runs `check` on each case, and returns how many there are.
    fn each_case(&self, check: impl Fn(&Case) -> Result<()>) -> Result<usize> {
        self.cases
            .iter()
            .try_for_each(|case| check(case).with_context(|| case.expected.display().to_string()))?;
        Ok(self.cases.len())
    }
}

fn rows(report: &mut Command) -> Result<Vec<Value>> {
    let mut report: Value = serde_json::from_str(&report.arg("--json").text()?)?;
    Ok(std::mem::take(report["rows"].as_array_mut().context("a report has no rows")?))
}

pub fn run(shared: &Path, options: &[&str]) -> Result<()> {
    let (flags, names): (Vec<&str>, Vec<&str>) = options.iter().partition(|option| option.starts_with('-'));
    ensure!(flags.iter().all(|&flag| flag == "--sysprof-48"), "the only flag is --sysprof-48");
    ensure!(
        names.iter().all(|name| CHECKS.iter().any(|(known, _)| known == name)),
        "no check has such a name"
    );
    let sysprof = if flags.is_empty() { vec!["3.46"] } else { vec!["3.46", "48"] };
    let (binary, scratch) = (shell::release_binary()?, tempfile::tempdir()?);
    let mut suite = Suite { binary, shared: shared.into(), scratch, sysprof, cases: Vec::new() };
    for expected in shell::files(&shared.join("logs/recorded"), ".folded")? {
        let (folder, event) = (expected.with_file_name(""), name_of(&expected.with_extension("")));
        let system = folder.parent().context("a case lies in a system's folder")?;
        let root = suite.scratch(&name_of(system));
        if !root.exists() {
            command!("python3", shared.join("tools/make-root"), system, root).text()?;
        }
        suite.cases.push(Case { log: folder.join("log.pmc"), folder, root, event, expected });
    }
    let mut failures = 0;
    for (name, check) in CHECKS.iter().filter(|(name, _)| names.is_empty() || names.contains(name)) {
        match check(&suite) {
            Ok(shown) => println!("ok    {name}: {shown}"),
            Err(error) => {
                failures += 1;
                println!("FAIL  {name}: {error:#}");
            }
        }
    }
    ensure!(failures == 0, "{failures} checks failed");
    Ok(())
}

/// Runs the task, given the arguments after its name.
pub fn main(arguments: &[&str]) -> Result<()> {
    let (folder, options) = arguments.split_first().context("a folder is needed")?;
    run(&Path::new(folder).canonicalize()?, options)
}
