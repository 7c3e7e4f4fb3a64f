//! One side of a comparison: repeated runs of a workload, each an event of one profile.

use super::measure::Portion;
use crate::report::sums::{Scope, SumRow};
use crate::report::title::{counted, describe_event};
use crate::units::sample_unit;
use pmcconv_model::{Account, Amount, Profile, View};
use std::ops::Range;

/// The old runs, or the new ones.
#[derive(Clone, Debug)]
pub(super) struct Side {
    /// What was kept, as a title says it.
    pub description: String,
    /// What the weights are called, such as `samples` or `events`.
    pub weight_unit: String,
    /// How many runs were given, with those that have no samples.
    pub given: usize,
    /// The runs that have samples. The others have no shares, and would only drag the means down.
    runs: Vec<Run>,
}

#[derive(Clone, Copy, Debug)]
struct Run {
    /// Its place among the view's events.
    index: usize,
    kept: Amount,
}

impl Side {
    /// Takes the view's events at `indexes` as runs. There must be at least one.
    pub fn new(profile: &Profile, view: &View, account: &Account, indexes: Range<usize>) -> Self {
        let first_id = view.events[indexes.start];
        let first = &profile.events[first_id.index()];
        let given = indexes.len();
        let runs: Vec<_> = indexes
            .map(|index| Run { index, kept: account.kept[view.events[index].index()] })
            .filter(|run| run.kept.samples > 0 && run.kept.weight > 0)
            .collect();
        let description = if given == 1 {
            describe_event(profile, view, account, first_id)
        } else {
            let samples: u128 = runs.iter().map(|run| u128::from(run.kept.samples)).sum();
            format!("{}: {samples} {} in {}", first.name, sample_unit(first), counted(runs.len(), "run"))
        };
        Self { description, weight_unit: view.weight.unit(first).into(), given, runs }
    }

    pub fn runs_with_samples(&self) -> usize {
        self.runs.len()
    }

    /// Returns what a row has of each run that has samples.
    pub fn portions(&self, row: &SumRow, scope: Scope) -> Vec<Portion> {
        let portion = |run: &Run| Portion { part: row.by_event[run.index].amount(scope), whole: run.kept };
        self.runs.iter().map(portion).collect()
    }
}
