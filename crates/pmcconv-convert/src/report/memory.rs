//! The table of where memory accesses go, and how long they wait.

use super::by::{By, UNKNOWN, line_name};
use super::cell::Cell;
use super::table::Table;
use super::title::describe_events;
use crate::limits;
use crate::units::percent;
use pmcconv_model::{
    Access, Account, Detail, Error, Frame, ImageId, NamedBatch, NamedSample, PerWorker, Profile, View, stream,
};
use std::cmp::Reverse;
use std::collections::BTreeMap;

const PAGE_SIZE: u64 = 4096;
const PERCENTILES: [u64; 3] = [50, 90, 99];

/// One row of the table, which has a section for each [`By`] that was asked for.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct SectionRow {
    section: usize,
    name: String,
}

type Histograms = BTreeMap<SectionRow, LatencyHistogram>;

/// The latencies of some accesses.
#[derive(Default)]
struct LatencyHistogram {
    /// The number of accesses, whether or not they were timed.
    accesses: u64,
    /// How many accesses waited for each number of cycles.
    by_latency: BTreeMap<u64, u64>,
}

impl LatencyHistogram {
    fn add(&mut self, latency: Option<u64>) {
        self.accesses += 1;
        if let Some(latency) = latency {
            *self.by_latency.entry(latency).or_default() += 1;
        }
    }

    fn merge(&mut self, other: Self) {
        self.accesses += other.accesses;
        for (latency, count) in other.by_latency {
            *self.by_latency.entry(latency).or_default() += count;
        }
    }

    fn timed_accesses(&self) -> u64 {
        self.by_latency.values().sum()
    }

    fn mean(&self) -> Option<f64> {
        if self.by_latency.is_empty() {
            return None;
        }
        let cycles: f64 =
            self.by_latency.iter().map(|(&latency, &count)| latency as f64 * count as f64).sum();
        Some(cycles / self.timed_accesses() as f64)
    }

    /// Returns a percentile of the timed accesses, by the nearest-rank method.
    fn percentile(&self, percent: u64) -> Option<u64> {
        let rank = (percent * self.timed_accesses()).div_ceil(100);
        let mut passed = 0;
        for (&latency, &count) in &self.by_latency {
            passed += count;
            if passed >= rank {
                return Some(latency);
            }
        }
        None
    }
}

/// Lists shares of the memory accesses and their latencies in cycles, by each of `by` in turn. An
/// empty `by` means area, source, thread and, if the profile knows them, node.
pub fn memory(profile: &Profile, view: &View, by: &[By]) -> Result<(Table, Account), Error> {
    if !profile.holds.accesses {
        return Err(Error::Unavailable(format!("this {} input holds no memory accesses", profile.format)));
    }
    if by.contains(&By::Address) {
        let message = "a memory report cannot be by address; it can be by area for data, or by line for code";
        return Err(Error::Unavailable(message.into()));
    }
    let sections = if by.is_empty() { default_sections(profile) } else { by };
    let mut view = view.clone();
    view.group_by = sections.iter().filter_map(|by| by.group_by()).collect();
    view.events.truncate(1);
    let detail = sections.iter().map(|by| by.detail()).fold(Detail::Function, Detail::max);

    let workers = PerWorker::<Histograms>::default();
    let count =
        |batch: NamedBatch<'_>| workers.with(|histograms| count_batch(profile, batch, sections, histograms));
    let (_, account) = stream(profile, &view, detail, count, |outcome, _| outcome)?;
    let mut histograms = Histograms::new();
    for (row, histogram) in workers.into_states().into_iter().flatten() {
        histograms.entry(row).or_default().merge(histogram);
    }
    let table = table(&describe_events(profile, &view, &account), sections, histograms);
    Ok((table, account))
}

fn default_sections(profile: &Profile) -> &'static [By] {
    if profile.holds.cpus && !profile.nodes.is_empty() {
        &[By::Area, By::Source, By::Thread, By::Node]
    } else {
        &[By::Area, By::Source, By::Thread]
    }
}

fn count_batch(
    profile: &Profile,
    batch: NamedBatch<'_>,
    sections: &[By],
    histograms: &mut Histograms,
) -> Result<(), Error> {
    let frames = batch.frames();
    batch.for_each(|named| {
        let Some(access) = named.access else { return };
        for (section, &by) in sections.iter().enumerate() {
            let name = row_name(profile, frames, &named, access, by).unwrap_or_else(|| UNKNOWN.into());
            histograms.entry(SectionRow { section, name }).or_default().add(access.latency);
        }
    });
    limits::MEMORY_ROWS.check(histograms.len())
}

fn row_name(
    profile: &Profile,
    frames: &[Frame],
    named: &NamedSample<'_>,
    access: &Access,
    by: By,
) -> Option<String> {
    if let Some(group_by) = by.group_by() {
        return Some(group_by.label(profile, named.sample.thread, named.sample.cpu));
    }
    let leaf = named.stack.last().map(|frame| &frames[frame.index()]);
    let path = |image: ImageId| profile.images[image.index()].path_text();
    let page = |address: u64| format!("page {:#x}", address / PAGE_SIZE * PAGE_SIZE);
    match by {
        By::Area => access.area.map(path).or_else(|| access.address.map(page)),
        By::Source => access.source.map(String::from),
        By::File => leaf?.image.map(path),
        By::Line => leaf?.line.as_ref().map(line_name),
        _ => Some(leaf?.label.to_string()),
    }
}

fn table(events: &str, sections: &[By], histograms: Histograms) -> Table {
    // Every section holds each access once, so the first gives their number.
    let first_section = histograms.iter().filter(|(row, _)| row.section == 0);
    let total: u64 = first_section.map(|(_, histogram)| histogram.accesses).sum();
    let verb = if total == 1 { "accesses" } else { "access" };
    let title = format!("{events}, of which {total} {verb} memory; latencies are in cycles");
    let mut table = Table::with_names(title, &["name", "by"], &["accesses", "accesses_percent", "mean"]);
    table.columns.extend(PERCENTILES.map(|percent| format!("p{percent}")));
    table.layout.rename("accesses_percent", "share");
    table.layout.spare(&["p90"]);

    let mut rows = Vec::from_iter(histograms);
    rows.sort_by_key(|(row, histogram)| (row.section, Reverse(histogram.accesses)));
    for (row, histogram) in rows {
        let mut cells = vec![
            Cell::text(row.name),
            Cell::text(sections[row.section].name()),
            Cell::Count(histogram.accesses),
            Cell::Percent(percent(histogram.accesses, total)),
            histogram.mean().map_or(Cell::Empty, |value| Cell::Number { value, decimals: 1 }),
        ];
        cells.extend(
            PERCENTILES.map(|percent| histogram.percentile(percent).map_or(Cell::Empty, Cell::Count)),
        );
        table.rows.push(cells);
    }
    table
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn statistics_leave_out_accesses_that_were_not_timed() {
        let mut histogram = LatencyHistogram::default();
        histogram.add(None);
        assert_eq!(histogram.mean(), None);
        assert_eq!(histogram.percentile(50), None);

        for latency in [40, 10, 30, 20] {
            histogram.add(Some(latency));
        }
        assert_eq!(histogram.accesses, 5);
        assert_eq!(histogram.mean(), Some(25.0));
        assert_eq!(histogram.percentile(50), Some(20));
        assert_eq!(histogram.percentile(51), Some(30));
        assert_eq!(histogram.percentile(99), Some(40));
    }
}
