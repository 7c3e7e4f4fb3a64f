//! The callers and callees of one function.

use super::cell::Cell;
use super::table::Table;
use crate::units::percent;
use pmcconv_model::{Account, Detail, Error, FrameId, Pattern, Profile, View, near_names, tally};
use std::collections::{BTreeMap, BTreeSet};

/// In the order of the table's rows.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Relation {
    Caller,
    Total,
    Own,
    Callee,
}

impl Relation {
    fn name(self) -> &'static str {
        match self {
            Self::Caller => "caller",
            Self::Total => "total",
            Self::Own => "self",
            Self::Callee => "callee",
        }
    }
}

/// Which neighbours of a function are wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// The functions that call it.
    Callers,
    /// The functions that it calls.
    Callees,
    /// Its callers and its callees.
    Both,
}

/// Lists who calls a function and whom it calls, as shares of its total.
pub fn neighbours(
    profile: &Profile,
    view: &View,
    function: &Pattern,
    direction: Direction,
) -> Result<(Table, Account), Error> {
    calls(profile, view, function, [direction != Direction::Callees, direction != Direction::Callers])
}

#[doc(hidden)]
pub fn calls(
    profile: &Profile,
    view: &View,
    function: &Pattern,
    [callers, callees]: [bool; 2],
) -> Result<(Table, Account), Error> {
    let mut view = view.clone();
    view.group_by.clear();
    view.events.truncate(1);
    let stacks = tally(profile, &view, Detail::Label)?;
    let labels = || stacks.frames.iter().map(|frame| &*frame.label);
    let is_spelt_out = labels().any(|label| label == function.text());
    let wanted: Vec<_> = labels()
        .map(|label| if is_spelt_out { label == function.text() } else { function.matches(label) })
        .collect();
    if !wanted.contains(&true) {
        return Err(Error::Unavailable(format!(
            "no function matches '{}'{}",
            function.text(),
            near_names(function.text(), labels())
        )));
    }
    // With the other function, if there is one.
    let mut weights = BTreeMap::<(Relation, Option<FrameId>), u64>::new();
    for row in &stacks.rows {
        let stack = stacks.stack(row);
        let places = (0..stack.len()).filter(|&place| wanted[stack[place].index()]);
        let related = places.flat_map(|place| {
            let callee = stack
                .get(place + 1)
                .map_or((Relation::Own, None), |&callee| (Relation::Callee, Some(callee)));
            [(Relation::Caller, stack[..place].last().copied()), (Relation::Total, None), callee]
        });
        for key in related.collect::<BTreeSet<_>>() {
            *weights.entry(key).or_default() += row.amount.weight;
        }
    }
    let total = weights.get(&(Relation::Total, None)).copied().unwrap_or(0);
    weights.retain(|(relation, _), _| match relation {
        Relation::Caller => callers,
        Relation::Callee => callees,
        Relation::Total | Relation::Own => true,
    });
    let mut rows: Vec<_> = weights.into_iter().collect();
    rows.sort_by_key(|&((relation, _), weight)| (relation, std::cmp::Reverse(weight)));
    let title = format!("{} in {}", function.text(), super::title(profile, &view, &stacks.account));
    let mut table = Table::new(title, &["function", "relation", "count", "count_percent"]);
    table.name_columns = 2;
    table.rows.extend(rows.into_iter().map(|((relation, other), weight)| {
        let name = other
            .map_or(if relation == Relation::Caller { "[no caller]" } else { function.text() }, |other| {
                &stacks.frames[other.index()].label
            });
        vec![
            Cell::text(name),
            Cell::text(relation.name()),
            Cell::Count(weight),
            Cell::Percent(percent(weight, total)),
        ]
    }));
    Ok((table, stacks.account))
}
