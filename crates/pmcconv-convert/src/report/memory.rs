//! Where memory accesses go, and how long they wait.

use super::By;
use super::cell::Cell;
use super::table::Table;
use crate::units::percent;
use pmcconv_model::{
    Access, Account, Detail, Error, Frame, NamedBatch, NamedSample, PerWorker, Profile, View, stream,
};
use std::collections::BTreeMap;

const PAGE: u64 = 4096;
const PERCENTILES: [u64; 3] = [50, 90, 99];

/// By an index into the list of [`By`], and a name: how many accesses had each latency.
type Latencies = BTreeMap<(usize, String), BTreeMap<Option<u64>, u64>>;

/// Shares of the accesses and their latencies in cycles, by each of `by` in turn. With none, that is
/// area, source, thread and, if the profile knows them, node.
pub fn memory(profile: &Profile, view: &View, by: &[By]) -> Result<(Table, Account), Error> {
    if !profile.holds.accesses {
        return Err(Error::Unavailable(format!("this {} input holds no memory accesses", profile.format)));
    }
    let usual = [By::Area, By::Source, By::Thread, By::Node];
    let by = if by.is_empty() {
        &usual[..if profile.nodes.is_empty() || !profile.holds.cpus { 3 } else { 4 }]
    } else {
        by
    };
    let mut view = view.clone();
    view.group_by = by.iter().filter_map(|by| by.group()).collect();
    view.events.truncate(1);
    let workers = PerWorker::<Latencies>::default();
    let count = |batch: NamedBatch<'_>| {
        let frames = batch.frames();
        workers.with(|latencies| {
            batch.for_each(|named| {
                let Some(access) = named.access else { return };
                for (index, &by) in by.iter().enumerate() {
                    let name = name(profile, frames, &named, access, by);
                    *latencies.entry((index, name)).or_default().entry(access.latency).or_default() += 1;
                }
            });
            crate::limits::MEMORY_ROWS.check(latencies.len())
        })
    };
    let detail = if by.contains(&By::Line) { Detail::Line } else { Detail::Function };
    let (_, account) = stream(profile, &view, detail, count, |checked, _| checked)?;
    let mut all = Latencies::new();
    for (key, counts) in workers.into_states().into_iter().flatten() {
        let total = all.entry(key).or_default();
        counts.into_iter().for_each(|(latency, count)| *total.entry(latency).or_default() += count);
    }

    let mut rows: Vec<_> = all
        .into_iter()
        .map(|((index, name), counts)| (index, counts.values().sum::<u64>(), name, counts))
        .collect();
    rows.sort_by_key(|&(index, accesses, ..)| (index, std::cmp::Reverse(accesses)));
    let total = rows.iter().filter(|row| row.0 == 0).map(|row| row.1).sum();
    let title = format!(
        "{}, of which {total} access memory; latencies are in cycles",
        super::title(profile, &view, &account)
    );
    let mut table =
        Table::new(title, &["name", "by", "accesses", "accesses_percent", "mean", "p50", "p90", "p99"]);
    table.name_columns = 2;
    table.rows.extend(rows.into_iter().map(|(index, accesses, name, counts)| {
        let known = [
            Cell::text(name),
            Cell::text(by[index].name()),
            Cell::Count(accesses),
            Cell::Percent(percent(accesses, total)),
        ];
        known.into_iter().chain(statistics(&counts)).collect()
    }));
    Ok((table, account))
}

fn name(profile: &Profile, frames: &[Frame], named: &NamedSample<'_>, access: &Access, by: By) -> String {
    let leaf = named.stack.last().map(|frame| &frames[frame.index()]);
    let path = |image: pmcconv_model::ImageId| profile.images[image.index()].path_text();
    let name = match (by, by.group()) {
        (_, Some(group)) => Some(group.label(profile, named.sample.thread, named.sample.cpu)),
        (By::Area, _) => access
            .area
            .map(path)
            .or(access.address.map(|address| format!("page {:#x}", address / PAGE * PAGE))),
        (By::Source, _) => access.source.map(String::from),
        (By::File, _) => leaf.and_then(|leaf| leaf.image).map(path),
        (By::Line, _) => leaf.and_then(|leaf| leaf.line.as_ref()).map(super::line_name),
        _ => leaf.map(|leaf| leaf.label.to_string()),
    };
    name.unwrap_or("[unknown]".into())
}

/// The mean and the nearest-rank percentiles of the accesses that were timed.
fn statistics(counts: &BTreeMap<Option<u64>, u64>) -> Vec<Cell> {
    let timed = || counts.iter().filter_map(|(&latency, &count)| Some((latency?, count)));
    let total: u64 = timed().map(|(_, count)| count).sum();
    let mean = timed().map(|(latency, count)| latency as f64 * count as f64).sum::<f64>() / total as f64;
    let percentile = |percent: u64| {
        let mut passed = 0;
        let reached = timed().find(|(_, count)| {
            passed += count;
            100 * passed >= percent * total
        });
        reached.map_or(Cell::Empty, |(latency, _)| Cell::Count(latency))
    };
    std::iter::once(if total == 0 { Cell::Empty } else { Cell::Number { value: mean, decimals: 1 } })
        .chain(PERCENTILES.map(percentile))
        .collect()
}
