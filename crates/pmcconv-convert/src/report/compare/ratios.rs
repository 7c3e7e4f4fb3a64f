//! The table of one counter divided by another.

use super::two_events;
use crate::report::by::By;
use crate::report::cell::Cell;
use crate::report::sums::{Scope, SumRow, Sums};
use crate::report::table::{SCREENFUL, Table};
use pmcconv_model::{Account, Amount, Error, EventId, Profile, View};
use std::cmp::Reverse;

/// With this many samples, a count is known to within about a fifth.
const ENOUGH_SAMPLES: u64 = 30;

const RATIO_DECIMALS: usize = 4;

/// Returns what each of the two events has in a row.
fn amounts(row: &SumRow, scope: Scope) -> [Amount; 2] {
    [row.by_event[0].amount(scope), row.by_event[1].amount(scope)]
}

/// Lists the weight of the view's first event, `a`, divided by that of its second, `b`.
/// Rows that have a ratio come first.
pub fn ratios(profile: &Profile, view: &View, by: By) -> Result<(Table, Account), Error> {
    ratios_by(profile, view, &[by])
}

/// Lists what [`ratios`] lists, with a row for each combination of `by`.
pub fn ratios_by(profile: &Profile, view: &View, by: &[By]) -> Result<(Table, Account), Error> {
    let events = two_events(view)?;
    let sums = Sums::by_all(profile, view, by)?;
    let mut table = Table::for_sums(ratio_title(profile, events, &sums.account), &sums);
    table.layout.spare(&["total_a_samples", "total_b_samples"]);
    if table.layout.names == ["file", "function"] {
        table.layout.spare(&["file"]);
    }
    table.layout.rename("a_samples", "a");
    table.layout.rename("b_samples", "b");
    table.default_top = Some(SCREENFUL);
    for &scope in sums.scopes {
        let prefix = if scope == Scope::Total { "total_" } else { "" };
        let columns = ["a_samples", "b_samples", "ratio", "few"].map(|figure| format!("{prefix}{figure}"));
        table.columns.extend(columns);
    }

    let mut rows = sums.rows;
    rows.sort_by_key(|row| standing(row, sums.scopes));
    for mut row in rows {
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

/// Returns a key that puts rows with a ratio first: a ratio of their own, and then one of their totals.
fn standing(row: &SumRow, scopes: &[Scope]) -> Vec<Reverse<bool>> {
    let ratios = scopes.iter().map(|&scope| {
        let [a, b] = amounts(row, scope);
        ratio(a, b)
    });
    ratios.map(|ratio| Reverse(ratio.is_some())).collect()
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
