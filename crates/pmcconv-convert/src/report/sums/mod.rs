//! Self and total amounts by function, line, file, address or group, from which several tables are made.

mod adder;
mod names;
mod places;

use super::by::By;
use super::cell::Cell;
use super::table::Table;
use crate::limits;
use crate::quick_view::without_debug_info;
use adder::Adder;
use names::{CodeParts, NameColumns, Remark};
use pmcconv_model::{Account, Amount, Cpu, Detail, Error, Profile, Stacks, View, tally};
use std::cmp::Reverse;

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

/// One function, line, file or group, or one combination of them.
pub(super) struct SumRow {
    /// There is one cell for each of [`Sums::name_columns`].
    pub names: Vec<Cell>,
    /// There is one sum for each of the view's events.
    pub by_event: Vec<Sum>,
    /// The row's CPU, if the rows are by CPU.
    pub cpu: Option<Cpu>,
}

impl SumRow {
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
    /// Makes a row for each combination of `by` that has samples. An empty list means functions.
    pub fn by_all(profile: &Profile, view: &View, by: &[By]) -> Result<Self, Error> {
        let columns = NameColumns::new(by)?;
        let mut view = if columns.has_code() { view.clone() } else { without_debug_info(profile, view) };
        view.group_by = columns.keys.iter().filter_map(|by| by.group_by()).collect();
        let detail = columns.keys.iter().map(|by| by.detail()).fold(Detail::Function, Detail::max);
        let stacks = tally(profile, &view, detail)?;
        let sums = Self::of_stacks(profile, &view, &stacks, &columns);
        // Freeing the stacks takes a while, and the caller need not wait for it.
        rayon::spawn(|| drop(stacks));
        sums
    }

    /// Makes a row for each function, from a tally of `view` at [`Detail::Function`]. Its groups are added together.
    pub fn by_function(profile: &Profile, view: &View, stacks: &Stacks) -> Result<Self, Error> {
        Self::of_stacks(profile, view, stacks, &NameColumns::new(&[By::Function])?)
    }

    fn of_stacks(
        profile: &Profile,
        view: &View,
        stacks: &Stacks,
        columns: &NameColumns,
    ) -> Result<Self, Error> {
        let has_groups = columns.keys.iter().any(|by| by.group_by().is_some());
        let max_rows = stacks.frames.len().max(if has_groups { stacks.groups.len() } else { 0 });
        limits::REPORT_CELLS.check(max_rows.saturating_mul(view.events.len()))?;

        let paths: Vec<_> = profile.images.iter().map(|image| image.path_text()).collect();
        let is_by_address = columns.keys.contains(&By::Address);
        let places =
            if is_by_address { places::of_frames(profile, view, &stacks.frames)? } else { Vec::new() };
        let code = CodeParts::new(stacks, &paths, &places, &columns.keys);
        let mut adder = Adder::new(&view.events, stacks, &code);
        let mut rows = Vec::new();
        for stack_rows in stacks.rows.chunk_by(|a, b| !has_groups || a.group == b.group) {
            let group = &stacks.groups[stack_rows[0].group.index()];
            for (part, by_event) in adder.add_up(stack_rows) {
                let names = columns.cells(profile, group, &code.parts[part]);
                rows.push(SumRow { names, by_event, cpu: group.cpu });
            }
            limits::REPORT_CELLS.check(rows.len().saturating_mul(view.events.len()))?;
        }
        rows.retain(SumRow::has_samples);
        rows.sort_by_cached_key(|row| Reverse(row.rank()));
        let note = if is_by_address { places::note_on_missing_files(profile, &stacks.frames) } else { None };
        let mut account = stacks.account.clone();
        account.diagnostics.extend(note);
        Ok(Self {
            name_columns: columns.headings(),
            scopes: if columns.has_code() { &[Scope::Own, Scope::Total] } else { &[Scope::Own] },
            rows,
            account,
        })
    }

    /// Returns the cells of the name column that has this heading, if there is one.
    fn column(&self, heading: &str) -> Option<impl Iterator<Item = &Cell>> {
        let index = self.name_columns.iter().position(|&name| name == heading)?;
        Some(self.rows.iter().map(move |row| &row.names[index]))
    }

    /// Ranks the rows by their totals. Those with equal totals keep their order.
    pub fn sort_by_total(&mut self) {
        let totals = |row: &SumRow| Vec::from_iter(row.by_event.iter().map(|sum| sum.total.weight));
        self.rows.sort_by_cached_key(|row| Reverse(totals(row)));
    }
}

impl Table {
    /// Makes an empty table that has the name columns of `sums`.
    pub(super) fn for_sums(title: String, sums: &Sums) -> Self {
        let mut table = Self::with_names(title, &sums.name_columns, &[]);
        table.layout.names = sums.name_columns.clone();
        if table.layout.names.contains(&By::Address.name()) {
            table.arrange_address_columns(sums);
        } else {
            // The longest names come last, where they push nothing aside.
            table.put_names_last(&[By::File, By::Function, By::Line].map(By::name));
        }
        table
    }

    fn put_names_last(&mut self, last: &[&str]) {
        self.layout.names.sort_by_key(|name| last.iter().position(|other| other == name));
    }

    fn arrange_address_columns(&mut self, sums: &Sums) {
        // Names are shortened to fit, which would make an address useless.
        self.layout.names.retain(|&name| name != By::Address.name());
        let symbol = Remark::Symbol.heading();
        let offset = Remark::Offset.heading();
        self.put_names_last(&[By::File.name(), By::Line.name(), symbol, offset, By::Function.name()]);

        // Columns that would tell a reader nothing are left to CSV and JSON.
        let cells = |heading| sums.column(heading).into_iter().flatten();
        let mut pairs = cells(symbol).zip(cells(By::Function.name()));
        if pairs.all(|(symbol, function)| symbol == function || *symbol == Cell::Empty) {
            self.layout.hide(&[symbol]);
        }
        if cells(By::Line.name()).all(|line| *line == Cell::Empty) {
            self.layout.hide(&[By::Line.name()]);
        }
    }
}
