//! Fitting a table's columns into a width.
//!
//! A table that is too wide first gets its short headings, and then loses its spare columns until the
//! names have comfortable room. Other figures go only if the names would otherwise be unreadable.

use super::column::{Column, GAP, Role, heading};
use super::layout::Layout;

/// Text among the figures, such as a bar or a verdict, is never shortened to less than this.
const FIGURE_TEXT_WIDTH: usize = 30;

/// How many characters the names are given before any room that is left is shared out.
#[derive(Clone, Copy)]
struct Room {
    main_name: usize,
    other_name: usize,
}

impl Room {
    const COMFORTABLE: Self = Self { main_name: 28, other_name: 12 };
    const READABLE: Self = Self { main_name: 20, other_name: 8 };
    const LEAST: Self = Self { main_name: 8, other_name: 4 };

    fn width_of(self, column: &Column<'_>) -> usize {
        column.width_within(match column.role {
            Role::Figure => FIGURE_TEXT_WIDTH,
            Role::Name => self.other_name,
            Role::MainName => self.main_name,
        })
    }

    fn line_width(self, columns: &[Column<'_>]) -> usize {
        columns.iter().map(|column| GAP.len() + self.width_of(column)).sum()
    }
}

/// What a table gave up to fit.
#[derive(Default)]
pub(super) struct Losses {
    pub has_short_headings: bool,
    pub has_short_names: bool,
    /// The headings of the columns that were left out.
    pub columns: Vec<String>,
    /// Whether any of those was not a spare one.
    pub has_lost_figures: bool,
}

/// Narrows and removes columns until a line has at most `width` characters, or only one figure is left.
pub(super) fn fit(columns: &mut Vec<Column<'_>>, layout: &Layout, width: usize) -> Losses {
    let mut losses = Losses::default();
    if line_width(columns) <= width {
        return losses;
    }
    for column in columns.iter_mut() {
        if let Some(short) = layout.short_headings.get(column.key) {
            column.heading = heading(short);
            losses.has_short_headings = true;
        }
    }
    for spare in &layout.spare {
        if Room::COMFORTABLE.line_width(columns) > width {
            let removed = columns.extract_if(.., |column| column.key == spare);
            losses.columns.extend(removed.map(|column| column.heading));
        }
    }
    let spare_count = losses.columns.len();
    while Room::READABLE.line_width(columns) > width
        && let Some(last_figure @ 1..) = columns.iter().rposition(|column| column.role == Role::Figure)
    {
        losses.columns.insert(spare_count, columns.remove(last_figure).heading);
        losses.has_lost_figures = true;
    }

    share_out(columns, width);
    for column in columns.iter_mut().filter(|column| column.is_too_narrow()) {
        column.shorten_texts();
        losses.has_short_names = true;
    }
    losses
}

/// Gives the names the best room that fits, and then what is left, a character to each in turn.
fn share_out(columns: &mut [Column<'_>], width: usize) {
    let mut rooms = [Room::COMFORTABLE, Room::READABLE].into_iter();
    let room = rooms.find(|room| room.line_width(columns) <= width).unwrap_or(Room::LEAST);
    for column in columns.iter_mut() {
        column.width = room.width_of(column);
    }
    let mut left = width.saturating_sub(line_width(columns));
    while left > 0 && columns.iter().any(Column::is_too_narrow) {
        for column in columns.iter_mut().rev().filter(|column| column.is_too_narrow()).take(left) {
            column.width += 1;
            left -= 1;
        }
    }
}

fn line_width(columns: &[Column<'_>]) -> usize {
    columns.iter().map(|column| GAP.len() + column.width).sum()
}
