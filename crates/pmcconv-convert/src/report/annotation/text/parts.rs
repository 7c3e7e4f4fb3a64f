//! The parts of a listing: its title, the hottest lines, the code and the footnotes.

use super::figures::{Figures, event_label};
use super::loops::Margin;
use super::options::{Emphasis, ListingOptions};
use super::outline::{Item, Outline, OutlineEntry, Place};
use super::printer::{CodeLine, Printer};
use super::sources::Sources;
use super::stretches::{heat, hot_stretches, hottest_lines};
use crate::report::annotation::{Annotation, Counts, Row, SourceFinder};
use crate::report::title::counted;
use pmcconv_model::{Diagnostic, SourceLine};
use std::io;

/// Every view of an annotation says this once.
pub(crate) const SKID_NOTE: &str =
    "A sample lands after the instruction that caused it. No count is shifted.";

/// Counts are emphasized from this share of the function on.
const EMPHASIZED_PERCENT: f64 = 10.0;

/// On a terminal, an address keeps this many digits, or as many as tell the function's rows apart.
const SHORT_ADDRESS_DIGITS: usize = 8;

/// The mnemonic and the operands line up, unless the mnemonic is longer than this.
const MNEMONIC_WIDTH: usize = 7;

const INDENT: &str = "  ";

pub(super) struct Parts<'a> {
    annotation: &'a Annotation,
    options: &'a ListingOptions,
    figures: Figures<'a>,
    outline: Outline<'a>,
    margin: Margin,
    sources: Sources<'a>,
    /// How many of the first digits of each address are left out.
    omitted_digits: usize,
    shown_rows: usize,
}

impl<'a> Parts<'a> {
    pub fn new(annotation: &'a Annotation, finder: &SourceFinder, options: &'a ListingOptions) -> Self {
        let is_shown = match options.context {
            Some(context) => hot_stretches(annotation, context),
            None => vec![true; annotation.rows.len()],
        };
        let outline = Outline::new(annotation, &is_shown, options.unfolds);
        let lines = annotation.lines.keys().chain(outline.places().filter_map(|place| place.line));
        Self {
            annotation,
            options,
            figures: Figures::new(&annotation.counts, options.width),
            margin: Margin::new(&annotation.rows, &is_shown),
            sources: Sources::find(lines, finder),
            outline,
            omitted_digits: if options.width.is_some() { omissible_digits(&annotation.rows) } else { 0 },
            shown_rows: is_shown.iter().filter(|&&is_shown| is_shown).count(),
        }
    }

    pub fn into_diagnostics(self) -> Vec<Diagnostic> {
        self.sources.diagnostics
    }

    pub fn write(&self, printer: &mut Printer<'_>) -> io::Result<()> {
        self.write_title(printer)?;
        self.write_hottest_lines(printer)?;
        self.write_headings(if self.has_code() { "code" } else { "addresses" }, printer)?;
        for entry in &self.outline.entries {
            self.write_entry(entry, printer)?;
        }
        printer.empty_line()?;
        self.footnotes().iter().try_for_each(|note| printer.prose(note, Some(Emphasis::Remark)))
    }

    fn has_code(&self) -> bool {
        self.annotation.rows.iter().any(|row| row.instruction.is_some())
    }

    fn row_noun(&self, count: usize) -> String {
        match count {
            _ if self.has_code() => counted(count, "instruction"),
            1 => "1 address".into(),
            _ => format!("{count} addresses"),
        }
    }

    fn write_title(&self, printer: &mut Printer<'_>) -> io::Result<()> {
        let Annotation { name, file, events, counts, .. } = self.annotation;
        if let Some(input) = &self.options.input {
            printer.prose(&format!("==> {input} <=="), None)?;
        }
        let remark = if self.annotation.is_only_inlined { ", where it is only inlined" } else { "" };
        printer.prose(&format!("{name} in {file}{remark}"), Some(Emphasis::Title))?;
        for (index, (event, counts)) in events.iter().zip(counts).enumerate() {
            let label = if events.len() > 1 { event_label(index) + " " } else { String::new() };
            let mut text = format!("{label}{}: self {}", event.name, counts.landed);
            if counts.landed > counts.own {
                text += &format!(" ({} in {})", counts.landed - counts.own, self.parts_named_otherwise());
            }
            text += &format!(", total {}, of {} {}", counts.total, event.kept, event.unit);
            printer.prose(&text, None)?;
        }
        for file in self.sources.describe_files() {
            printer.prose(&format!("source: {file}"), None)?;
        }
        Ok(())
    }

    /// Says what holds the samples that landed in the function, but that a table gives to other names.
    fn parts_named_otherwise(&self) -> &'static str {
        let is_named_otherwise = |row: &&Row| row.counts.iter().any(|counts| counts.landed > counts.own);
        let mut rows = self.annotation.rows.iter().filter(is_named_otherwise);
        if rows.all(|row| !row.inlined.is_empty()) { "inlined code" } else { "cold parts or inlined code" }
    }

    fn write_headings(&self, title: &str, printer: &mut Printer<'_>) -> io::Result<()> {
        printer.empty_line()?;
        if let Some(events) = self.figures.event_headings() {
            printer.headings(&events)?;
        }
        printer.headings(&(self.figures.headings() + title))
    }

    fn write_hottest_lines(&self, printer: &mut Printer<'_>) -> io::Result<()> {
        let lines = hottest_lines(self.annotation);
        if lines.is_empty() {
            return Ok(());
        }
        self.write_headings("hottest lines", printer)?;
        for line in lines {
            let label = self.line_label(Some(line));
            let text = &self.sources.text(line).unwrap_or_default();
            printer.code(&CodeLine {
                label,
                text,
                ..self.counted_line(Some(&self.annotation.lines[line]))
            })?;
        }
        Ok(())
    }

    fn counted_line(&self, counts: Option<&[Counts]>) -> CodeLine<'static> {
        CodeLine {
            figures: counts.map_or_else(|| self.figures.blank(), |counts| self.figures.of(counts)),
            is_hot: counts.is_some_and(|counts| heat(counts, &self.annotation.counts) >= EMPHASIZED_PERCENT),
            ..CodeLine::default()
        }
    }

    fn write_entry(&self, entry: &OutlineEntry<'_>, printer: &mut Printer<'_>) -> io::Result<()> {
        let above_row = |counts, emphasis| CodeLine {
            margin: self.margin.above(entry.row),
            margin_below: self.margin.above(entry.row),
            emphasis: Some(emphasis),
            ..self.counted_line(counts)
        };
        match &entry.item {
            Item::Symbol(symbol) => {
                printer.code(&CodeLine { text: &format!("in {symbol}:"), ..above_row(None, Emphasis::Title) })
            }
            Item::Heading { place, depth, counts } => {
                let label = INDENT.repeat(*depth) + &self.place_label(*place);
                let text = &place.line.and_then(|line| self.sources.text(line)).unwrap_or_default();
                printer.code(&CodeLine { label, text, ..above_row(counts.as_deref(), Emphasis::Source) })
            }
            Item::Gap { len, counts } => {
                let text = &format!("... {} left out", self.row_noun(*len));
                printer.code(&CodeLine { text, ..above_row(Some(counts), Emphasis::Remark) })
            }
            Item::Instruction => self.write_instruction(entry.row, printer),
        }
    }

    fn write_instruction(&self, index: usize, printer: &mut Printer<'_>) -> io::Result<()> {
        let row = &self.annotation.rows[index];
        let address = format!("{:x}", row.address);
        let instruction = row.instruction.as_deref().unwrap_or_default();
        let (mnemonic, operands) = instruction.split_once(' ').unwrap_or((instruction, ""));
        printer.code(&CodeLine {
            margin: self.margin.beside(index),
            margin_below: self.margin.above(index + 1),
            label: format!("{INDENT}{}  ", &address[self.omitted_digits..]),
            text: &format!("{mnemonic:MNEMONIC_WIDTH$} {operands}"),
            ..self.counted_line(Some(&row.counts))
        })
    }

    fn place_label(&self, place: Place<'_>) -> String {
        let line = self.line_label(place.line);
        match place.inlined_function {
            Some(function) => format!("[{function}] {line}"),
            None => line,
        }
    }

    fn line_label(&self, line: Option<&SourceLine>) -> String {
        line.map_or("(no line)".into(), |line| self.sources.label(line) + "  ")
    }

    fn footnotes(&self) -> Vec<String> {
        let rows = &self.annotation.rows;
        let advice = &self.options.advice;
        let mut notes = Vec::new();
        if self.shown_rows < rows.len() {
            let all = self.row_noun(rows.len());
            notes.push(format!("This shows {} of {all}{}.", self.shown_rows, advice.for_whole_function));
        }
        if !self.options.unfolds && rows.iter().any(|row| !row.inlined.is_empty()) {
            notes.push(format!("Inlined code counts for the line that calls it{}.", advice.for_inlined_code));
        }
        if self.outline.has_split_lines {
            notes.push("A line that appears more than once has all its counts at its hottest part.".into());
        }
        if self.margin.has_jumps() {
            let loops = if self.margin.has_loops() { "A bracket is a loop. " } else { "" };
            notes.push(format!("{loops}Jumps go back (^) or forward (v) to a target (>)."));
        }
        if self.omitted_digits > 0
            && let Some(row) = rows.first()
        {
            let address = format!("{:x}", row.address);
            notes.push(format!(
                "To fit, addresses lack their first digits, {}.",
                &address[..self.omitted_digits]
            ));
        }
        if !self.figures.has_totals() {
            notes.push(format!("To fit, the totals are left out{}.", advice.for_whole_table));
        }
        notes.push(SKID_NOTE.into());
        notes
    }
}

/// Returns how many first digits all the addresses share and can do without, as those of a kernel can.
fn omissible_digits(rows: &[Row]) -> usize {
    let addresses = || rows.iter().map(|row| row.address);
    let (Some(first), Some(last)) = (addresses().min(), addresses().max()) else {
        return 0;
    };
    let first = format!("{first:x}");
    let last = format!("{last:x}");
    if first.len() != last.len() {
        return 0;
    }
    let shared = first.chars().zip(last.chars()).take_while(|(a, b)| a == b).count();
    shared.min(first.len().saturating_sub(SHORT_ADDRESS_DIGITS))
}
