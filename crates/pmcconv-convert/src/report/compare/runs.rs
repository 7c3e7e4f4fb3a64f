//! One side of a comparison: the sums of each of its runs, by row.

use super::measure::Portion;
use super::moderated_t::ENOUGH_RUNS;
use crate::limits;
use crate::report::by::By;
use crate::report::cell::Cell;
use crate::report::sums::{Scope, Sum, SumRow, Sums};
use crate::report::title::describe_event;
use crate::units::sample_unit;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use pmcconv_model::{Account, Amount, Diagnostic, Error, Profile, View, folded_name};

/// What a row has in common with itself in other runs: its names, spelt as in a folded stack.
pub(super) type RowKey = Vec<String>;

/// Repeated runs of one workload. Only their sums are kept, so a profile can be dropped once it is added.
#[derive(Clone)]
pub struct Runs {
    pub(super) by: Vec<By>,
    pub(super) name_columns: Vec<&'static str>,
    pub(super) scopes: &'static [Scope],
    pub(super) rows: IndexMap<RowKey, RunsRow, RandomState>,
    /// What was kept of each run, even if that is nothing.
    wholes: Vec<Amount>,
    first: Option<Description>,
}

#[derive(Clone)]
pub(super) struct RunsRow {
    pub names: Vec<Cell>,
    /// These end with the last run that has the row.
    by_run: Vec<Sum>,
}

/// The words for a run.
#[derive(Clone)]
struct Description {
    /// What was kept of it, as a title says it.
    kept: String,
    event: String,
    sample_unit: String,
    weight_unit: String,
}

impl Runs {
    /// Each side needs this many runs for any verdict but [`Unclear`](super::Verdict::Unclear).
    pub const ENOUGH: usize = ENOUGH_RUNS;

    /// Makes a side without runs.
    pub fn new(by: By) -> Self {
        Self {
            by: vec![by],
            name_columns: Vec::new(),
            scopes: &[],
            rows: IndexMap::default(),
            wholes: Vec::new(),
            first: None,
        }
    }

    /// Adds what the view keeps of its one event as a run. If that is nothing, the run is left out of
    /// every mean, and the account has a warning.
    pub fn add(&mut self, profile: &Profile, view: &View) -> Result<Account, Error> {
        let [event] = view.events[..] else {
            return Err(Error::Unavailable("a run has exactly one event".into()));
        };
        let sums = Sums::new(profile, view, self.by[0])?;
        self.add_sums(profile, view, &sums, 0);
        limits::REPORT_CELLS.check(self.rows.len().saturating_mul(self.wholes.len()))?;
        let mut account = sums.account;
        if !has_samples(account.kept[event.index()]) {
            let message = "no sample of this run was kept, so it is left out of the comparison";
            account.diagnostics.push(Diagnostic::warning(message));
        }
        Ok(account)
    }

    /// Returns the number of runs that have samples.
    pub fn len(&self) -> usize {
        self.wholes.iter().filter(|&&whole| has_samples(whole)).count()
    }

    /// Returns whether no run has samples.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Returns the number of runs, with those that have no samples.
    pub(super) fn added(&self) -> usize {
        self.wholes.len()
    }

    /// Adds the view's event at `event_index` as a run.
    pub(super) fn add_sums(&mut self, profile: &Profile, view: &View, sums: &Sums, event_index: usize) {
        let id = view.events[event_index];
        let event = &profile.events[id.index()];
        self.first.get_or_insert_with(|| Description {
            kept: describe_event(profile, view, &sums.account, id),
            event: event.name.clone(),
            sample_unit: sample_unit(event).into(),
            weight_unit: view.weight.unit(event).into(),
        });
        self.name_columns.clone_from(&sums.name_columns);
        self.scopes = sums.scopes;
        for sum_row in &sums.rows {
            let new_row = || RunsRow { names: sum_row.names.clone(), by_run: Vec::new() };
            let key = self.key(sum_row);
            let row = self.rows.entry(key).or_insert_with(new_row);
            row.by_run.resize(self.wholes.len(), Sum::default());
            row.by_run.push(sum_row.by_event[event_index]);
        }
        self.wholes.push(sums.account.kept[id.index()]);
    }

    fn key(&self, row: &SumRow) -> RowKey {
        // A function is the same function in a file of another name, or in an input that names no files.
        let name_count = if self.by == [By::Function] { 1 } else { row.names.len() };
        row.names[..name_count].iter().map(|cell| folded_name(&cell.aligned_text()).into_owned()).collect()
    }

    /// Returns what a row has of each run that has samples.
    pub(super) fn portions(&self, key: &RowKey, scope: Scope) -> Vec<Portion> {
        let sums = self.rows.get(key).map_or(&[][..], |row| &row.by_run);
        let portion = |(run, &whole): (usize, &Amount)| Portion {
            part: sums.get(run).map(|sum| sum.amount(scope)).unwrap_or_default(),
            whole,
        };
        self.wholes.iter().enumerate().map(portion).filter(|portion| has_samples(portion.whole)).collect()
    }

    /// Describes the side for a title, as in `cycles: 47210 samples in 5 runs`.
    pub(super) fn describe(&self) -> String {
        let Some(first) = &self.first else {
            return "no runs".into();
        };
        if self.added() == 1 {
            return first.kept.clone();
        }
        let samples: u128 = self.wholes.iter().map(|whole| u128::from(whole.samples)).sum();
        let runs = if self.len() == 1 { "run" } else { "runs" };
        format!("{}: {samples} {} in {} {runs}", first.event, first.sample_unit, self.len())
    }

    /// Returns what the weights are called, such as `samples` or `events`.
    pub(super) fn weight_unit(&self) -> &str {
        self.first.as_ref().map_or("samples", |first| &first.weight_unit)
    }
}

fn has_samples(whole: Amount) -> bool {
    whole.samples > 0 && whole.weight > 0
}
