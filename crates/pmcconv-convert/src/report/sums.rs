//! Self and total amounts by function, line, file or group, from which several tables are made.

use super::by::{By, UNKNOWN, line_name};
use super::cell::Cell;
use crate::limits;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use pmcconv_model::{
    Account, Amount, Error, EventId, Frame, GroupBy, Profile, SourceLine, Stacks, View, base_name,
    folded_name, tally,
};
use std::borrow::Cow;
use std::cmp::Reverse;

/// A function's row names at most this many of the files that have a function of that name.
const MAX_FILES_NAMED: usize = 2;

/// Which samples count towards a row.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scope {
    /// Those whose innermost frame belongs to the row. Tables call this `self`.
    Own,
    /// Those with any frame that belongs to the row, each counted once.
    Total,
}

impl Scope {
    pub fn name(self) -> &'static str {
        match self {
            Self::Own => "self",
            Self::Total => "total",
        }
    }
}

/// One event's samples in one row.
#[derive(Clone, Copy, Default)]
pub(super) struct Sum {
    own: Amount,
    total: Amount,
}

impl Sum {
    pub fn amount(&self, scope: Scope) -> Amount {
        match scope {
            Scope::Own => self.own,
            Scope::Total => self.total,
        }
    }
}

/// One function, line, file or group.
pub(super) struct SumRow {
    /// There is one cell for each of [`Sums::name_columns`].
    pub names: Vec<Cell>,
    /// There is one sum for each of the view's events.
    pub by_event: Vec<Sum>,
}

impl SumRow {
    fn new(names: Vec<Cell>, view: &View) -> Self {
        Self { names, by_event: vec![Sum::default(); view.events.len()] }
    }

    fn has_samples(&self) -> bool {
        self.by_event.iter().any(|sum| sum.own.samples > 0 || sum.total.samples > 0)
    }

    /// Rows are ranked by the first event's self weight, then by its total, then by the next event's.
    fn rank(&self) -> Vec<u64> {
        self.by_event.iter().flat_map(|sum| [sum.own.weight, sum.total.weight]).collect()
    }
}

/// The rows that have samples, the heaviest first.
pub(super) struct Sums {
    pub name_columns: Vec<&'static str>,
    /// The scopes that are worth showing. A group calls nothing, so it has no total of its own.
    pub scopes: &'static [Scope],
    pub rows: Vec<SumRow>,
    pub account: Account,
}

impl Sums {
    pub fn new(profile: &Profile, view: &View, by: By) -> Result<Self, Error> {
        if matches!(by, By::Area | By::Source) {
            return Err(Error::Unavailable(format!("only a memory report can be by {}", by.name())));
        }
        let group_by = by.group_by();
        let mut view = view.clone();
        view.group_by = Vec::from_iter(group_by);
        let stacks = tally(profile, &view, by.detail())?;
        let max_rows = stacks.frames.len().max(stacks.groups.len());
        limits::REPORT_CELLS.check(max_rows.saturating_mul(view.events.len()))?;

        let mut rows = match group_by {
            Some(group_by) => sum_groups(profile, &view, &stacks, group_by),
            None => sum_frames(profile, &view, &stacks, by),
        };
        rows.retain(SumRow::has_samples);
        rows.sort_by_cached_key(|row| Reverse(row.rank()));
        Ok(Self {
            name_columns: name_columns(by),
            scopes: if group_by.is_some() { &[Scope::Own] } else { &[Scope::Own, Scope::Total] },
            rows,
            account: stacks.into_account(),
        })
    }
}

fn name_columns(by: By) -> Vec<&'static str> {
    match by {
        By::Function => vec![by.name(), By::File.name()],
        By::Line => vec![by.name(), By::Function.name()],
        _ => vec![by.name()],
    }
}

/// Returns an event's index in [`SumRow::by_event`].
fn event_index(view: &View, event: EventId) -> usize {
    view.events.iter().position(|&wanted| wanted == event).unwrap_or(0)
}

fn sum_groups(profile: &Profile, view: &View, stacks: &Stacks, group_by: GroupBy) -> Vec<SumRow> {
    let mut rows = Vec::new();
    for group in &stacks.groups {
        // Under the heading `cpu`, the bare number says as much as the label `cpu 3`.
        let name = match group_by.number(profile, group.thread, group.cpu).map(u64::try_from) {
            Some(Ok(number)) => Cell::Count(number),
            _ => Cell::text(&group.labels[0]),
        };
        rows.push(SumRow::new(vec![name], view));
    }
    for stack_row in &stacks.rows {
        let event = event_index(view, stack_row.event);
        rows[stack_row.group.index()].by_event[event].own += stack_row.amount;
    }
    rows
}

fn sum_frames(profile: &Profile, view: &View, stacks: &Stacks, by: By) -> Vec<SumRow> {
    let paths: Vec<_> = profile.images.iter().map(|image| image.path_text()).collect();
    let mut keys = IndexMap::<RowKey<'_>, RowNames<'_>, RandomState>::default();
    let mut row_of_frame = Vec::with_capacity(stacks.frames.len());
    for frame in &stacks.frames {
        let path = frame.image.map(|image| paths[image.index()].as_str()).filter(|path| !path.is_empty());
        let entry = keys.entry(RowKey::new(frame, path, by));
        row_of_frame.push(entry.index());
        let files = &mut entry.or_insert_with(|| RowNames { label: &frame.label, files: Vec::new() }).files;
        if let Some(file) = path.map(base_name)
            && files.len() <= MAX_FILES_NAMED
            && !files.contains(&file)
        {
            files.push(file);
        }
    }
    let mut rows: Vec<_> =
        keys.into_iter().map(|(key, names)| SumRow::new(key.cells(&names), view)).collect();

    // Remembering the last stack that each row was in keeps recursion from counting twice.
    let mut last_stack = vec![usize::MAX; rows.len()];
    for (stack_index, stack_row) in stacks.rows.iter().enumerate() {
        let event = event_index(view, stack_row.event);
        let stack = stacks.stack(stack_row);
        for frame in stack {
            let row = row_of_frame[frame.index()];
            if last_stack[row] != stack_index {
                last_stack[row] = stack_index;
                rows[row].by_event[event].total += stack_row.amount;
            }
        }
        if let Some(leaf) = stack.last() {
            rows[row_of_frame[leaf.index()]].by_event[event].own += stack_row.amount;
        }
    }
    rows
}

/// What a row shows of its frames.
struct RowNames<'a> {
    /// The label of the first.
    label: &'a str,
    /// Some of the files that they are in.
    files: Vec<&'a str>,
}

/// What the frames of one row have in common. Functions of one name share a row, as in a flame graph.
/// A label is spelt as in a folded stack, so that a function is the same in every input.
#[derive(PartialEq, Eq, Hash)]
enum RowKey<'a> {
    Function { label: Cow<'a, str> },
    Line { label: Cow<'a, str>, line: Option<&'a SourceLine> },
    File { path: Option<&'a str> },
}

impl<'a> RowKey<'a> {
    fn new(frame: &'a Frame, path: Option<&'a str>, by: By) -> Self {
        match by {
            By::File => Self::File { path },
            By::Line => Self::Line { label: folded_name(&frame.label), line: frame.line.as_ref() },
            _ => Self::Function { label: folded_name(&frame.label) },
        }
    }

    /// Returns the cells under [`name_columns`].
    fn cells(&self, names: &RowNames<'_>) -> Vec<Cell> {
        match *self {
            Self::Function { .. } => vec![Cell::text(names.label), files_cell(&names.files)],
            Self::Line { line, .. } => {
                vec![line.map(line_name).map_or(Cell::Empty, Cell::text), Cell::text(names.label)]
            }
            Self::File { path } => vec![Cell::text(path.unwrap_or(UNKNOWN))],
        }
    }
}

fn files_cell(files: &[&str]) -> Cell {
    if files.is_empty() {
        Cell::Empty
    } else if files.len() <= MAX_FILES_NAMED {
        Cell::text(files.join(" "))
    } else {
        Cell::text(format!("{} ...", files[..MAX_FILES_NAMED].join(" ")))
    }
}
