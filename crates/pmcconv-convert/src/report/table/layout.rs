//! How a table wants its columns arranged in the aligned style.

use super::Table;
use std::collections::BTreeMap;

/// What the aligned style does with a table's columns. CSV and JSON always have all, in their own order.
#[derive(Clone, Debug, Default)]
pub(crate) struct Layout {
    /// The columns that name a row. They come after the figures, since names can be long. The last is
    /// the main name, which gets the most room.
    pub names: Vec<&'static str>,
    /// The figures that come after the others, in this order.
    pub late: Vec<String>,
    /// The columns that a table can do without if it is too wide, in the order in which they go.
    pub spare: Vec<String>,
    /// The same rows in fewer columns. They are written instead if the figures are too wide.
    pub narrow_form: Option<Box<Table>>,
    /// Whether the narrow form is written even without a width to fit.
    pub prefers_narrow_form: bool,
    /// This explains the short headings, wherever they are used.
    pub legend: Option<String>,
    pub(super) short_headings: BTreeMap<String, String>,
    pub(super) hidden: Vec<String>,
}

impl Layout {
    /// Gives a column a shorter heading, for when the table is too wide.
    pub fn rename(&mut self, column: &str, heading: &str) {
        self.short_headings.insert(column.into(), heading.into());
    }

    /// Adds to the [spare](Self::spare) columns.
    pub fn spare(&mut self, columns: &[&str]) {
        self.spare.extend(columns.iter().map(|&column| column.into()));
    }

    /// Leaves these columns to CSV and JSON.
    pub fn hide(&mut self, columns: &[&str]) {
        self.hidden.extend(columns.iter().map(|&column| column.into()));
    }
}
