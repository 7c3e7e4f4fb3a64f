//! One column of the aligned style.

use super::short_name::shorten;
use crate::report::cell::Cell;
use pmcconv_model::printable;
use textwrap::core::display_width;

/// This stands before every column.
pub(super) const GAP: &str = "  ";

/// What a column holds, which decides how far it may be narrowed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// A number or a word about the row, such as a verdict.
    Figure,
    /// A name beside the main one, such as a function's file.
    Name,
    MainName,
}

/// Returns the heading for a column's name.
pub(super) fn heading(name: &str) -> String {
    printable(name).replace("_percent", "%")
}

pub(super) struct Column<'a> {
    /// The column's name in CSV and JSON.
    pub key: &'a str,
    pub role: Role,
    pub heading: String,
    texts: Vec<String>,
    /// Text is aligned to the left, and numbers to the right.
    has_text: bool,
    longest_text: usize,
    /// The width that the column is written in.
    pub width: usize,
}

impl<'a> Column<'a> {
    pub fn new<'c>(key: &'a str, role: Role, cells: impl Iterator<Item = &'c Cell> + Clone) -> Self {
        let texts: Vec<_> = cells.clone().map(Cell::aligned_text).collect();
        let mut column = Self {
            key,
            role,
            heading: heading(key),
            has_text: cells.into_iter().any(|cell| matches!(cell, Cell::Text(_))),
            longest_text: texts.iter().map(|text| display_width(text)).max().unwrap_or(0),
            texts,
            width: 0,
        };
        column.width = column.full_width();
        column
    }

    /// Returns the width in which nothing is shortened.
    pub fn full_width(&self) -> usize {
        self.longest_text.max(display_width(&self.heading))
    }

    /// Returns the column's width if its text gets no more than `limit`. Numbers and headings stay whole.
    pub fn width_within(&self, limit: usize) -> usize {
        if self.has_text {
            self.longest_text.min(limit).max(display_width(&self.heading))
        } else {
            self.full_width()
        }
    }

    pub fn is_too_narrow(&self) -> bool {
        self.width < self.longest_text
    }

    pub fn shorten_texts(&mut self) {
        for text in &mut self.texts {
            *text = shorten(text, self.width);
        }
    }

    pub fn padded_heading(&self) -> String {
        self.pad(&self.heading)
    }

    pub fn padded_text(&self, row: usize) -> String {
        self.pad(&self.texts[row])
    }

    fn pad(&self, text: &str) -> String {
        let padding = " ".repeat(self.width.saturating_sub(display_width(text)));
        if self.has_text { format!("{GAP}{text}{padding}") } else { format!("{GAP}{padding}{text}") }
    }
}
