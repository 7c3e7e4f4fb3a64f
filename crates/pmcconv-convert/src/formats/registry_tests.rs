//! Tests that the registry agrees with itself and with the manual.

use super::entry::{Format, OutputFormat};
use super::import_options::{InputFormat, ReadingOption};
use super::registry::READABLE;
use std::collections::BTreeMap;
use std::path::Path;

const MANUAL: &str = include_str!("../../../../docs/formats.md");

fn formats_by_name() -> BTreeMap<&'static str, &'static Format> {
    let writable = OutputFormat::ALL.iter().map(|output| output.format);
    READABLE.iter().chain(writable).map(|format| (format.name, format)).collect()
}

/// Returns the rows of the manual's table that has this heading, sorted by name.
fn rows_under(heading: &str) -> Vec<&'static str> {
    let table = MANUAL.lines().skip_while(|line| !line.starts_with(heading));
    let mut rows: Vec<_> =
        table.take_while(|line| !line.is_empty()).filter(|line| line.starts_with("| `")).collect();
    rows.sort_by_key(|row| name_in(row));
    rows
}

fn name_in(row: &str) -> &str {
    row.split('`').nth(1).unwrap()
}

fn option_in_words(option: &ReadingOption) -> &'static str {
    match option {
        ReadingOption::Period => "period",
        ReadingOption::ClockRate => "clock rate",
        ReadingOption::WordSize => "word size",
        ReadingOption::Roots => "roots",
        ReadingOption::EventNames => "event names",
    }
}

fn expected_row(format: &Format) -> String {
    let read = match &format.importer {
        None => "no",
        Some(importer) if importer.detection.is_none() => "with `--from`",
        Some(_) if !InputFormat::of(format).is_searched_for() => "yes; in a folder, with `--from`",
        Some(_) => "yes",
    };
    let takes = format.importer.iter().flat_map(|importer| importer.takes);
    let options = takes.map(option_in_words).collect::<Vec<_>>().join(", ");
    let written = match &format.exporter {
        None => "no | |".to_owned(),
        Some(exporter) => {
            let events = if exporter.holds_all_events { "all" } else { "one" };
            format!("`.{}` | {events} | {}", exporter.extensions[0], exporter.leaves_out.unwrap_or_default())
        }
    };
    let row = format!("| `{}` | {} | {read} | {options} | {written} |", format.name, format.description);
    row.replace("  ", " ")
}

#[test]
fn the_manual_lists_what_the_registry_knows() {
    let expected: Vec<_> = formats_by_name().into_values().map(expected_row).collect();
    assert_eq!(rows_under("| Format | What it is |"), expected);
}

#[test]
fn the_manual_says_what_each_format_keeps() {
    let rows = rows_under("| Format | Times, CPUs |");
    let names: Vec<_> = rows.iter().map(|row| name_in(row)).collect();
    assert_eq!(names, formats_by_name().into_keys().collect::<Vec<_>>());
}

#[test]
fn each_direction_of_a_format_is_listed() {
    for (name, format) in formats_by_name() {
        assert_eq!(format.importer.is_some(), READABLE.iter().any(|input| input.name == name), "{name}");
        assert_eq!(
            format.exporter.is_some(),
            OutputFormat::ALL.iter().any(|output| output.name() == name),
            "{name}"
        );
    }
}

#[test]
fn each_extension_implies_its_own_format() {
    for &output in OutputFormat::ALL {
        for extension in output.exporter.extensions {
            assert_eq!(OutputFormat::of_path(Path::new(&format!("log.{extension}"))), Some(output));
        }
    }
}
