//! `--graft` on real stacks that are cut here, so that their lost callers are known.

use super::compare::{Stacks, edit_stacks, ensure_same, printed_stacks};
use super::suite::Suite;
use anyhow::{Context, Result, ensure};
use std::fmt;
use std::process::Command;

/// This is the default of `pmcstat -z`.
const DEPTH: usize = 16;
/// Few stacks of corpora/ are deeper than [`DEPTH`], so recorded logs are also cut at this depth.
const SHALLOW_DEPTH: usize = 12;
const LEAST_COMPLETED_PERCENT: u64 = 95;
const WRONG_PERCENT_LIMIT: u64 = 1;
/// The stacks are those that the kernel recorded, without processes above them or inlined functions.
const AS_RECORDED: [&str; 2] = ["--group-by=none", "--no-inline"];

/// Each field counts samples.
#[derive(Clone, Copy, Default)]
struct Score {
    cut: u64,
    completed: u64,
    wrong: u64,
}

impl Score {
    fn add(&mut self, other: Self) {
        self.cut += other.cut;
        self.completed += other.completed;
        self.wrong += other.wrong;
    }

    fn ensure_few_are_wrong(self) -> Result<Self> {
        ensure!(self.wrong == 0 || 100 * self.wrong < WRONG_PERCENT_LIMIT * self.completed, "{self}");
        Ok(self)
    }
}

impl fmt::Display for Score {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} of {} cut samples completed, {} wrongly", self.completed, self.cut, self.wrong)
    }
}

pub fn check(suite: &Suite) -> Result<String> {
    let mut recorded = Score::default();
    let mut shallow = Score::default();
    suite.each_case(|case| {
        let whole = whole_stacks(&mut suite.on("fold", case))?;
        recorded.add(cut_and_graft(suite, &whole, DEPTH)?.ensure_few_are_wrong()?);
        shallow.add(cut_and_graft(suite, &whole, SHALLOW_DEPTH)?);
        Ok(())
    })?;
    ensure!(shallow.completed > 0, "nothing was completed in the recorded logs");
    shallow.ensure_few_are_wrong()?;
    let mut found = format!("recorded logs at {DEPTH} frames: {recorded}; at {SHALLOW_DEPTH}: {shallow}");
    if suite.larger_set.is_some() {
        found += &format!("; public logs at {DEPTH}: {}", public_logs(suite)?);
    }
    Ok(found)
}

/// The kernels of these logs are not public, so addresses serve as names.
fn public_logs(suite: &Suite) -> Result<Score> {
    let mut total = Score::default();
    for log in suite.larger_files("logs/public", ".pmc.out")? {
        let whole = whole_stacks(suite.pmcconv("fold", &log).arg("--addresses"))?;
        let score = cut_and_graft(suite, &whole, DEPTH).and_then(Score::ensure_few_are_wrong);
        total.add(score.with_context(|| log.display().to_string())?);
    }
    let is_enough = total.cut > 0 && 100 * total.completed >= LEAST_COMPLETED_PERCENT * total.cut;
    ensure!(is_enough, "public logs: {total}");
    Ok(total)
}

fn whole_stacks(fold: &mut Command) -> Result<Stacks> {
    printed_stacks(fold.args(AS_RECORDED))
}

fn cut_and_graft(suite: &Suite, whole: &Stacks, depth: usize) -> Result<Score> {
    let cut = cut_at(whole, depth);
    let path = suite.scratch("cut.folded");
    let lines: Vec<_> = cut.iter().map(|(stack, samples)| format!("{stack} {samples}\n")).collect();
    std::fs::write(&path, lines.concat())?;
    let grafted = printed_stacks(suite.pmcconv("fold", &path).arg("--graft"))?;
    ensure_same(&cut_at(&grafted, depth), &cut).context("a count or a recorded frame changed")?;

    let is_deep = |stack: &str| stack.split(';').count() > depth;
    let mut score = Score::default();
    for (_, samples) in whole.iter().filter(|(stack, _)| is_deep(stack)) {
        score.cut += samples;
    }
    for (stack, &samples) in grafted.iter().filter(|(stack, _)| is_deep(stack)) {
        score.completed += samples;
        score.wrong += samples.saturating_sub(whole.get(stack).copied().unwrap_or_default());
    }
    Ok(score)
}

/// Keeps the innermost `depth` frames of each stack, as a recorder does.
fn cut_at(stacks: &Stacks, depth: usize) -> Stacks {
    edit_stacks(stacks, |frames| {
        frames.drain(..frames.len().saturating_sub(depth));
    })
}
