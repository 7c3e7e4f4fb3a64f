//! The call tree as a table, with a row for each path of calls.
//!
//! In text, a callee stands one step right of its caller, and a bar leads down to the next callee of
//! the same caller:
//!
//! ```text
//! main
//!   work
//!   | hash
//!   read ...
//! ```

use super::cell::Cell;
use super::table::{SCREENFUL, Style, Table, TableOptions};
use super::title::{counted, describe_events};
use crate::limits;
use crate::units::percent;
use foldhash::HashMap;
use pmcconv_model::{
    Account, CallLabel, CallNode, CallTree, CallTreeOptions, Detail, Error, Profile, View, tally,
};
use std::cmp::Reverse;

/// By default, text has a screenful of rows, and beyond those every row with this share of the total.
const NOTABLE_PERCENT: f64 = 1.0;
/// Text is indented by less than this many columns, so that names have room at any depth.
const MAX_INDENT: usize = 16;
/// This follows the name of a function of which some callees have no row.
const OMISSION_MARK: &str = "...";

/// Lists the call tree of the view's first event, each function before its callees and the heaviest of
/// those first. The view's groups play no part.
///
/// The table is made for `options`, and should be written with the same. A limit on rows keeps the
/// heaviest, and the column `omitted` has the weight of a row's callees that were left out. Names are
/// indented only in the aligned style.
pub fn tree(profile: &Profile, view: &View, options: &TableOptions) -> Result<(Table, Account), Error> {
    let mut view = view.clone();
    view.events.truncate(1);
    view.group_by.clear();
    let stacks = tally(profile, &view, Detail::Label)?;
    let tree = CallTree::new(&stacks, CallTreeOptions::default());
    let row_count = row_count(&tree, options);
    limits::TREE_ROWS.check(row_count)?;
    let rows = heaviest_rows(tree.nodes(), row_count);

    let mut outline = (options.style == Style::Aligned).then(|| Outline::new(&rows));
    let title = describe_events(profile, &view, &stacks.account);
    let figures = ["total", "total_percent", "self", "self_percent", "depth", "omitted"];
    let mut table = Table::with_names(title, &["function"], &figures);
    table.layout.hide(&["depth", "omitted"]);
    table.layout.spare(&["self", "self_whole_percent", "total"]);
    table.weight_columns = &["total", "self"];

    let whole = tree.total().width;
    for row in &rows {
        let name = match tree.label(row.node) {
            CallLabel::Frame(frame) => &stacks.frames[frame.index()].label,
            CallLabel::Group(label) => label,
        };
        let total = row.node.value.width;
        table.rows.push(vec![
            match &mut outline {
                Some(outline) => Cell::text(outline.line(row, name)),
                None => Cell::text(name),
            },
            Cell::Count(total),
            Cell::Percent(percent(total, whole)),
            Cell::Count(row.own),
            Cell::Percent(percent(row.own, whole)),
            Cell::Count(row.node.depth.into()),
            Cell::Count(row.omitted),
        ]);
    }
    table.notes.extend(omission_note(&tree, &rows, options));
    if outline.is_some() {
        add_skipped_levels(&mut table, &rows);
    }
    Ok((table, stacks.into_account()))
}

/// Returns how many of the tree's nodes get a row.
fn row_count(tree: &CallTree, options: &TableOptions) -> usize {
    let nodes = tree.nodes();
    let is_notable = |node: &&CallNode| percent(node.value.width, tree.total().width) >= NOTABLE_PERCENT;
    let limit = match options.top {
        None if options.style == Style::Aligned => nodes.iter().filter(is_notable).count().max(SCREENFUL),
        None | Some(0) => nodes.len(),
        Some(top) => top,
    };
    limit.min(nodes.len())
}

/// Adds a column that says how many levels each row's indent skips, if any does.
fn add_skipped_levels(table: &mut Table, rows: &[TreeRow<'_>]) {
    if rows.iter().all(|row| row.skipped_levels() == 0) {
        return;
    }
    table.columns.push("levels".into());
    for (cells, row) in table.rows.iter_mut().zip(rows) {
        let skipped = row.skipped_levels();
        cells.push(Cell::text(if skipped == 0 { String::new() } else { format!("+{skipped}") }));
    }
    table.notes.push("A row with +N is N levels deeper than it is indented.".into());
}

/// Says how many nodes have no row, if any.
fn omission_note(tree: &CallTree, rows: &[TreeRow<'_>], options: &TableOptions) -> Option<String> {
    let left_out = tree.nodes().len() - rows.len();
    if left_out == 0 {
        return None;
    }
    let whole = tree.total().width;
    let share = percent(whole - rows.iter().map(|row| row.own).sum::<u64>(), whole);
    let count = counted(left_out, "more row");
    let mut note = format!("and {count}, with {share:.2}% as self{}", options.advice.for_more_rows);
    if options.style == Style::Aligned && rows.iter().any(|row| row.omitted > 0) {
        note += &format!("; `{OMISSION_MARK}` marks their callers");
    }
    Some(note)
}

/// A node of the tree that has a row.
struct TreeRow<'a> {
    node: &'a CallNode,
    /// The weight of the stacks that end here.
    own: u64,
    /// The weight of its callees that have no row.
    omitted: u64,
    /// Whether a later row has the same caller.
    has_next_sibling: bool,
}

impl TreeRow<'_> {
    /// At [`MAX_INDENT`] the indent starts again from the left. This is how many levels it then lacks.
    fn skipped_levels(&self) -> usize {
        self.node.depth as usize / MAX_INDENT * MAX_INDENT
    }
}

/// Returns rows for the `count` heaviest nodes, in the order of the table.
fn heaviest_rows(nodes: &[CallNode], count: usize) -> Vec<TreeRow<'_>> {
    let callers = callers(nodes);
    let mut own: Vec<_> = nodes.iter().map(|node| node.value.width).collect();
    for (node, caller) in nodes.iter().zip(&callers) {
        if let Some(caller) = *caller {
            own[caller] -= node.value.width;
        }
    }

    // A caller is at least as heavy as its callee and comes before it, so no row loses its caller.
    let mut ranked: Vec<_> = (0..nodes.len()).collect();
    ranked.sort_by_key(|&index| Reverse(nodes[index].value.width));
    let mut callees = HashMap::<Option<usize>, Vec<usize>>::default();
    for &index in &ranked[..count] {
        callees.entry(callers[index]).or_default().push(index);
    }
    let callees_of = |caller| callees.get(&caller).map_or(&[][..], Vec::as_slice);

    // The walk does not recurse, since stacks can be very deep.
    let mut rows = Vec::with_capacity(count);
    let mut unlisted_siblings = vec![callees_of(None)];
    while let Some(siblings) = unlisted_siblings.pop() {
        let Some((&index, later_siblings)) = siblings.split_first() else {
            continue;
        };
        let listed_callees = callees_of(Some(index));
        let listed_weight: u64 = listed_callees.iter().map(|&callee| nodes[callee].value.width).sum();
        rows.push(TreeRow {
            node: &nodes[index],
            own: own[index],
            omitted: nodes[index].value.width - own[index] - listed_weight,
            has_next_sibling: !later_siblings.is_empty(),
        });
        unlisted_siblings.extend([later_siblings, listed_callees]);
    }
    rows
}

/// Returns the index of each node's caller, which a root lacks.
fn callers(nodes: &[CallNode]) -> Vec<Option<usize>> {
    let mut callers = Vec::with_capacity(nodes.len());
    let mut path = Vec::new();
    for (index, node) in nodes.iter().enumerate() {
        path.truncate(node.depth as usize);
        callers.push(path.last().copied());
        path.push(index);
    }
    callers
}

/// Indents one row after another.
struct Outline {
    /// How many columns one level takes.
    step: usize,
    /// Whether a bar runs down at each level above the current row.
    bars: Vec<bool>,
}

impl Outline {
    fn new(rows: &[TreeRow<'_>]) -> Self {
        let deepest = rows.iter().map(|row| row.node.depth as usize).max().unwrap_or(0);
        let step = if 2 * deepest < MAX_INDENT { 2 } else { 1 };
        Self { step, bars: Vec::new() }
    }

    fn line(&mut self, row: &TreeRow<'_>, name: &str) -> String {
        self.bars.truncate(row.node.depth as usize);
        let mut line = String::new();
        for &has_bar in &self.bars[row.skipped_levels()..] {
            line += &format!("{:step$}", if has_bar { '|' } else { ' ' }, step = self.step);
        }
        self.bars.push(row.has_next_sibling);
        line += name;
        if row.omitted > 0 {
            line += &format!(" {OMISSION_MARK}");
        }
        line
    }
}
