//! A table, and its three forms.

use crate::formats::export::Sink;
use pmcconv_model::printable;
use serde_json::{Map, Value, json};
use std::io::{self, BufWriter, Write};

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

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Cell {
    Text(String),
    Count(u64),
    Percent(f64),
    /// With its digits after the point.
    Number(f64, usize),
    Flag(bool),
    Empty,
}

impl Cell {
    pub fn text(text: impl AsRef<str>) -> Self {
        Self::Text(printable(text.as_ref()).into_owned())
    }

    fn shown(&self, style: Style) -> String {
        match (self, style) {
            (Self::Text(text), Style::Csv) => csv_field(text),
            (Self::Text(text), _) => text.clone(),
            (Self::Count(count), _) => count.to_string(),
            (Self::Percent(share), Style::Aligned) => format!("{share:.2}%"),
            (Self::Percent(share), _) => format!("{share:.4}"),
            (&Self::Number(number, digits), Style::Aligned) => format!("{number:.digits$}"),
            (Self::Number(number, _), _) => number.to_string(),
            (Self::Flag(set), Style::Aligned) => (if *set { "*" } else { "" }).into(),
            (Self::Flag(set), _) => set.to_string(),
            (Self::Empty, Style::Aligned) => "-".into(),
            (Self::Empty, _) => String::new(),
        }
    }

    fn json(&self) -> Value {
        match *self {
            Self::Text(ref text) => json!(text),
            Self::Count(count) => json!(count),
            Self::Percent(number) | Self::Number(number, _) => json!(number),
            Self::Flag(set) => json!(set),
            Self::Empty => Value::Null,
        }
    }
}

/// A leading apostrophe keeps a spreadsheet from taking text for a formula.
fn csv_field(text: &str) -> String {
    let text =
        if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text.into() };
    if text.contains([',', '"', ';']) { format!("\"{}\"", text.replace('"', "\"\"")) } else { text }
}

/// Rows of figures under named columns.
#[derive(Clone, Debug, Default)]
pub struct Table {
    pub(crate) title: String,
    pub(crate) columns: Vec<String>,
    pub(crate) rows: Vec<Vec<Cell>>,
    /// How many rows the aligned form shows unless told, if not all.
    pub(crate) default_top: Option<usize>,
    /// In the aligned form, how many of the first columns go last, since names can be long.
    pub(crate) name_columns: usize,
}

impl Table {
    pub(crate) fn new(title: String, columns: &[&str]) -> Self {
        Self { title, columns: columns.iter().map(|&column| column.into()).collect(), ..Self::default() }
    }

    /// Writes the first `top` rows. By default that is all of them, but a screenful of a long aligned table.
    pub fn write(&self, style: Style, top: Option<usize>, sink: Sink<'_>) -> io::Result<()> {
        let top = top.or(self.default_top.filter(|_| style == Style::Aligned)).filter(|&top| top > 0);
        let rows = &self.rows[..self.rows.len().min(top.unwrap_or(usize::MAX))];
        let mut sink = BufWriter::new(sink);
        match style {
            Style::Aligned => self.write_aligned(rows, &mut sink)?,
            Style::Csv => {
                writeln!(
                    sink,
                    "{}",
                    self.columns.iter().map(|column| csv_field(column)).collect::<Vec<_>>().join(",")
                )?;
                for row in rows {
                    writeln!(
                        sink,
                        "{}",
                        row.iter().map(|cell| cell.shown(style)).collect::<Vec<_>>().join(",")
                    )?;
                }
            }
            Style::Json => {
                write!(sink, "{{\"title\":{},\"rows\":[", json!(printable(&self.title)))?;
                for (index, row) in rows.iter().enumerate() {
                    write!(sink, "{}{}", if index == 0 { "" } else { "," }, self.object(row))?;
                }
                writeln!(sink, "]}}")?;
            }
        }
        sink.flush()
    }

    fn object(&self, row: &[Cell]) -> Value {
        self.columns.iter().cloned().zip(row.iter().map(Cell::json)).collect::<Map<_, _>>().into()
    }

    pub(crate) fn json_rows(&self) -> Value {
        self.rows.iter().map(|row| self.object(row)).collect()
    }

    fn write_aligned(&self, rows: &[Vec<Cell>], sink: &mut impl Write) -> io::Result<()> {
        const WIDEST: usize = 48;
        let heading: Vec<_> = self.columns.iter().map(|column| column.replace("_percent", "%")).collect();
        let lines = rows.iter().map(|row| row.iter().map(|cell| cell.shown(Style::Aligned)).collect());
        let lines: Vec<Vec<_>> = std::iter::once(heading).chain(lines).collect();
        let order = (self.name_columns..self.columns.len()).chain((0..self.name_columns).rev());
        let layout = order.map(|column| {
            let width = lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0);
            (column, width.min(WIDEST), rows.iter().any(|row| matches!(row[column], Cell::Text(_))))
        });
        let layout: Vec<_> = layout.collect();
        writeln!(sink, "{}", printable(&self.title))?;
        for line in &lines {
            let cells = layout.iter().map(|&(column, width, is_text)| match is_text {
                true => format!("  {:<width$}", line[column]),
                false => format!("  {:>width$}", line[column]),
            });
            writeln!(sink, "{}", cells.collect::<String>().trim_end())?;
        }
        match self.rows.len() - rows.len() {
            0 => Ok(()),
            more => writeln!(sink, "  and {more} more rows (--top 0 shows all)"),
        }
    }
}
