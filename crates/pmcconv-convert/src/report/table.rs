//! A table, and how it is written as aligned text, CSV or JSON.

use super::cell::{Cell, without_formula};
use crate::advice::Advice;
use crate::sink::Sink;
use pmcconv_model::printable;
use serde::{Serialize, Serializer};
use std::io::{self, BufWriter, Write};

/// How many rows of a long ranking an aligned table shows by default.
pub(super) const SCREENFUL: usize = 40;

/// A longer text sticks out of its aligned column, and does not widen the column for every row.
const MAX_COLUMN_WIDTH: usize = 48;

/// How a table is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Style {
    /// In aligned columns, for reading.
    #[default]
    Aligned,
    /// As CSV with a heading line.
    Csv,
    /// As one line of JSON: an object with `title` and `rows`.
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
    /// `input` in JSON, and a last column `input` in CSV.
    pub input: Option<String>,
}

/// Rows of figures under named columns.
#[derive(Clone, Debug, Default)]
pub struct Table {
    title: String,
    pub(super) columns: Vec<String>,
    pub(super) rows: Vec<Vec<Cell>>,
    /// How many rows the aligned style shows by default, if not all.
    pub(super) default_top: Option<usize>,
    /// How many of the first columns name the row. The aligned style puts them last, since names can be long.
    name_column_count: usize,
}

impl Table {
    /// Makes an empty table whose columns keep their order in every style.
    pub(super) fn new(title: String, columns: &[&str]) -> Self {
        Self { title, columns: columns.iter().map(|&column| column.into()).collect(), ..Self::default() }
    }

    /// Makes an empty table whose first columns hold the names of its rows.
    pub(super) fn with_names(title: String, names: &[&str], figures: &[&str]) -> Self {
        Self { name_column_count: names.len(), ..Self::new(title, &[names, figures].concat()) }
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

    /// Writes the table with the given [`TableOptions::style`] and [`TableOptions::top`].
    pub fn write(&self, style: Style, top: Option<usize>, sink: Sink<'_>) -> io::Result<()> {
        self.write_with(&TableOptions { style, top, ..TableOptions::default() }, sink)
    }

    /// Writes the table.
    pub fn write_with(&self, options: &TableOptions, sink: Sink<'_>) -> io::Result<()> {
        let rows = self.top_rows(options);
        let mut sink = BufWriter::new(sink);
        match options.style {
            Style::Aligned => self.write_aligned(rows, options, &mut sink)?,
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

    fn write_aligned(
        &self,
        rows: &[Vec<Cell>],
        options: &TableOptions,
        sink: &mut impl Write,
    ) -> io::Result<()> {
        let figures = self.name_column_count..self.columns.len();
        let names = (0..self.name_column_count).rev();
        let columns: Vec<_> =
            figures.chain(names).map(|index| AlignedColumn::new(&self.columns[index], rows, index)).collect();

        if let Some(input) = &options.input {
            writeln!(sink, "==> {} <==", printable(input))?;
        }
        writeln!(sink, "{}", printable(&self.title))?;
        // The headings make one line more than there are rows.
        for line in 0..=rows.len() {
            let text: String = columns.iter().map(|column| column.padded(line)).collect();
            writeln!(sink, "{}", text.trim_end())?;
        }
        let left_out = self.rows.len() - rows.len();
        if left_out > 0 {
            writeln!(sink, "  and {left_out} more rows{}", options.advice.for_more_rows)?;
        }
        Ok(())
    }

    fn write_csv(&self, rows: &[Vec<Cell>], options: &TableOptions, sink: &mut impl Write) -> io::Result<()> {
        // Some spreadsheets also split at `;`. Calling that the comment character has it quoted.
        let mut csv = csv::WriterBuilder::new().comment(Some(b';')).from_writer(sink);
        let input = options.input.as_deref().map(Cell::text);
        let input_column = input.is_some().then_some("input");
        let columns = self.columns.iter().map(String::as_str).chain(input_column);
        csv.write_record(columns.map(without_formula)).map_err(io_error)?;
        for row in rows {
            csv.write_record(row.iter().chain(&input).map(Cell::csv_text)).map_err(io_error)?;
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

/// One column of the aligned style.
struct AlignedColumn {
    /// The heading, and then the text of each row.
    lines: Vec<String>,
    width: usize,
    /// Text is aligned to the left, and numbers to the right.
    has_text: bool,
}

impl AlignedColumn {
    fn new(name: &str, rows: &[Vec<Cell>], index: usize) -> Self {
        let mut lines = vec![name.replace("_percent", "%")];
        lines.extend(rows.iter().map(|row| row[index].aligned_text()));
        let longest = lines.iter().map(|text| text.chars().count()).max().unwrap_or(0);
        let has_text = rows.iter().any(|row| matches!(row[index], Cell::Text(_)));
        Self { lines, width: longest.min(MAX_COLUMN_WIDTH), has_text }
    }

    fn padded(&self, line: usize) -> String {
        let text = &self.lines[line];
        let width = self.width;
        if self.has_text { format!("  {text:<width$}") } else { format!("  {text:>width$}") }
    }
}

#[derive(Serialize)]
struct JsonTable<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    input: Option<&'a str>,
    title: &'a str,
    rows: Vec<JsonRow<'a>>,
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
        let options = TableOptions { style: Style::Aligned, top: Some(1), advice, input: None };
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
