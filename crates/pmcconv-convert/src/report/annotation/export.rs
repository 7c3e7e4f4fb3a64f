//! An annotation as JSON and as CSV.

use super::data::{Annotation, Counts, EventTotal, InlinedFrame, Row};
use crate::report::cell::Cell;
use crate::report::table::{Style, Table, TableOptions};
use crate::sink::Sink;
use pmcconv_model::SourceLine;
use serde::Serialize;
use std::io::{self, BufWriter, Write};

const CSV_COLUMNS: [&str; 9] =
    ["address", "instruction", "file", "line", "self", "total", "own", "symbol", "inlined"];

impl Annotation {
    /// Writes one line of JSON. A row's `self`, `total` and `own` are those of the first event. If there
    /// are several, its `events` has them for each. `input` is the name of the profile's input.
    pub fn write_json(&self, input: Option<&str>, sink: Sink<'_>) -> io::Result<()> {
        let events = self.events.iter().zip(&self.counts);
        let annotation = JsonAnnotation {
            input,
            function: &self.name,
            file: &self.file,
            events: events.map(|(event, &counts)| JsonEvent::new(event, counts)).collect(),
            rows: self.rows.iter().map(JsonRow::new).collect(),
            notes: self.notes.iter().map(|note| note.message.as_str()).collect(),
        };
        let mut sink = BufWriter::new(sink);
        serde_json::to_writer(&mut sink, &annotation)?;
        writeln!(sink)?;
        sink.flush()
    }

    /// Writes the rows as CSV. Each event after the first adds three columns, which start with its name.
    /// `input` adds a last column with the name of the profile's input.
    pub fn write_csv(&self, input: Option<&str>, sink: Sink<'_>) -> io::Result<()> {
        let mut table = Table::new(self.name.to_string(), &CSV_COLUMNS);
        for event in self.events.iter().skip(1) {
            table.columns.extend(["self", "total", "own"].map(|count| format!("{} {count}", event.name)));
        }
        table.rows = self.rows.iter().map(csv_cells).collect();
        let input = input.map(String::from);
        table.write_with(&TableOptions { style: Style::Csv, input, ..TableOptions::default() }, sink)
    }
}

fn csv_cells(row: &Row) -> Vec<Cell> {
    let count_cells = |counts: &Counts| [counts.landed, counts.total, counts.own].map(Cell::Count);
    let inlined: Vec<_> = row.inlined.iter().map(|frame| &*frame.name).collect();
    let mut cells = vec![
        Cell::text(format!("{:#x}", row.address)),
        row.instruction.as_ref().map_or(Cell::Empty, Cell::text),
        row.line.as_ref().map_or(Cell::Empty, |line| Cell::text(&line.file)),
        row.line.as_ref().map_or(Cell::Empty, |line| Cell::Count(line.line.into())),
    ];
    cells.extend(count_cells(&row.counts.first().copied().unwrap_or_default()));
    cells.extend([Cell::text(&row.symbol), Cell::text(inlined.join(";"))]);
    cells.extend(row.counts.iter().skip(1).flat_map(count_cells));
    cells
}

#[derive(Serialize)]
struct JsonAnnotation<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    input: Option<&'a str>,
    function: &'a str,
    file: &'a str,
    events: Vec<JsonEvent<'a>>,
    rows: Vec<JsonRow<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<&'a str>,
}

#[derive(Serialize)]
struct JsonEvent<'a> {
    name: &'a str,
    unit: &'a str,
    kept: u64,
    #[serde(flatten)]
    counts: JsonCounts,
}

impl<'a> JsonEvent<'a> {
    fn new(event: &'a EventTotal, counts: Counts) -> Self {
        Self { name: &event.name, unit: &event.unit, kept: event.kept, counts: counts.into() }
    }
}

#[derive(Serialize)]
struct JsonRow<'a> {
    address: String,
    instruction: Option<&'a str>,
    #[serde(flatten)]
    line: JsonLine<'a>,
    #[serde(flatten)]
    counts: JsonCounts,
    symbol: &'a str,
    inlined: Vec<JsonFrame<'a>>,
    #[serde(skip_serializing_if = "has_one_event")]
    events: Vec<JsonCounts>,
}

fn has_one_event(events: &[JsonCounts]) -> bool {
    events.len() == 1
}

impl<'a> JsonRow<'a> {
    fn new(row: &'a Row) -> Self {
        Self {
            address: format!("{:#x}", row.address),
            instruction: row.instruction.as_deref(),
            line: JsonLine::new(row.line.as_ref()),
            counts: row.counts.first().copied().unwrap_or_default().into(),
            symbol: &row.symbol,
            inlined: row.inlined.iter().map(JsonFrame::new).collect(),
            events: row.counts.iter().copied().map(JsonCounts::from).collect(),
        }
    }
}

#[derive(Serialize)]
struct JsonFrame<'a> {
    function: &'a str,
    #[serde(flatten)]
    line: JsonLine<'a>,
}

impl<'a> JsonFrame<'a> {
    fn new(frame: &'a InlinedFrame) -> Self {
        Self { function: &frame.name, line: JsonLine::new(frame.line.as_ref()) }
    }
}

#[derive(Serialize)]
struct JsonLine<'a> {
    file: Option<&'a str>,
    line: Option<u32>,
}

impl<'a> JsonLine<'a> {
    fn new(line: Option<&'a SourceLine>) -> Self {
        Self { file: line.map(|line| &*line.file), line: line.map(|line| line.line) }
    }
}

#[derive(Serialize)]
struct JsonCounts {
    #[serde(rename = "self")]
    landed: u64,
    total: u64,
    own: u64,
}

impl From<Counts> for JsonCounts {
    fn from(counts: Counts) -> Self {
        Self { landed: counts.landed, total: counts.total, own: counts.own }
    }
}
