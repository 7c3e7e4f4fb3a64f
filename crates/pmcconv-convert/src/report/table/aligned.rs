//! Writing a table in aligned columns.

use super::column::{Column, GAP, Role};
use super::fit::{Losses, fit};
use super::{Table, TableOptions};
use crate::report::cell::Cell;
use crate::report::title::counted;
use pmcconv_model::printable;
use std::io::{self, Write};
use textwrap::WordSplitter;

/// Without a width to fit, a longer text sticks out of its column and does not widen it for every row.
const MAX_COLUMN_WIDTH: usize = 48;

/// No more of the columns that were left out are listed by name.
const MAX_COLUMNS_NAMED: usize = 6;

pub(super) fn write(table: &Table, options: &TableOptions, sink: &mut impl Write) -> io::Result<()> {
    let rows = table.top_rows(options);
    let mut columns = arrange_columns(table, rows);
    let losses = match options.width {
        Some(width) => fit(&mut columns, &table.layout, width),
        None => {
            for column in &mut columns {
                column.width = column.width.min(MAX_COLUMN_WIDTH);
            }
            Losses::default()
        }
    };
    let is_too_wide =
        losses.has_lost_figures || (options.width.is_none() && table.layout.prefers_narrow_form);
    if is_too_wide && let Some(narrow_form) = &table.layout.narrow_form {
        return write(narrow_form, options, sink);
    }

    if let Some(input) = &options.input {
        write_prose(&format!("==> {input} <=="), "", options, sink)?;
    }
    write_prose(&table.title, "", options, sink)?;
    let headings: String = columns.iter().map(Column::padded_heading).collect();
    writeln!(sink, "{}", headings.trim_end())?;
    for row in 0..rows.len() {
        let line: String = columns.iter().map(|column| column.padded_text(row)).collect();
        writeln!(sink, "{}", line.trim_end())?;
    }
    for note in footnotes(table, options, &losses) {
        write_prose(&note, GAP, options, sink)?;
    }
    Ok(())
}

/// Returns the columns to show: the figures, and then the names.
fn arrange_columns<'a>(table: &'a Table, rows: &[Vec<Cell>]) -> Vec<Column<'a>> {
    let names = &table.layout.names;
    let place_among_names = |key: &str| names.iter().position(|&name| name == key);
    let mut columns = Vec::new();
    for (index, key) in table.columns.iter().enumerate() {
        let role = match place_among_names(key) {
            None => Role::Figure,
            Some(place) if place + 1 < names.len() => Role::Name,
            Some(_) => Role::MainName,
        };
        if !table.layout.hidden.contains(key) {
            columns.push(Column::new(key, role, rows.iter().map(|row| &row[index])));
        }
    }
    let place_among_late = |key: &str| table.layout.late.iter().position(|late| late == key);
    columns.sort_by_key(|column| (place_among_names(column.key), place_among_late(column.key)));
    columns
}

fn footnotes(table: &Table, options: &TableOptions, losses: &Losses) -> Vec<String> {
    let mut notes = Vec::new();
    let left_out = table.rows.len() - table.top_rows(options).len();
    if left_out > 0 {
        notes.push(format!("and {}{}", counted(left_out, "more row"), options.advice.for_more_rows));
    }
    if losses.has_short_headings {
        notes.extend(table.layout.legend.clone());
    }
    notes.extend(table.notes.iter().cloned());
    if let Some(losses) = describe_losses(losses) {
        notes.push(format!("To fit, {losses}{}.", options.advice.for_whole_table));
    }
    notes
}

fn describe_losses(losses: &Losses) -> Option<String> {
    let mut parts = Vec::new();
    if losses.has_short_names {
        parts.push("names are shortened".into());
    }
    match &losses.columns[..] {
        [] => {}
        [only] => parts.push(format!("the column {only} is left out")),
        [others @ .., last] if others.len() < MAX_COLUMNS_NAMED => {
            parts.push(format!("the columns {} and {last} are left out", others.join(", ")));
        }
        many => parts.push(format!("{} columns are left out", many.len())),
    }
    (!parts.is_empty()).then(|| parts.join(", and "))
}

/// Writes a title or a note, on several lines if it is too wide for one.
fn write_prose(text: &str, indent: &str, options: &TableOptions, sink: &mut impl Write) -> io::Result<()> {
    let text = printable(text);
    let Some(width) = options.width else {
        return writeln!(sink, "{indent}{text}");
    };
    let wrapping = textwrap::Options::new(width)
        .initial_indent(indent)
        .subsequent_indent(indent)
        .word_splitter(WordSplitter::NoHyphenation);
    writeln!(sink, "{}", textwrap::fill(&text, wrapping))
}
