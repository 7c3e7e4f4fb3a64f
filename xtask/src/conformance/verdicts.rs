//! With five runs a side, identical runs seldom get a verdict, and a real change nearly always does.

use super::compare::printed_rows;
use super::suite::Suite;
use crate::shell;
use anyhow::{Result, ensure};
use fastrand::Rng;
use rayon::prelude::*;
use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};

const SPLITS: u64 = 100;
const RUNS_A_SIDE: usize = 5;
const MAX_FALSE_ALARMS: usize = 5;
const MIN_FOUND: usize = 95;

/// Runs of one workload, before and after a change.
struct Workload {
    name: &'static str,
    same: Vec<PathBuf>,
    changed: Vec<PathBuf>,
    /// The function that costs more in the changed runs.
    culprit: String,
}

/// What one random choice of runs gave.
struct Outcome {
    is_false_alarm: bool,
    is_found: bool,
    /// Whether the identical runs differed by more than sampling explains.
    is_noisy: bool,
}

pub fn check(suite: &Suite) -> Result<String> {
    let repeats = shell::corpora().join("repeats");
    let workloads = [
        Workload::recorded("python", &repeats, "crc32_z")?,
        Workload::recorded("packets", &repeats.join("packets"), "checksum")?,
        simulated(&suite.scratch("simulated-runs"))?,
    ];
    let mut findings = Vec::new();
    for workload in &workloads {
        let splits = (0..SPLITS).into_par_iter().map(|seed| workload.split(suite, seed));
        let outcomes: Vec<_> = splits.collect::<Result<_>>()?;
        let false_alarms = outcomes.iter().filter(|outcome| outcome.is_false_alarm).count();
        let found = outcomes.iter().filter(|outcome| outcome.is_found).count();
        let noisy = outcomes.iter().filter(|outcome| outcome.is_noisy).count();
        let finding = format!(
            "{}: {false_alarms} false alarms ({noisy} beyond sampling error), {} grew in {found}",
            workload.name, workload.culprit
        );
        ensure!(false_alarms <= MAX_FALSE_ALARMS && found >= MIN_FOUND, "of {SPLITS} splits, {finding}");
        findings.push(finding);
    }
    Ok(format!("of {SPLITS} splits each, {}", findings.join("; ")))
}

impl Workload {
    fn recorded(name: &'static str, folder: &Path, culprit: &str) -> Result<Self> {
        Ok(Self {
            name,
            same: shell::files(&folder.join("same"), ".folded")?,
            changed: shell::files(&folder.join("changed"), ".folded")?,
            culprit: culprit.into(),
        })
    }

    /// Compares some identical runs with others, and then with changed ones.
    fn split(&self, suite: &Suite, seed: u64) -> Result<Outcome> {
        let mut rng = Rng::with_seed(seed);
        let [same, changed] = [&self.same, &self.changed].map(|runs| {
            let mut runs = runs.clone();
            rng.shuffle(&mut runs);
            runs
        });
        let folder = suite.scratch(&format!("split-{}-{seed}", self.name));
        let old = gather(&same[..RUNS_A_SIDE], folder.join("old"))?;
        let again = gather(&same[RUNS_A_SIDE..][..RUNS_A_SIDE], folder.join("again"))?;
        let new = gather(&changed[..RUNS_A_SIDE], folder.join("new"))?;

        let identical = compare(suite, &old, &again)?;
        let different = compare(suite, &old, &new)?;
        let has_verdict = |row: &Value| row["verdict"] != "unclear" || row["total_verdict"] != "unclear";
        Ok(Outcome {
            is_false_alarm: identical.iter().any(has_verdict),
            is_found: different.iter().any(|row| row["function"] == self.culprit && row["verdict"] == "grew"),
            is_noisy: identical.iter().any(|row| row["beyond_sampling_error"] == true),
        })
    }
}

/// Copies runs into a new folder, and returns it.
fn gather(runs: &[PathBuf], folder: PathBuf) -> Result<PathBuf> {
    fs::create_dir_all(&folder)?;
    for run in runs {
        fs::copy(run, folder.join(shell::name_of(run)))?;
    }
    Ok(folder)
}

fn compare(suite: &Suite, old: &Path, new: &Path) -> Result<Vec<Value>> {
    printed_rows(suite.pmcconv("diff", old).arg(new).arg("--no-graph"))
}

/// There are so many simulated runs of each kind that two splits seldom share one.
const SIMULATED_RUNS: usize = 200;
const FUNCTIONS: usize = 60;
const CALLERS: usize = 7;
/// The hottest function has about this many samples, and the nth has an nth of that.
const MOST_SAMPLES: f64 = 40_000.0;
/// Each function's cost varies by this share of itself, which is ten times the sampling error of the hottest.
const COST_DEVIATION: f64 = 0.05;
const CULPRIT: usize = 6;
const GROWTH: f64 = 1.35;

fn simulated(folder: &Path) -> Result<Workload> {
    let mut rng = Rng::with_seed(0);
    for (kind, growth) in [("same", 1.0), ("changed", GROWTH)] {
        fs::create_dir_all(folder.join(kind))?;
        for run in 0..SIMULATED_RUNS {
            fs::write(folder.join(format!("{kind}/{run}.folded")), simulate_run(&mut rng, growth))?;
        }
    }
    Workload::recorded("simulated", folder, &format!("f{CULPRIT}"))
}

fn simulate_run(rng: &mut Rng, growth: f64) -> String {
    let length = 0.5 + rng.f64();
    let line = |function: usize| {
        let usual = length * MOST_SAMPLES / function as f64 * if function == CULPRIT { growth } else { 1.0 };
        let cost = usual * (COST_DEVIATION * normal(rng)).exp();
        let samples = cost + cost.sqrt() * normal(rng);
        format!("main;caller{};f{function} {samples:.0}\n", function % CALLERS)
    };
    (1..=FUNCTIONS).map(line).collect()
}

/// Draws from the standard normal distribution, by the Box-Muller transform.
fn normal(rng: &mut Rng) -> f64 {
    let radius = (-2.0 * (1.0 - rng.f64()).ln()).sqrt();
    radius * (std::f64::consts::TAU * rng.f64()).cos()
}
