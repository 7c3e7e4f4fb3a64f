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

/// A title names no more of the functions that a pattern matches than this. The rows name all.
const MATCHES_IN_TITLE: usize = 5;

/// Which neighbours of a function are wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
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
    /// The caller, the callee, or in its own rows the function. An outermost frame has no caller.
    frame: Option<FrameId>,
}

/// The samples that pass through the functions that a pattern matches.
#[derive(Default)]
struct Weights {
    /// A stack counts once, however many of the functions it holds.
    total: u64,
    links: BTreeMap<Link, u64>,
}

/// Lists who calls a function and whom it calls, as shares of the function's total. If a function has
/// exactly the pattern's text as its name, the pattern means that function alone. If it matches several,
/// each has its own `total` and `self` rows, and shares are of the samples that any of them has.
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
    let is_match = matching_frames(&stacks.frames, function)?;
    let Weights { total, links: weights } = weigh_links(&stacks, &is_match);
    let mut links: Vec<_> = weights.keys().filter(|link| !hidden.contains(&link.relation)).collect();
    links.sort_by_cached_key(|link| (link.relation, Reverse(weights[link])));

    let label = |frame: FrameId| &*stacks.frames[frame.index()].label;
    let totals = links.iter().filter(|link| link.relation == Relation::Total);
    let matched: Vec<_> = totals.filter_map(|link| link.frame.map(label)).collect();
    let subject = describe_matches(function, &matched);
    let title = format!("{subject} in {}", describe_events(profile, &view, &stacks.account));
    let mut table = Table::with_names(title, &["function", "relation"], &["count", "count_percent"]);
    table.weight_columns = &["count"];
    for link in links {
        let name = link.frame.map_or("[no caller]", label);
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

/// Names the functions that a pattern matched, the heaviest first.
fn describe_matches(pattern: &Pattern, matched: &[&str]) -> String {
    match matched {
        [] => return format!("no function that the filters keep matches '{}'", pattern.text()),
        [only] => return only.to_string(),
        _ => {}
    }
    let mut names = matched[..matched.len().min(MATCHES_IN_TITLE)].join(", ");
    if matched.len() > MATCHES_IN_TITLE {
        names += ", ...";
    }
    format!("the {} functions that match '{}' ({names})", matched.len(), pattern.text())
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

fn weigh_links(stacks: &Stacks, is_match: &[bool]) -> Weights {
    let mut weights = Weights::default();
    for row in &stacks.rows {
        let stack = stacks.stack(row);
        // A recursive stack can have a link several times, and its samples count once.
        let mut links = BTreeSet::new();
        for depth in (0..stack.len()).filter(|&depth| is_match[stack[depth].index()]) {
            links.insert(Link { relation: Relation::Caller, frame: stack[..depth].last().copied() });
            links.insert(Link { relation: Relation::Total, frame: Some(stack[depth]) });
            links.insert(match stack.get(depth + 1) {
                Some(&callee) => Link { relation: Relation::Callee, frame: Some(callee) },
                None => Link { relation: Relation::Own, frame: Some(stack[depth]) },
            });
        }
        if !links.is_empty() {
            weights.total += row.amount.weight;
        }
        for link in links {
            *weights.links.entry(link).or_default() += row.amount.weight;
        }
    }
    weights
}
