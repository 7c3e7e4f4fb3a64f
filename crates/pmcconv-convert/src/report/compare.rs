//! Two events against each other: an old run and a new one, or one counter over another.

use super::cell::Cell;
use super::sums::{Entry, Sums};
use super::table::Table;
use super::{By, SCREENFUL};
use crate::formats::flame;
use crate::units::percent;
use crate::{FlameOptions, Sink};
use pmcconv_model::{Account, Amount, Error, Profile, View};

/// With this many samples, a count is known to about a fifth.
const ENOUGH_SAMPLES: u64 = 30;

/// How two events are held against each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Comparison {
    /// Each as shares of its own total.
    Shares,
    /// As they were counted.
    Counts,
    /// The first divided by the second.
    Ratio,
}

fn check_pair(view: &View) -> Result<(), Error> {
    match view.events[..] {
        [a, b] if a != b => Ok(()),
        _ => Err(Error::Unavailable("a comparison needs two different events".into())),
    }
}

/// Draws the view's two events as one flame graph. Every frame is coloured by its own total.
pub fn comparison_graph(
    profile: &Profile,
    view: &View,
    how: Comparison,
    options: &FlameOptions,
    sink: Sink<'_>,
) -> Result<(), Error> {
    check_pair(view)?;
    flame::compare::write(profile, view, how, options, sink)
}

/// From the view's first event to its second, the largest changes first.
pub fn changes(profile: &Profile, view: &View, by: By, how: Comparison) -> Result<(Table, Account), Error> {
    check_pair(view)?;
    let Sums { columns, entries, has_totals, account } = Sums::new(profile, view, by)?;
    let totals = [0, 1].map(|side| account.kept[view.events[side].index()].weight);
    let mut table = Table::new(super::title(profile, view, &account).replacen("; ", " → ", 1), &columns);
    (table.name_columns, table.default_top) = (columns.len(), Some(SCREENFUL / 2));
    let (kinds, unit) = (
        &["self", "total"][..1 + usize::from(has_totals)],
        if how == Comparison::Counts { "" } else { "_percent" },
    );
    table.columns.extend(
        kinds.iter().flat_map(|kind| ["old", "new", "change"].map(|side| format!("{side}_{kind}{unit}"))),
    );
    let figures = |amounts: [Amount; 2]| match how {
        Comparison::Counts => {
            let change = amounts[1].weight as f64 - amounts[0].weight as f64;
            (
                change,
                [
                    Cell::Count(amounts[0].weight),
                    Cell::Count(amounts[1].weight),
                    Cell::Number { value: change, decimals: 0 },
                ],
            )
        }
        _ => {
            let [old, new] = [0, 1].map(|side| percent(amounts[side].weight, totals[side]));
            (new - old, [old, new, new - old].map(Cell::Percent))
        }
    };
    let rows = entries.into_iter().map(|Entry { mut names, sums }| {
        let (own, total) = (figures([sums[0].own, sums[1].own]), figures([sums[0].total, sums[1].total]));
        names.extend(own.1.into_iter().chain(total.1).take(3 * kinds.len()));
        (own.0.abs(), total.0.abs(), names)
    });
    let mut rows: Vec<_> = rows.collect();
    rows.sort_by(|a, b| b.0.total_cmp(&a.0).then(b.1.total_cmp(&a.1)));
    table.rows = rows.into_iter().map(|(.., cells)| cells).collect();
    Ok((table, account))
}

/// The view's first event over its second, by their weights.
pub fn ratios(profile: &Profile, view: &View, by: By) -> Result<(Table, Account), Error> {
    check_pair(view)?;
    let Sums { columns, entries, has_totals, account } = Sums::new(profile, view, by)?;
    let ratio = |[a, b]: [Amount; 2]| {
        if b.weight == 0 {
            Cell::Empty
        } else {
            Cell::Number { value: a.weight as f64 / b.weight as f64, decimals: 4 }
        }
    };
    let [a, b] = [0, 1].map(|side| {
        (&profile.events[view.events[side].index()].name, account.kept[view.events[side].index()])
    });
    let overall =
        if b.1.weight == 0 { "none".into() } else { format!("{:.4}", a.1.weight as f64 / b.1.weight as f64) };
    let title =
        format!("a / b = {} / {}: {overall} overall; * marks fewer than {ENOUGH_SAMPLES} samples", a.0, b.0);
    let mut table = Table::new(title, &columns);
    (table.name_columns, table.default_top) = (columns.len(), Some(SCREENFUL));
    let prefixes = &["", "total_"][..1 + usize::from(has_totals)];
    table.columns.extend(
        prefixes
            .iter()
            .flat_map(|of| ["a_samples", "b_samples", "ratio", "few"].map(|name| format!("{of}{name}"))),
    );
    for Entry { mut names, sums } in entries {
        for pair @ [a, b] in
            [[sums[0].own, sums[1].own], [sums[0].total, sums[1].total]].into_iter().take(prefixes.len())
        {
            let is_few = a.samples.min(b.samples) < ENOUGH_SAMPLES;
            names.extend([Cell::Count(a.samples), Cell::Count(b.samples), ratio(pair), Cell::Flag(is_few)]);
        }
        table.rows.push(names);
    }
    Ok((table, account))
}
