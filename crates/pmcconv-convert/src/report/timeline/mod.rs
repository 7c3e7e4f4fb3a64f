//! The table of samples over time.
//!
//! It has a column for each CPU. Where that is too wide to read, it is written with a shorter bar, or else
//! with all CPUs in one strip.

mod counts;
mod steps;
mod strip;

use super::cell::Cell;
use super::table::Table;
use super::title::describe_events;
use crate::limits;
use counts::{Counts, Row};
use pmcconv_model::{Account, Error, Profile, View};
use std::num::NonZeroU64;
use steps::Steps;
use strip::Strip;

/// The columns before those of the CPUs.
const FIRST_COLUMNS: [&str; 4] = ["from", "to", "samples", "busy"];
/// The column after those of the CPUs, which holds a bar.
const BAR_COLUMN: &str = "load";
const FUNCTION_COLUMN: &str = "function";

/// The bar of the busiest step has this many characters.
const LONG_BAR: u64 = 30;
const SHORT_BAR: u64 = 10;

/// With more CPUs than this, the aligned style has the strip even if it is given no width to fit.
const MAX_CPU_COLUMNS: usize = 16;
/// A strip of up to this many characters leaves room for the end of each step and for a bar.
const NARROW_STRIP: usize = 16;

/// Counts the samples in each `step` nanoseconds: all of them, those that are not idle, and those
/// for each CPU. It also names the function in which the most of those that are not idle were taken.
/// By default the step is a round one that gives a screenful.
pub fn timeline(profile: &Profile, view: &View, step: Option<NonZeroU64>) -> Result<(Table, Account), Error> {
    if !profile.holds.times {
        return Err(Error::Unavailable(format!("this {} input holds no times", profile.format)));
    }
    let mut view = view.clone();
    view.events.truncate(1);
    let steps = Steps::covering(profile, &view, step);
    limits::TIMELINE_CELLS.check(steps.count.saturating_mul(FIRST_COLUMNS.len() + 1))?;
    let (counts, account) = Counts::of(profile, &view, &steps)?;

    let timeline = Timeline {
        events: describe_events(profile, &view, &account),
        peak: counts.rows.iter().map(|row| row.busy).max().unwrap_or(0).max(1),
        strip: Strip::new(profile, &view, &counts),
        steps,
        counts,
    };
    Ok((timeline.table(), account))
}

struct Timeline {
    /// The title's words for the samples that were kept.
    events: String,
    /// The most busy samples that a row has.
    peak: u64,
    steps: Steps,
    counts: Counts,
    strip: Strip,
}

impl Timeline {
    /// Returns the whole table, with its narrower forms.
    fn table(&self) -> Table {
        let mut table = self.with_cpu_columns(LONG_BAR);
        let narrow_form = if self.counts.cpus.len() > MAX_CPU_COLUMNS {
            table.layout.prefers_narrow_form = true;
            self.with_strip()
        } else {
            let mut with_short_bar = self.with_cpu_columns(SHORT_BAR);
            if !self.counts.cpus.is_empty() {
                with_short_bar.layout.narrow_form = Some(Box::new(self.with_strip()));
            }
            with_short_bar
        };
        table.layout.narrow_form = Some(Box::new(narrow_form));
        table
    }

    fn with_cpu_columns(&self, longest_bar: u64) -> Table {
        let title = format!("{}; the CPUs' columns leave out idle samples", self.events);
        let mut table = Table::new(title, &FIRST_COLUMNS);
        table.columns.extend(self.counts.cpus.iter().map(|cpu| format!("cpu{}", cpu.0)));
        table.columns.push(BAR_COLUMN.into());
        for (index, row) in self.counts.rows.iter().enumerate() {
            let mut cells = vec![self.steps.start_cell(index), self.steps.start_cell(index + 1)];
            cells.extend([Cell::Count(row.samples), Cell::Count(row.busy)]);
            cells.extend(row.busy_by_cpu.iter().copied().map(Cell::Count));
            cells.push(self.bar(row, longest_bar));
            table.rows.push(cells);
        }
        self.append_functions(&mut table);
        table
    }

    fn with_strip(&self) -> Table {
        let Self { steps, strip, counts, .. } = self;
        let rows = || counts.rows.iter();
        let has_room = strip.width() <= NARROW_STRIP;
        let mut table = Table::new(self.events.clone(), &[]);
        table.rows = vec![Vec::new(); steps.count];
        table.append_column("from", (0..steps.count).map(|index| steps.start_cell(index)));
        if has_room {
            table.append_column("to", (1..=steps.count).map(|index| steps.start_cell(index)));
        }
        table.append_column("busy", rows().map(|row| Cell::Count(row.busy)));
        let strips = rows().enumerate().map(|(index, row)| Cell::Text(strip.text(row, steps.start(index))));
        table.append_column(&strip.heading(), strips);
        if strip.has_shared_characters() {
            let busiest = |row| strip.busiest(row).map_or(Cell::Empty, |cpu| Cell::Count(cpu.0.into()));
            table.append_column("top", rows().map(busiest));
        }
        if has_room {
            table.append_column(BAR_COLUMN, rows().map(|row| self.bar(row, SHORT_BAR)));
        }
        self.append_functions(&mut table);
        table.notes = strip.legend();
        table
    }

    fn bar(&self, row: &Row, longest: u64) -> Cell {
        Cell::Text("#".repeat((row.busy * longest).div_ceil(self.peak) as usize))
    }

    fn append_functions(&self, table: &mut Table) {
        let function = |row: &Row| row.top_function.as_ref().map_or(Cell::Empty, Cell::text);
        table.append_column(FUNCTION_COLUMN, self.counts.rows.iter().map(function));
        table.layout.names = vec![FUNCTION_COLUMN];
    }
}
