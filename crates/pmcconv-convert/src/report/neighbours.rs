//! The table of one function's callers and callees.

use super::cell::Cell;
use super::table::Table;
use super::title::describe_events;
use crate::units::percent;
use pmcconv_model::{
    Account, Detail, Error, Frame, FrameId, Pattern, Profile, Stacks, View, near_names, tally,
};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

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

/// How a row relates to the function. The table lists its rows in this order.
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

/// What one row of the table is about.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Link {
    relation: Relation,
    /// The caller or callee. The function's own rows have none, and an outermost frame has no caller.
    neighbour: Option<FrameId>,
}

impl Link {
    const TOTAL: Self = Self { relation: Relation::Total, neighbour: None };
    const OWN: Self = Self { relation: Relation::Own, neighbour: None };
}

/// Lists who calls a function and whom it calls, as shares of the function's total. If a function has
/// exactly the pattern's text as its name, the pattern means that function alone.
pub fn neighbours(
    profile: &Profile,
    view: &View,
    function: &Pattern,
    direction: Direction,
) -> Result<(Table, Account), Error> {
    let hidden: &[Relation] = match direction {
        Direction::Callers => &[Relation::Callee],
        Direction::Callees => &[Relation::Caller],
        Direction::Both => &[],
    };
    table_without(profile, view, function, hidden)
}

/// This form of [`neighbours`] is kept for the programs that use it.
#[doc(hidden)]
pub fn calls(
    profile: &Profile,
    view: &View,
    function: &Pattern,
    [callers, callees]: [bool; 2],
) -> Result<(Table, Account), Error> {
    let mut hidden = Vec::new();
    if !callers {
        hidden.push(Relation::Caller);
    }
    if !callees {
        hidden.push(Relation::Callee);
    }
    table_without(profile, view, function, &hidden)
}

fn table_without(
    profile: &Profile,
    view: &View,
    function: &Pattern,
    hidden: &[Relation],
) -> Result<(Table, Account), Error> {
    let mut view = view.clone();
    view.group_by.clear();
    view.events.truncate(1);
    let stacks = tally(profile, &view, Detail::Label)?;
    let weights = weigh_links(&stacks, &matching_frames(&stacks.frames, function)?);
    let total = weights.get(&Link::TOTAL).copied().unwrap_or(0);
    let mut links: Vec<_> = weights.keys().filter(|link| !hidden.contains(&link.relation)).collect();
    links.sort_by_cached_key(|link| (link.relation, Reverse(weights[link])));

    let title = format!("{} in {}", function.text(), describe_events(profile, &view, &stacks.account));
    let mut table = Table::with_names(title, &["function", "relation"], &["count", "count_percent"]);
    for link in links {
        let name = match link.neighbour {
            Some(frame) => &stacks.frames[frame.index()].label,
            None if link.relation == Relation::Caller => "[no caller]",
            None => function.text(),
        };
        let weight = weights[link];
        table.rows.push(vec![
            Cell::text(name),
            Cell::text(link.relation.name()),
            Cell::Count(weight),
            Cell::Percent(percent(weight, total)),
        ]);
    }
    Ok((table, stacks.account))
}

/// Tells for each frame whether it is the function. It is an error if none is.
fn matching_frames(frames: &[Frame], function: &Pattern) -> Result<Vec<bool>, Error> {
    let text = function.text();
    let labels = || frames.iter().map(|frame| &*frame.label);
    let has_exact_match = labels().any(|label| label == text);
    let is_match = |label: &str| if has_exact_match { label == text } else { function.matches(label) };
    let matches: Vec<_> = labels().map(is_match).collect();
    if !matches.contains(&true) {
        return Err(Error::Unavailable(format!(
            "no function matches '{text}'{}",
            near_names(text, labels())
        )));
    }
    Ok(matches)
}

fn weigh_links(stacks: &Stacks, is_function: &[bool]) -> BTreeMap<Link, u64> {
    let mut weights = BTreeMap::new();
    for row in &stacks.rows {
        let stack = stacks.stack(row);
        // A recursive stack can have a link several times, and its samples count once.
        let mut links = BTreeSet::new();
        for depth in (0..stack.len()).filter(|&depth| is_function[stack[depth].index()]) {
            links.insert(Link { relation: Relation::Caller, neighbour: stack[..depth].last().copied() });
            links.insert(Link::TOTAL);
            links.insert(match stack.get(depth + 1) {
                Some(&callee) => Link { relation: Relation::Callee, neighbour: Some(callee) },
                None => Link::OWN,
            });
        }
        for link in links {
            *weights.entry(link).or_default() += row.amount.weight;
        }
    }
    weights
}
