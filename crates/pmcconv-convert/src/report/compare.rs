//! Tables of two events: an old run against a new one, or one counter divided by another.

use super::by::By;
use super::cell::Cell;
use super::sums::{Scope, SumRow, Sums};
use super::table::{SCREENFUL, Table};
use super::title::describe_event;
use crate::formats::flame::Comparison;
use crate::units::percent;
use pmcconv_model::{Account, Amount, Error, EventId, Profile, View};

/// With this many samples, a count is known to within about a fifth.
const ENOUGH_SAMPLES: u64 = 30;

const RATIO_DECIMALS: usize = 4;

pub(super) fn two_events(view: &View) -> Result<[EventId; 2], Error> {
    match view.events[..] {
        [first, second] if first != second => Ok([first, second]),
        _ => Err(Error::Unavailable("a comparison needs two different events".into())),
    }
}

/// Returns what each of the two events has in a row.
fn amounts(row: &SumRow, scope: Scope) -> [Amount; 2] {
    [row.by_event[0].amount(scope), row.by_event[1].amount(scope)]
}

/// How one weight differs between the old event and the new.
struct WeightChange {
    /// The old figure, the new one and their difference.
    cells: [Cell; 3],
    size: f64,
}

impl WeightChange {
    fn in_counts(old: u64, new: u64) -> Self {
        let difference = new as f64 - old as f64;
        let cells = [Cell::Count(old), Cell::Count(new), Cell::Number { value: difference, decimals: 0 }];
        Self { cells, size: difference.abs() }
    }

    fn in_shares(old: f64, new: f64) -> Self {
        let difference = new - old;
        Self { cells: [old, new, difference].map(Cell::Percent), size: difference.abs() }
    }
}

/// A row of [`changes`], with the sizes that it is ranked by.
struct ChangedRow {
    cells: Vec<Cell>,
    own_change: f64,
    total_change: f64,
}

/// Lists the changes from the view's first event to its second, the largest first.
pub fn changes(profile: &Profile, view: &View, by: By, how: Comparison) -> Result<(Table, Account), Error> {
    let events = two_events(view)?;
    let sums = Sums::new(profile, view, by)?;
    let title = events.map(|event| describe_event(profile, view, &sums.account, event)).join(" → ");
    let mut table = Table::with_names(title, &sums.name_columns, &[]);
    table.default_top = Some(SCREENFUL / 2);
    let suffix = if how == Comparison::Counts { "" } else { "_percent" };
    for scope in sums.scopes {
        let columns = ["old", "new", "change"].map(|figure| format!("{figure}_{}{suffix}", scope.name()));
        table.columns.extend(columns);
    }

    let [old_whole, new_whole] = events.map(|event| sums.account.kept[event.index()].weight);
    let change = |row: &SumRow, scope: Scope| {
        let [old, new] = amounts(row, scope);
        if how == Comparison::Counts {
            WeightChange::in_counts(old.weight, new.weight)
        } else {
            WeightChange::in_shares(percent(old.weight, old_whole), percent(new.weight, new_whole))
        }
    };
    let mut rows = Vec::with_capacity(sums.rows.len());
    for row in sums.rows {
        let own = change(&row, Scope::Own);
        let total = change(&row, Scope::Total);
        let mut cells = row.names;
        cells.extend(own.cells);
        if sums.scopes.contains(&Scope::Total) {
            cells.extend(total.cells);
        }
        rows.push(ChangedRow { cells, own_change: own.size, total_change: total.size });
    }
    rows.sort_by(|a, b| {
        b.own_change.total_cmp(&a.own_change).then(b.total_change.total_cmp(&a.total_change))
    });
    table.rows = rows.into_iter().map(|row| row.cells).collect();
    Ok((table, sums.account))
}

/// Lists the weight of the view's first event, `a`, divided by that of its second, `b`.
pub fn ratios(profile: &Profile, view: &View, by: By) -> Result<(Table, Account), Error> {
    let events = two_events(view)?;
    let sums = Sums::new(profile, view, by)?;
    let mut table = Table::with_names(ratio_title(profile, events, &sums.account), &sums.name_columns, &[]);
    table.default_top = Some(SCREENFUL);
    for &scope in sums.scopes {
        let prefix = if scope == Scope::Total { "total_" } else { "" };
        let columns = ["a_samples", "b_samples", "ratio", "few"].map(|figure| format!("{prefix}{figure}"));
        table.columns.extend(columns);
    }

    for mut row in sums.rows {
        let mut cells = std::mem::take(&mut row.names);
        for &scope in sums.scopes {
            let [a, b] = amounts(&row, scope);
            cells.extend([
                Cell::Count(a.samples),
                Cell::Count(b.samples),
                ratio(a, b).map_or(Cell::Empty, |value| Cell::Number { value, decimals: RATIO_DECIMALS }),
                Cell::Flag(a.samples.min(b.samples) < ENOUGH_SAMPLES),
            ]);
        }
        table.rows.push(cells);
    }
    Ok((table, sums.account))
}

fn ratio(a: Amount, b: Amount) -> Option<f64> {
    if b.weight == 0 { None } else { Some(a.weight as f64 / b.weight as f64) }
}

fn ratio_title(profile: &Profile, events: [EventId; 2], account: &Account) -> String {
    let [a_name, b_name] = events.map(|event| &profile.events[event.index()].name);
    let [a, b] = events.map(|event| account.kept[event.index()]);
    let overall = ratio(a, b).map_or("none".into(), |ratio| format!("{ratio:.RATIO_DECIMALS$}"));
    format!("a / b = {a_name} / {b_name}: {overall} overall; * marks fewer than {ENOUGH_SAMPLES} samples")
}
