//! The comparison of two sides, row by row.

use super::change::{Change, RowChange};
use super::measure::Measure;
use super::moderated_t::{self, Estimate};
use super::runs::{RowKey, Runs};
use super::two_events;
use crate::report::by::By;
use crate::report::sums::{Scope, Sums};
use foldhash::HashMap;
use pmcconv_model::{Account, Error, Profile, View, folded_name};
use std::cmp::Ordering;

/// What changed from old runs to new ones, and which of the changes are real.
#[derive(Clone, Debug)]
pub struct Changes {
    measure: Measure,
    rows: Vec<RowChange>,
    /// The index of each row by its name, if the rows are functions.
    functions: HashMap<String, usize>,
    pub(super) sides: [SideSummary; 2],
    pub(super) name_columns: Vec<&'static str>,
    pub(super) has_totals: bool,
}

/// What is still needed of a side once it is compared.
#[derive(Clone, Debug)]
pub(super) struct SideSummary {
    pub description: String,
    pub weight_unit: String,
    pub runs_added: usize,
    pub runs_with_samples: usize,
}

impl Changes {
    /// Compares two sides, which must each have a run, and the same kind of rows.
    pub fn new(old: &Runs, new: &Runs, measure: Measure) -> Result<Self, Error> {
        measure.check()?;
        if old.added() == 0 || new.added() == 0 {
            return Err(Error::Unavailable("a comparison needs a run on each side".into()));
        }
        if old.by != new.by {
            return Err(Error::Unavailable("both sides of a comparison need the same kind of rows".into()));
        }
        let has_totals = old.scopes.contains(&Scope::Total);
        let mut rows = compare_rows(old, new, measure, has_totals);
        rows.sort_by(most_telling_first);
        let mut functions = HashMap::default();
        if old.by == [By::Function] {
            functions.extend(rows.iter().enumerate().map(|(index, row)| (row.name.clone(), index)));
        }
        let sides = [old, new].map(|runs| SideSummary {
            description: runs.describe(),
            weight_unit: runs.weight_unit().into(),
            runs_added: runs.added(),
            runs_with_samples: runs.len(),
        });
        Ok(Self { measure, rows, functions, sides, name_columns: old.name_columns.clone(), has_totals })
    }

    /// Compares the view's first event, as the one old run, with its second.
    pub(crate) fn of_two_events(
        profile: &Profile,
        view: &View,
        by: By,
        measure: Measure,
    ) -> Result<(Self, Account), Error> {
        two_events(view)?;
        let sums = Sums::new(profile, view, by)?;
        let [old, new] = [0, 1].map(|event_index| {
            let mut runs = Runs::new(by);
            runs.add_sums(profile, view, &sums, event_index);
            runs
        });
        Ok((Self::new(&old, &new, measure)?, sums.account))
    }

    /// Returns what was compared.
    pub fn measure(&self) -> Measure {
        self.measure
    }

    /// Returns how many old and new runs were added, with those that have no samples.
    pub fn run_counts(&self) -> [usize; 2] {
        self.sides.each_ref().map(|side| side.runs_added)
    }

    /// Returns whether both sides have [`Runs::ENOUGH`] runs with samples, so that there can be verdicts.
    pub fn has_enough_runs(&self) -> bool {
        self.sides.iter().all(|side| side.runs_with_samples >= Runs::ENOUGH)
    }

    /// Returns all rows. Those with a verdict come first, and then the largest changes.
    pub fn rows(&self) -> &[RowChange] {
        &self.rows
    }

    /// Returns the row of the function that a frame with this label belongs to, if the rows are functions.
    pub fn function(&self, label: &str) -> Option<&RowChange> {
        self.functions.get(&*folded_name(label)).map(|&index| &self.rows[index])
    }
}

/// Returns a row for everything that either side has.
fn compare_rows(old: &Runs, new: &Runs, measure: Measure, has_totals: bool) -> Vec<RowChange> {
    let only_new = new.rows.keys().filter(|&key| !old.rows.contains_key(key));
    let keys: Vec<&RowKey> = old.rows.keys().chain(only_new).collect();
    let test = |measure: Measure, scope: Scope| {
        let estimate = |key: &&RowKey| {
            Estimate::new(&measure.series([&old.portions(key, scope), &new.portions(key, scope)]))
        };
        let estimates: Vec<_> = keys.iter().map(estimate).collect();
        moderated_t::test(&estimates, [old.len(), new.len()])
    };
    let own = test(measure, Scope::Own);
    let own_shares = if measure == Measure::Shares { own.clone() } else { test(Measure::Shares, Scope::Own) };
    let totals = if has_totals { test(measure, Scope::Total) } else { Vec::new() };

    let row = |(index, &key): (usize, &&RowKey)| RowChange {
        name: key.join(" "),
        own: own[index].clone(),
        total: totals.get(index).cloned(),
        own_share: own_shares[index].clone(),
        names: old.rows.get(key).unwrap_or_else(|| &new.rows[key]).names.clone(),
    };
    keys.iter().enumerate().map(row).collect()
}

/// A function that changed in itself comes before the callers whose totals changed with it.
fn most_telling_first(a: &RowChange, b: &RowChange) -> Ordering {
    let has_total_verdict = |row: &RowChange| row.total.as_ref().is_some_and(Change::has_verdict);
    let only_in_total = |row: &RowChange| !row.own.has_verdict() && has_total_verdict(row);
    let own_size = |row: &RowChange| row.own.difference().abs();
    let total_size = |row: &RowChange| row.total.as_ref().map_or(0.0, |total| total.difference().abs());
    (b.own.has_verdict().cmp(&a.own.has_verdict()))
        .then(only_in_total(b).cmp(&only_in_total(a)))
        .then(own_size(b).total_cmp(&own_size(a)))
        .then(total_size(b).total_cmp(&total_size(a)))
}
