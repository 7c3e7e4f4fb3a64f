//! Strays in generation B, where file order is not time order.
//!
//! A record is a *loner* if its time is far from those of the records around it. Healthy logs have many, at
//! idle gaps and where one CPU's buffer follows another's. All other records make up the *body* of the
//! recording. A loner is a stray only if it lies well outside the body and something contradicts it. A CPU
//! whose clock is off has samples that agree with each other, so they are part of the body.

use super::stamped::{BlockReader, LONGEST_SILENCE_SECONDS, RecordKind, StampedRecord, Stray};
use crate::formats::hwpmc::scan_result::ScanResult;
use crate::history::{RawTime, TimeSpan};
use pmcconv_model::Error;
use pmclog::Stamp;
use std::cmp::Reverse;

/// A record is compared with the median of this many, so that two strays in a row are still loners.
const WINDOW: usize = 5;
/// One CPU's records are out of order by a few clock ticks, which is less than 1/50 of a second.
const JITTERS_PER_SECOND: u64 = 50;
/// A loner that stretches the body by less than 1/20 does no harm.
const HARMLESS_SHARE: u64 = 20;
/// An idle gap is seldom a power of two to within 1/200, as the error of a flipped bit is.
const FLIP_PRECISION: u64 = 200;
/// A long idle gap is hardly ever a power of two to within 1/1000.
const LARGE_FLIP_PRECISION: u64 = 1000;
/// A recording with fewer samples says too little about what is usual in it.
const FEWEST_SAMPLES: u64 = 16;

struct Loner {
    record: StampedRecord,
    /// This is the nearest record that agrees with those around it.
    neighbour: StampedRecord,
    /// The time of the same CPU's next sample in the block, if this is a sample.
    next_on_cpu: Option<RawTime>,
}

/// What the blocks that have been read show.
struct Survey<'a> {
    recording: &'a ScanResult,
    hz: u64,
    sample_count: u64,
    body: Option<TimeSpan>,
    loners: Vec<Loner>,
    is_read: Vec<bool>,
}

pub(super) fn find(reader: &BlockReader<'_>, recording: &ScanResult, hz: u64) -> Result<Vec<Stray>, Error> {
    let blocks = &recording.blocks;
    let mut survey = Survey {
        recording,
        hz,
        sample_count: recording.sample_counts.values().sum(),
        body: None,
        loners: Vec::new(),
        is_read: vec![false; blocks.len()],
    };
    let mut latest_first: Vec<_> = (0..blocks.len()).collect();
    let mut earliest_first = latest_first.clone();
    latest_first.sort_by_key(|&index| Reverse(blocks[index].latest));
    earliest_first.sort_by_key(|&index| blocks[index].earliest);
    // The first block is always read, since all times count from its first record.
    if !blocks.is_empty() {
        survey.read(reader, 0)?;
    }
    for index in latest_first {
        if survey.body.is_none_or(|body| blocks[index].latest > body.latest) {
            survey.read(reader, index)?;
        }
    }
    for index in earliest_first {
        if survey.body.is_none_or(|body| blocks[index].earliest < body.earliest) {
            survey.read(reader, index)?;
        }
    }
    let strays = survey.loners.iter().filter(|loner| survey.is_stray(loner));
    Ok(strays.map(|loner| loner.record.mended_from(&loner.neighbour)).collect())
}

fn time(record: &StampedRecord) -> RawTime {
    match record.stamp {
        Stamp::Ticks(ticks) => ticks as RawTime,
        Stamp::WallClock { .. } => 0,
    }
}

/// Returns the record of the median time among those around the one at `index`.
fn median_around(records: &[StampedRecord], index: usize) -> &StampedRecord {
    let start = index.saturating_sub(WINDOW / 2).min(records.len().saturating_sub(WINDOW));
    let len = records.len().min(WINDOW);
    let mut window: [usize; WINDOW] = std::array::from_fn(|place| start + place);
    window[..len].sort_unstable_by_key(|&other| time(&records[other]));
    &records[window[len / 2]]
}

/// Whether flipping one bit of `wrong` brings it within `tolerance` of `right`.
fn is_one_bit_from(wrong: RawTime, right: RawTime, tolerance: u64) -> bool {
    (0..RawTime::BITS).any(|bit| (wrong ^ (1 << bit)).abs_diff(right) <= tolerance)
}

impl Survey<'_> {
    fn jitter(&self) -> u64 {
        self.hz / JITTERS_PER_SECOND
    }

    /// Sorts the records of a block into the body and the loners.
    fn read(&mut self, reader: &BlockReader<'_>, block: usize) -> Result<(), Error> {
        if std::mem::replace(&mut self.is_read[block], true) {
            return Ok(());
        }
        let records = reader.read(&self.recording.blocks[block])?;
        for (index, record) in records.iter().enumerate() {
            let median = median_around(&records, index);
            if time(record).abs_diff(time(median)) <= self.jitter() {
                let span = TimeSpan::at(time(record));
                self.body = Some(self.body.map_or(span, |body| body.union(span)));
                continue;
            }
            let mut later = records[index + 1..].iter();
            let next_on_cpu = match record.kind {
                RecordKind::Sample { .. } => later.find(|next| next.kind == record.kind).map(time),
                _ => None,
            };
            let beside = [index.checked_sub(1), Some(index + 1)];
            let mut beside = beside.into_iter().filter_map(|other| records.get(other?));
            let neighbour = beside.find(|other| time(other).abs_diff(time(median)) <= self.jitter());
            self.loners.push(Loner { record: *record, neighbour: *neighbour.unwrap_or(median), next_on_cpu });
        }
        Ok(())
    }

    fn is_stray(&self, loner: &Loner) -> bool {
        let Some(body) = self.body else {
            return false;
        };
        let time_of_loner = time(&loner.record);
        let time_of_neighbour = time(&loner.neighbour);
        let error = time_of_loner.abs_diff(time_of_neighbour);
        let margin = self.jitter().max(body.latest.abs_diff(body.earliest) / HARMLESS_SHARE);
        let nearest_in_body = time_of_loner.clamp(body.earliest, body.latest);
        let distance = time_of_loner.abs_diff(nearest_in_body);
        if distance / self.hz > LONGEST_SILENCE_SECONDS.into() {
            return true;
        }
        if loner.record.kind == RecordKind::Initialize {
            // Counters are set up as soon as the log is opened.
            let is_flipped = is_one_bit_from(time_of_loner, time_of_neighbour, error / HARMLESS_SHARE);
            let is_last = time_of_loner > body.latest && distance > margin;
            return is_last || (loner.neighbour.kind == RecordKind::Allocate && error > margin && is_flipped);
        }
        if distance <= margin {
            return false;
        }
        // The record may follow a short idle gap as well, which a large error dwarfs.
        let tolerance = self.jitter().max(distance / LARGE_FLIP_PRECISION);
        let is_flipped = [time_of_neighbour, nearest_in_body]
            .into_iter()
            .any(|right| is_one_bit_from(time_of_loner, right, tolerance));
        (is_flipped && distance > self.jitter() * FLIP_PRECISION) || self.is_contradicted(loner, body, margin)
    }

    /// Whether the order in which the kernel writes rules out the time of a loner outside the body.
    fn is_contradicted(&self, loner: &Loner, body: TimeSpan, margin: u64) -> bool {
        if self.sample_count < FEWEST_SAMPLES {
            return false;
        }
        let time_of_loner = time(&loner.record);
        let is_near = |time: RawTime, edge: RawTime| time.abs_diff(edge) <= margin;
        if time_of_loner < body.earliest {
            // Nothing precedes the first record, unless a whole CPU's clock is behind.
            return self.recording.header.as_ref().is_some_and(|header| is_near(header.time, body.earliest));
        }
        let follows_close = self.recording.closed_at.is_some_and(|close| is_near(close, body.latest));
        follows_close || loner.next_on_cpu.is_some_and(|next| next <= body.latest)
    }
}
