//! The table of a comparison.

use super::change::{Change, RowChange, Verdict};
use super::changes::Changes;
use super::measure::Measure;
use super::side::Side;
use crate::report::cell::Cell;
use crate::report::table::{SCREENFUL, Table};

/// The largest figure for a unit of work is shown with this many digits, and the others in line with it.
const DIGITS_PER_WORK: f64 = 4.0;

pub(super) fn title(sides: &[Side; 2], measure: Measure) -> String {
    let [old, new] = sides;
    let samples = format!("{} → {}", old.description, new.description);
    let unit = &new.weight_unit;
    match measure {
        Measure::PerWork { old, new } => format!("{samples}; {unit} per unit of work ({old} → {new} a run)"),
        Measure::Counts if old.given > 1 || new.given > 1 => format!("{samples}; mean {unit} a run"),
        Measure::Counts | Measure::Shares => samples,
    }
}

impl Changes {
    /// Makes the table, whose rows are in the order of [`rows`](Self::rows).
    pub fn table(&self) -> Table {
        let mut table = self.blank_table.clone();
        table.columns.extend(self.figure_columns("self"));
        if self.has_totals {
            table.columns.extend(self.figure_columns("total"));
        }
        table.columns.extend(["change_low", "change_high", "verdict"].map(String::from));
        if self.has_totals {
            table
                .columns
                .extend(["total_change_low", "total_change_high", "total_verdict"].map(String::from));
        }
        table.columns.push("beyond_sampling_error".into());

        let notation = self.notation();
        table.rows = self.rows().iter().map(|row| notation.cells(row)).collect();
        let with_verdicts = self.rows().iter().filter(|row| row.own.has_verdict()).count();
        table.default_top = Some(with_verdicts.max(SCREENFUL / 2));
        table.notes.push(if self.has_enough_runs() { self.count_verdicts() } else { advice_to_repeat() });
        self.lay_out(&mut table);
        table
    }

    /// Arranges the text so that the change, its interval, the verdict and the name fit a terminal.
    fn lay_out(&self, table: &mut Table) {
        let layout = &mut table.layout;
        let [old_self, new_self, change_self] = self.figure_columns("self");
        let [old_total, new_total, change_total] = self.figure_columns("total");
        layout.rename(&old_self, "old");
        layout.rename(&new_self, "new");
        layout.rename(&change_self, "change");
        layout.rename(&change_total, "total");
        layout.rename("change_low", "low");
        layout.rename("change_high", "high");
        layout.rename("beyond_sampling_error", "beyond");
        layout.hide(&["total_change_low", "total_change_high"]);
        layout.spare(&[&old_total, &new_total]);
        if layout.names == ["file", "function"] {
            layout.spare(&["file"]);
        }
        if self.has_enough_runs() {
            layout.hide(&["beyond_sampling_error"]);
            layout.late = vec![old_total, new_total, change_total.clone(), "total_verdict".into()];
            layout.spare(&["total_verdict", &change_total]);
        } else {
            layout.hide(&["change_low", "change_high", "total_verdict"]);
            layout.spare(&[&change_total]);
        }
        // Counts can be so long that the verdict would otherwise be pushed out.
        if self.measure() != Measure::Shares {
            layout.spare(&[&old_self, &new_self]);
        }
    }

    fn count_verdicts(&self) -> String {
        let count = |verdict| self.rows().iter().filter(|row| row.own.verdict == verdict).count();
        match [Verdict::Grew, Verdict::Shrank, Verdict::Unclear].map(count) {
            [0, 0, _] if self.rows().iter().any(RowChange::has_verdict) => {
                "Only totals changed by more than the noise between runs.".into()
            }
            [0, 0, _] => "No change can be told from the noise between runs.".into(),
            [grew, shrank, unclear] => {
                format!(
                    "{grew} grew, {shrank} shrank, and {unclear} cannot be told from the noise between runs."
                )
            }
        }
    }

    fn figure_columns(&self, scope: &str) -> [String; 3] {
        let suffix = if self.measure() == Measure::Shares { "_percent" } else { "" };
        ["old", "new", "change"].map(|figure| format!("{figure}_{scope}{suffix}"))
    }

    fn notation(&self) -> Notation {
        match self.measure() {
            Measure::Shares => Notation::Percent,
            Measure::Counts if self.run_counts() == [1, 1] => Notation::Count,
            Measure::Counts => Notation::Decimal { decimals: 1 },
            Measure::PerWork { .. } => {
                let figures = self.rows().iter().flat_map(|row| [row.own.old, row.own.new]);
                let largest = figures.reduce(f64::max).filter(|&largest| largest > 0.0).unwrap_or(1.0);
                let whole_digits = largest.log10().floor() + 1.0;
                Notation::Decimal { decimals: (DIGITS_PER_WORK - whole_digits).max(0.0) as usize }
            }
        }
    }
}

fn advice_to_repeat() -> String {
    format!(
        "* marks a change beyond sampling error, which identical runs often show too. \
         For a verdict, repeat each run at least {} times.",
        Changes::ENOUGH_RUNS
    )
}

/// How the figures of a measure are written.
#[derive(Clone, Copy)]
enum Notation {
    Percent,
    Count,
    Decimal { decimals: usize },
}

impl Notation {
    fn cells(self, row: &RowChange) -> Vec<Cell> {
        let mut cells = row.names.clone();
        let changes = || std::iter::once(&row.own).chain(&row.total);
        for change in changes() {
            cells.extend([
                self.figure(change.old),
                self.figure(change.new),
                self.difference(change.difference()),
            ]);
        }
        for change in changes() {
            cells.extend(self.interval(change));
            cells.push(Cell::text(change.verdict.name()));
        }
        cells.push(Cell::Flag(row.own.is_beyond_sampling_error));
        cells
    }

    fn figure(self, value: f64) -> Cell {
        match self {
            Self::Count => Cell::Count(value as u64),
            Self::Percent | Self::Decimal { .. } => self.difference(value),
        }
    }

    fn difference(self, value: f64) -> Cell {
        match self {
            Self::Percent => Cell::Percent(value),
            Self::Count => Cell::Number { value, decimals: 0 },
            Self::Decimal { decimals } => Cell::Number { value, decimals },
        }
    }

    fn interval(self, change: &Change) -> [Cell; 2] {
        match &change.interval {
            Some(interval) => [*interval.start(), *interval.end()].map(|bound| self.difference(bound)),
            None => [Cell::Empty, Cell::Empty],
        }
    }
}
