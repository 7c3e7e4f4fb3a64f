//! Testing many rows at once for a change between repeated runs.
//!
//! Identical runs differ by more than sampling explains. A row's *dispersion* is its variance between
//! runs, as a multiple of the variance of sampling. A few runs measure it poorly, so it is drawn towards
//! what the other rows have: this is the moderated t-test. The Benjamini-Hochberg procedure then
//! corrects for the number of rows.

use super::change::{Change, Verdict};
use super::student::Student;
use std::cmp::Reverse;

/// With fewer runs on a side, one odd run decides what the noise seems to be.
pub(super) const ENOUGH_RUNS: usize = 3;

/// At most this share of the verdicts is expected to be wrong. Self and total figures are tested apart,
/// and so each gets half of the usual 5%.
const FALSE_DISCOVERY_RATE: f64 = 0.025;

/// A row with fewer samples cannot show a change, and testing it would only raise the bar for the others.
const MIN_SAMPLES: u64 = 10;

/// What other rows say of a row's dispersion counts as much as this many more runs.
const PRIOR_DEGREES_OF_FREEDOM: usize = 4;

/// This many of the largest rows show how much the runs usually vary. Small rows show little but sampling.
const LARGE_ROWS: usize = 21;

/// In the mean of all rows, one counts for at most this many times the dispersion that is usual at its
/// size. Otherwise a single erratic row, such as a spinning lock, would hide every change in the others.
const MAX_TIMES_USUAL: f64 = 10.0;

/// A row's figure in one run.
pub(super) struct Observation {
    pub value: f64,
    pub sampling_variance: f64,
}

/// A row's figures in all runs.
pub(super) struct Series {
    pub old: Vec<Observation>,
    pub new: Vec<Observation>,
    /// How many samples of all runs the figures rest on.
    pub samples: u64,
}

/// What the test needs to know of a row.
pub(super) struct Estimate {
    old: f64,
    new: f64,
    /// The variance that sampling alone gives the difference.
    sampling_variance: f64,
    dispersion: f64,
    samples: u64,
}

impl Estimate {
    pub fn new(series: &Series) -> Self {
        let old = Summary::new(&series.old);
        let new = Summary::new(&series.new);
        let sampling_variance = old.variance_of_mean + new.variance_of_mean;
        Self {
            old: old.mean,
            new: new.mean,
            // A row with none of the samples, or with all of them, has a variance of 0 / 0.
            sampling_variance: if sampling_variance.is_finite() { sampling_variance } else { 0.0 },
            dispersion: (old.squares + new.squares) / (old.expected_squares + new.expected_squares),
            samples: series.samples,
        }
    }

    fn difference(&self) -> f64 {
        self.new - self.old
    }

    fn can_be_tested(&self) -> bool {
        self.samples >= MIN_SAMPLES && self.sampling_variance > 0.0
    }
}

/// The mean and the spread of one side of a [`Series`].
#[derive(Default)]
struct Summary {
    mean: f64,
    /// The variance that sampling alone gives the mean.
    variance_of_mean: f64,
    /// The sum of the squared distances from the mean.
    squares: f64,
    /// What sampling alone would make that sum.
    expected_squares: f64,
}

impl Summary {
    fn new(runs: &[Observation]) -> Self {
        if runs.is_empty() {
            return Self { variance_of_mean: f64::NAN, ..Self::default() };
        }
        let count = runs.len() as f64;
        let mean = runs.iter().map(|run| run.value).sum::<f64>() / count;
        let variance = runs.iter().map(|run| run.sampling_variance).sum::<f64>() / count;
        Self {
            mean,
            variance_of_mean: variance / count,
            squares: runs.iter().map(|run| (run.value - mean).powi(2)).sum(),
            expected_squares: variance * (count - 1.0),
        }
    }
}

/// Returns the change of each row, given how many old and new runs there are.
pub(super) fn test(rows: &[Estimate], run_counts: [usize; 2]) -> Vec<Change> {
    let sampling_bar = critical_value(rows, &vec![1.0; rows.len()], Student::NEARLY_NORMAL);
    let without_verdict = |row: &Estimate| Change {
        old: row.old,
        new: row.new,
        interval: None,
        verdict: Verdict::Unclear,
        is_beyond_sampling_error: row.can_be_tested()
            && row.difference().abs() > sampling_bar * row.sampling_variance.sqrt(),
    };
    let mut changes: Vec<_> = rows.iter().map(without_verdict).collect();
    if run_counts.iter().any(|&count| count < ENOUGH_RUNS) {
        return changes;
    }

    let own_degrees = run_counts.iter().map(|count| count - 1).sum();
    let dispersions = moderated_dispersions(rows, own_degrees);
    let student = Student { degrees_of_freedom: own_degrees + PRIOR_DEGREES_OF_FREEDOM };
    let bar = critical_value(rows, &dispersions, student);
    for ((change, row), dispersion) in changes.iter_mut().zip(rows).zip(dispersions) {
        let difference = row.difference();
        let mut margin = bar * (dispersion * row.sampling_variance).sqrt();
        if !row.can_be_tested() {
            margin = margin.max(difference.abs());
        }
        change.interval = Some(difference - margin..=difference + margin);
        if difference.abs() > margin {
            change.verdict = if difference > 0.0 { Verdict::Grew } else { Verdict::Shrank };
        }
    }
    changes
}

/// Returns each row's dispersion, drawn towards the mean of all.
fn moderated_dispersions(rows: &[Estimate], own_degrees: usize) -> Vec<f64> {
    let mut by_size: Vec<_> = rows.iter().filter(|row| row.can_be_tested()).collect();
    by_size.sort_by_key(|row| Reverse(row.samples));
    let least = least_dispersion(&by_size);
    let mean = mean_dispersion(&by_size, least);
    let own_say = own_degrees as f64 / (own_degrees + PRIOR_DEGREES_OF_FREEDOM) as f64;
    let moderate = |row: &Estimate| own_say * row.dispersion + (1.0 - own_say) * mean;
    rows.iter().map(|row| if row.can_be_tested() { moderate(row).max(least) } else { least }).collect()
}

/// Returns what any row is taken to have, however alike its runs happen to be. That is sampling error,
/// unless the small rows show more. They do if an input's counts are really periods, as is common in
/// folded stacks.
fn least_dispersion(by_size: &[&Estimate]) -> f64 {
    if by_size.len() < LARGE_ROWS {
        return 1.0;
    }
    let small_rows = &by_size[by_size.len() / 2..];
    median(small_rows.iter().map(|row| row.dispersion)).map_or(1.0, |median| median.max(1.0))
}

fn mean_dispersion(by_size: &[&Estimate], least: f64) -> f64 {
    // A function's cost varies between runs by some percentage of itself, which more samples do not
    // shrink. So the excess of dispersion grows in step with the samples.
    let excess_per_sample = |row: &&Estimate| (row.dispersion - least).max(0.0) / row.samples as f64;
    let Some(excess) = median(by_size.iter().take(LARGE_ROWS).map(excess_per_sample)) else {
        return least;
    };
    let usual = |row: &Estimate| least + excess * row.samples as f64;
    let capped = by_size.iter().map(|row| row.dispersion.min(MAX_TIMES_USUAL * usual(row)));
    capped.sum::<f64>() / by_size.len() as f64
}

fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied()
}

/// Returns how many standard errors a difference must exceed, by the Benjamini-Hochberg procedure.
fn critical_value(rows: &[Estimate], dispersions: &[f64], student: Student) -> f64 {
    let tested = rows.iter().zip(dispersions).filter(|(row, _)| row.can_be_tested());
    let t_values: Vec<_> = tested
        .map(|(row, dispersion)| row.difference() / (dispersion * row.sampling_variance).sqrt())
        .collect();
    // A p-value is slow to compute, and most rows could not pass even if they were tested alone.
    let lowest_bar = student.critical_value(FALSE_DISCOVERY_RATE);
    let could_pass = t_values.iter().filter(|t| t.abs() >= lowest_bar);
    let mut p_values: Vec<_> = could_pass.map(|&t| student.p_value(t)).collect();
    p_values.sort_by(f64::total_cmp);
    let level = |rank: usize| FALSE_DISCOVERY_RATE * rank as f64 / t_values.len().max(1) as f64;
    let last_discovery = (1..=p_values.len()).rfind(|&rank| p_values[rank - 1] <= level(rank));
    student.critical_value(level(last_discovery.unwrap_or(1)))
}
