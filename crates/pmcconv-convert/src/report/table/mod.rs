//! A table, and how it is written as aligned text, CSV or JSON.

mod aligned;
mod column;
mod fit;
mod layout;
mod short_name;
pub(super) mod whole;

use super::cell::{Cell, without_formula};
use crate::advice::Advice;
use crate::sink::Sink;
use layout::Layout;
use pmcconv_model::printable;
use serde::{Serialize, Serializer};
use std::io::{self, BufWriter, Write};

/// How many rows of a long ranking an aligned table shows by default.
pub(super) const SCREENFUL: usize = 40;

/// How a table is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Style {
    /// In aligned columns, for reading.
    #[default]
    Aligned,
    /// As CSV with a heading line.
    Csv,
    /// As one line of JSON: an object with `title`, `rows` and, if there are any, `notes`.
    Json,
}

/// The settings of [`Table::write_with`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TableOptions {
    /// The form of the output.
    pub style: Style,
    /// How many rows to write, where 0 means all. By default all are written, except that a long
    /// ranking in the aligned style stops after a screenful.
    pub top: Option<usize>,
    /// The caller's words for how to see the rows that were left out.
    pub advice: Advice,
    /// The name of the input that the table is about. It is a heading in the aligned style, the key
    /// `input` in JSON, and a column `input` in CSV.
    pub input: Option<String>,
    /// How many characters a line of the aligned style may have, as on a terminal. To fit, names are
    /// shortened and columns left out, and a note says so. By default everything is written whole.
    pub width: Option<usize>,
    /// The inputs on the old side of a comparison. Only JSON names them.
    pub old_inputs: Vec<String>,
    /// The inputs on its new side.
    pub new_inputs: Vec<String>,
}

/// Rows of figures under named columns.
#[derive(Clone, Debug, Default)]
pub struct Table {
    title: String,
    pub(super) columns: Vec<String>,
    pub(super) rows: Vec<Vec<Cell>>,
    /// How many rows the aligned style shows by default, if not all.
    pub(super) default_top: Option<usize>,
    /// Sentences that say how to read the rows, or what they assume.
    pub(super) notes: Vec<String>,
    pub(super) layout: Layout,
    /// The columns to which [`Table::add_whole_shares`] adds a share.
    pub(super) weight_columns: &'static [&'static str],
    /// Where CSV has the column `input`, if not last.
    input_place: Option<usize>,
}

impl Table {
    /// Makes an empty table whose columns keep their order in every style.
    pub(super) fn new(title: String, columns: &[&str]) -> Self {
        Self { title, columns: columns.iter().map(|&column| column.into()).collect(), ..Self::default() }
    }

    /// Makes an empty table whose first columns hold the names of its rows.
    pub(super) fn with_names(title: String, names: &[&'static str], figures: &[&str]) -> Self {
        let mut table = Self::new(title, &[names, figures].concat());
        table.layout.names = names.iter().rev().copied().collect();
        table
    }

    /// Adds a column after all others, even after CSV's `input`, so that scripts find those where they were.
    pub(super) fn append_column(&mut self, name: &str, cells: impl IntoIterator<Item = Cell>) {
        self.input_place.get_or_insert(self.columns.len());
        self.columns.push(name.into());
        for (row, cell) in self.rows.iter_mut().zip(cells) {
            row.push(cell);
        }
    }

    /// Returns the line that says what the table shows.
    pub fn title(&self) -> &str {
        &self.title
    }

    /// Returns the names of the columns, as CSV and JSON give them.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// Returns all rows. Each has one cell for each column.
    pub fn rows(&self) -> &[Vec<Cell>] {
        &self.rows
    }

    /// Returns the sentences that say how to read the rows, or what they assume.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Writes the table with the given [`TableOptions::style`] and [`TableOptions::top`].
    pub fn write(&self, style: Style, top: Option<usize>, sink: Sink<'_>) -> io::Result<()> {
        self.write_with(&TableOptions { style, top, ..TableOptions::default() }, sink)
    }

    /// Writes the table.
    pub fn write_with(&self, options: &TableOptions, sink: Sink<'_>) -> io::Result<()> {
        let rows = self.top_rows(options);
        let mut sink = BufWriter::new(sink);
        match options.style {
            Style::Aligned => aligned::write(self, options, &mut sink)?,
            Style::Csv => self.write_csv(rows, options, &mut sink)?,
            Style::Json => self.write_json(rows, options, &mut sink)?,
        }
        sink.flush()
    }

    fn top_rows(&self, options: &TableOptions) -> &[Vec<Cell>] {
        let default_top = if options.style == Style::Aligned { self.default_top } else { None };
        match options.top.or(default_top) {
            None | Some(0) => &self.rows,
            Some(top) => &self.rows[..top.min(self.rows.len())],
        }
    }

    fn write_csv(&self, rows: &[Vec<Cell>], options: &TableOptions, sink: &mut impl Write) -> io::Result<()> {
        // Some spreadsheets also split at `;`. Calling that the comment character has it quoted.
        let mut csv = csv::WriterBuilder::new().comment(Some(b';')).from_writer(sink);
        let mut write_line = |mut fields: Vec<String>, input: &str| {
            if options.input.is_some() {
                fields.insert(self.input_place.unwrap_or(fields.len()), input.into());
            }
            csv.write_record(fields).map_err(io_error)
        };
        write_line(self.columns.iter().map(|column| without_formula(column)).collect(), "input")?;
        let input = Cell::text(options.input.as_deref().unwrap_or_default()).csv_text();
        for row in rows {
            write_line(row.iter().map(Cell::csv_text).collect(), &input)?;
        }
        csv.flush()
    }

    fn write_json(
        &self,
        rows: &[Vec<Cell>],
        options: &TableOptions,
        sink: &mut impl Write,
    ) -> io::Result<()> {
        let table = JsonTable {
            input: options.input.as_deref(),
            title: &printable(&self.title),
            rows: self.as_objects(rows),
            notes: &self.notes,
            old_inputs: &options.old_inputs,
            new_inputs: &options.new_inputs,
        };
        serde_json::to_writer(&mut *sink, &table)?;
        writeln!(sink)
    }

    /// Returns all rows, ready to be serialized as objects.
    pub(super) fn json_rows(&self) -> Vec<JsonRow<'_>> {
        self.as_objects(&self.rows)
    }

    fn as_objects<'a>(&'a self, rows: &'a [Vec<Cell>]) -> Vec<JsonRow<'a>> {
        rows.iter().map(|cells| JsonRow { columns: &self.columns, cells }).collect()
    }
}

/// Keeps the kind of a write error, which the `csv` crate's own conversion loses. A caller needs
/// it to tell a closed pipe from a full disk.
fn io_error(error: csv::Error) -> io::Error {
    match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => error.into(),
    }
}

#[derive(Serialize)]
struct JsonTable<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    input: Option<&'a str>,
    title: &'a str,
    rows: Vec<JsonRow<'a>>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    notes: &'a [String],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    old_inputs: &'a [String],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    new_inputs: &'a [String],
}

/// A row that is serialized as an object, with the names of the columns as its keys.
pub(super) struct JsonRow<'a> {
    columns: &'a [String],
    cells: &'a [Cell],
}

impl Serialize for JsonRow<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.columns.iter().zip(self.cells))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table_of(names: &[&str]) -> Table {
        let mut table = Table::with_names("title".into(), &["name"], &["change"]);
        for name in names {
            table.rows.push(vec![Cell::text(name), Cell::Number { value: -1.5, decimals: 2 }]);
        }
        table
    }

    fn written(table: &Table, options: &TableOptions) -> String {
        let mut text = Vec::new();
        table.write_with(options, &mut text).unwrap();
        String::from_utf8(text).unwrap()
    }

    #[test]
    fn a_name_stays_one_field_of_text_in_a_spreadsheet() {
        let table = table_of(&["a,b", "a;=b", "a\"b", " =1+1"]);
        let csv = written(&table, &TableOptions { style: Style::Csv, ..TableOptions::default() });
        let lines: Vec<_> = csv.lines().collect();
        assert_eq!(
            lines,
            ["name,change", r#""a,b",-1.5"#, r#""a;=b",-1.5"#, r#""a""b",-1.5"#, "' =1+1,-1.5"]
        );
    }

    #[test]
    fn the_advice_follows_the_number_of_rows_left_out() {
        let advice = Advice { for_more_rows: " (ask for more)", ..Advice::default() };
        let options = TableOptions { top: Some(1), advice, ..TableOptions::default() };
        assert_eq!(
            written(&table_of(&["a", "b", "c"]), &options),
            "title\n  change  name\n   -1.50  a\n  and 2 more rows (ask for more)\n"
        );
    }

    #[test]
    fn a_write_error_keeps_its_kind_in_every_style() {
        let longer_than_any_buffer = "x".repeat(100_000);
        let table = table_of(&[&longer_than_any_buffer]);
        for style in [Style::Aligned, Style::Csv, Style::Json] {
            let mut full_sink: &mut [u8] = &mut [];
            assert_eq!(
                table.write(style, None, &mut full_sink).unwrap_err().kind(),
                io::ErrorKind::WriteZero
            );
        }
    }
}
