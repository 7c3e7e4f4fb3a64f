//! The comparison of two sides, row by row.

use super::change::{Change, RowChange};
use super::changes_table::title;
use super::measure::Measure;
use super::moderated_t::{self, Estimate};
use super::side::Side;
use super::two_events;
use crate::report::by::By;
use crate::report::cell::Cell;
use crate::report::sums::{Scope, SumRow, Sums};
use crate::report::table::Table;
use foldhash::{HashMap, HashSet};
use pmcconv_model::{Account, Error, Profile, Stacks, View, folded_name};
use rayon::prelude::*;
use std::cmp::Ordering;

/// What changed from old runs to new ones, and which of the changes are real.
#[derive(Clone, Debug)]
pub struct Changes {
    measure: Measure,
    rows: Vec<RowChange>,
    /// The index of each row by its name, if the rows are functions.
    functions: HashMap<String, usize>,
    pub(super) sides: [Side; 2],
    /// A table without rows, which has the columns that name them.
    pub(super) blank_table: Table,
    pub(super) has_totals: bool,
}

impl Changes {
    /// Each side needs this many runs for any verdict but [`Unclear`](super::Verdict::Unclear).
    pub const ENOUGH_RUNS: usize = moderated_t::ENOUGH_RUNS;

    /// Compares runs, of which each is one of the view's events. The first `old_runs` are the old side,
    /// and the rest the new. A run of which the view keeps nothing is left out.
    pub fn of_runs(
        profile: &Profile,
        view: &View,
        old_runs: usize,
        by: &[By],
        measure: Measure,
    ) -> Result<(Self, Account), Error> {
        check_runs(view, old_runs)?;
        measure.check()?;
        Ok(Self::of_sums(profile, view, old_runs, by, measure, Sums::by_all(profile, view, by)?))
    }

    /// Does what [`Self::of_runs`] does by function, from a tally of `view` that tells files apart.
    pub(crate) fn of_functions(
        profile: &Profile,
        view: &View,
        stacks: &Stacks,
        old_runs: usize,
        measure: Measure,
    ) -> Result<(Self, Account), Error> {
        check_runs(view, old_runs)?;
        measure.check()?;
        let sums = Sums::by_function(profile, view, stacks)?;
        Ok(Self::of_sums(profile, view, old_runs, &[By::Function], measure, sums))
    }

    fn of_sums(
        profile: &Profile,
        view: &View,
        old_runs: usize,
        by: &[By],
        measure: Measure,
        sums: Sums,
    ) -> (Self, Account) {
        let sides = [0..old_runs, old_runs..view.events.len()]
            .map(|indexes| Side::new(profile, view, &sums.account, indexes));
        let has_totals = sums.scopes.contains(&Scope::Total);
        let are_functions = matches!(by, [] | [By::Function]);
        // A function's row also names its file, which is no part of what it is called.
        let name_count = if are_functions { 1 } else { sums.name_columns.len() };

        let test = |measure, scope| test_rows(&sums.rows, &sides, measure, scope);
        let own = test(measure, Scope::Own);
        let own_shares = test(Measure::Shares, Scope::Own);
        let totals = if has_totals { test(measure, Scope::Total) } else { Vec::new() };
        let row_change = |(index, row): (usize, &SumRow)| RowChange {
            name: join_names(&row.names[..name_count]),
            own: own[index].clone(),
            total: totals.get(index).cloned(),
            own_share: own_shares[index].clone(),
            names: row.names.clone(),
        };
        let mut rows: Vec<_> = sums.rows.par_iter().enumerate().map(row_change).collect();
        rows.par_sort_by(most_telling_first);

        let mut functions = HashMap::default();
        if are_functions {
            functions.extend(rows.iter().enumerate().map(|(index, row)| (row.name.clone(), index)));
        }
        let blank_table = Table::for_sums(title(&sides, measure), &sums);
        (Self { measure, rows, functions, sides, blank_table, has_totals }, sums.account)
    }

    /// Compares the view's first event, as the one old run, with its second.
    pub(crate) fn of_two_events(
        profile: &Profile,
        view: &View,
        by: By,
        measure: Measure,
    ) -> Result<(Self, Account), Error> {
        two_events(view)?;
        Self::of_runs(profile, view, 1, &[by], measure)
    }

    /// Returns what was compared.
    pub fn measure(&self) -> Measure {
        self.measure
    }

    /// Returns how many old and new runs were given, with those that have no samples.
    pub fn run_counts(&self) -> [usize; 2] {
        self.sides.each_ref().map(|side| side.given)
    }

    /// Returns how many old and new runs have samples, and so were compared.
    pub fn runs_with_samples(&self) -> [usize; 2] {
        self.sides.each_ref().map(Side::runs_with_samples)
    }

    /// Returns whether both sides have [enough](Self::ENOUGH_RUNS) runs with samples for verdicts.
    pub fn has_enough_runs(&self) -> bool {
        self.runs_with_samples().iter().all(|&runs| runs >= Self::ENOUGH_RUNS)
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

fn check_runs(view: &View, old_runs: usize) -> Result<(), Error> {
    if old_runs == 0 || old_runs >= view.events.len() {
        return Err(Error::Unavailable("a comparison needs a run on each side".into()));
    }
    if view.events.iter().collect::<HashSet<_>>().len() < view.events.len() {
        return Err(Error::Unavailable("each run of a comparison needs an event of its own".into()));
    }
    Ok(())
}

/// Returns the change of each row in one scope.
fn test_rows(rows: &[SumRow], sides: &[Side; 2], measure: Measure, scope: Scope) -> Vec<Change> {
    let [old, new] = sides;
    let series = |row| measure.series([&old.portions(row, scope), &new.portions(row, scope)]);
    let estimates: Vec<_> = rows.par_iter().map(|row| Estimate::new(&series(row))).collect();
    moderated_t::test(&estimates, sides.each_ref().map(Side::runs_with_samples))
}

fn join_names(names: &[Cell]) -> String {
    let names: Vec<_> = names.iter().map(Cell::aligned_text).collect();
    folded_name(&names.join(" ")).into_owned()
}

/// A function that changed in itself comes before the callers whose totals changed with it.
fn most_telling_first(a: &RowChange, b: &RowChange) -> Ordering {
    let verdicts = |row: &RowChange| [row.own.has_verdict(), row.has_verdict()];
    let own_size = |row: &RowChange| row.own.difference().abs();
    let total_size = |row: &RowChange| row.total.as_ref().map_or(0.0, |total| total.difference().abs());
    verdicts(b)
        .cmp(&verdicts(a))
        .then(own_size(b).total_cmp(&own_size(a)))
        .then(total_size(b).total_cmp(&total_size(a)))
}
