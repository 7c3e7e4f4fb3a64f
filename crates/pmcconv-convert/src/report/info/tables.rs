//! The tables of a profile's summary.

use super::census::{Census, FileSamples};
use crate::advice::Advice;
use crate::report::cell::Cell;
use crate::report::table::Table;
use crate::units::{kept_cpus, percent};
use pmcconv_model::{Account, NameOrigin, Profile, View};
use std::collections::BTreeSet;

/// How many of the busiest processes are listed.
const MAX_PROCESSES: usize = 10;

pub(super) fn events(profile: &Profile, view: &View, account: &Account) -> Table {
    let mut table = Table::with_names("events".into(), &["name"], &["samples", "period", "id", "name_is"]);
    for id in &view.events {
        let event = &profile.events[id.index()];
        table.rows.push(vec![
            Cell::text(&event.name),
            Cell::Count(account.kept[id.index()].samples),
            event.period.map_or(Cell::Empty, Cell::Count),
            event.id.map_or(Cell::Empty, |id| Cell::Text(format!("{id:#x}"))),
            Cell::text(describe_origin(event.origin)),
        ]);
    }
    table
}

fn describe_origin(origin: NameOrigin) -> &'static str {
    match origin {
        NameOrigin::Recorded => "recorded",
        NameOrigin::LookedUp => "looked up",
        NameOrigin::Doubtful => "in doubt",
        NameOrigin::Given => "given",
        _ => "unknown",
    }
}

/// Lists the CPUs that have samples or a counter, but not those that the view leaves out.
pub(super) fn cpus(profile: &Profile, view: &View, census: &Census) -> Table {
    let title = "samples by CPU, with the seconds of the first and last";
    let mut table = Table::new(title.into(), &["cpu", "samples", "first", "last"]);
    let listed: BTreeSet<_> = kept_cpus(profile, view).chain(census.cpus.keys()).collect();
    for cpu in listed {
        let taken = census.cpus.get(cpu);
        let timed = if profile.holds.times { taken } else { None };
        table.rows.push(vec![
            Cell::Count(cpu.0.into()),
            Cell::Count(taken.map_or(0, |taken| taken.samples)),
            timed.map_or(Cell::Empty, |timed| Cell::time(timed.first_time)),
            timed.map_or(Cell::Empty, |timed| Cell::time(timed.last_time)),
        ]);
    }
    table
}

pub(super) fn processes(profile: &Profile, census: &Census) -> Table {
    let total = census.samples();
    let mut table =
        Table::with_names("busiest processes".into(), &["name"], &["pid", "samples", "samples_percent"]);
    for process in census.processes(profile).into_iter().take(MAX_PROCESSES) {
        let pid = match u64::try_from(process.pid) {
            Ok(pid) => Cell::Count(pid),
            Err(_) => Cell::Number { value: process.pid.into(), decimals: 0 },
        };
        table.rows.push(vec![
            Cell::text(process.name),
            pid,
            Cell::Count(process.samples),
            Cell::Percent(percent(process.samples, total)),
        ]);
    }
    table
}

pub(super) fn needed_files(files: &[FileSamples<'_>], total: u64) -> Table {
    let title = "files that the samples need";
    let mut table = Table::new(title.into(), &["path", "samples", "samples_percent", "found_at"]);
    for needed in files {
        let mut cells = file_cells(needed, total);
        cells.push(needed.file.found_at.map_or(Cell::Empty, |path| Cell::text(path.to_string_lossy())));
        table.rows.push(cells);
    }
    table
}

pub(super) fn missing_files(files: &[FileSamples<'_>], total: u64, advice: &Advice) -> Table {
    let title = format!("files not found{}", advice.for_missing_files);
    let mut table = Table::with_names(title, &["path"], &["samples", "samples_percent"]);
    let missing = files.iter().filter(|needed| needed.file.found_at.is_none());
    table.rows.extend(missing.map(|needed| file_cells(needed, total)));
    table
}

fn file_cells(needed: &FileSamples<'_>, total: u64) -> Vec<Cell> {
    vec![
        Cell::text(String::from_utf8_lossy(needed.file.path)),
        Cell::Count(needed.samples),
        Cell::Percent(percent(needed.samples, total)),
    ]
}

pub(super) fn embedded_files(profile: &Profile, advice: &Advice) -> Table {
    let title = format!("embedded files{}", advice.for_embedded_files);
    let mut table = Table::with_names(title, &["path"], &["bytes"]);
    for (path, len) in &profile.attachments {
        table.rows.push(vec![Cell::text(path), Cell::Count(*len)]);
    }
    table
}
