//! Strays in generation A, where file order is time order.
//!
//! The time of day can be set, but then it stays set. So a stamp is a stray if the records on both sides of it
//! agree with each other and not with it.

use super::stamped::{BlockReader, LONGEST_SILENCE_SECONDS, RecordKind, StampedRecord, Stray};
use crate::formats::hwpmc::clock::WallClock;
use crate::formats::hwpmc::scan_result::ScanResult;
use crate::input::blocks::Block;
use pmcconv_model::Error;
use pmclog::Stamp;
use rayon::prelude::*;

const NANOSECONDS_PER_SECOND: u32 = 1_000_000_000;
/// Four records within this time are so close that no wrap of the nanoseconds hides among them.
const BUSY_NANOSECONDS: u32 = 10_000_000;
/// An idle gap of this many seconds or more is seldom exactly what one flipped bit would make it.
const SHORTEST_TELLING_FLIP: u32 = 256;

#[derive(Clone, Copy)]
struct TimeOfDay {
    seconds: u32,
    nanoseconds: u32,
}

pub(super) fn find(reader: &BlockReader<'_>, recording: &ScanResult) -> Result<Vec<Stray>, Error> {
    // A stamp that is out of order starts a run or ends one.
    let is_suspect =
        |block: &&Block| recording.stamps.has_break_in(block.offset..=block.offset + block.len as u64);
    let suspects = recording.blocks.par_iter().filter(is_suspect);
    let strays = suspects.map(|block| Ok(find_in_block(&reader.read(block)?)));
    Ok(strays.collect::<Result<Vec<_>, Error>>()?.into_iter().flatten().collect())
}

fn find_in_block(records: &[StampedRecord]) -> Vec<Stray> {
    let times: Vec<_> = records.iter().map(time_of_day).collect();
    let mut strays = Vec::new();
    for (index, record) in records.iter().enumerate() {
        let time = times[index];
        let is_stray = match (&times[..index], &times[index + 1..]) {
            (before @ [_, ..], after @ [_, ..]) => is_out_of_place(before, time, after),
            ([], [next, second, ..]) => {
                // Counters are set up as soon as the log is opened.
                let is_prompt =
                    record.kind == RecordKind::Initialize && records[1].kind == RecordKind::Allocate;
                let is_early = is_prompt && next.seconds.saturating_sub(time.seconds) > 1;
                next.seconds == second.seconds
                    && (is_early || time.seconds > next.seconds || is_far(time, *next))
            }
            ([.., second, previous], []) => {
                previous.seconds == second.seconds
                    && (time.seconds < previous.seconds || is_far(time, *previous))
            }
            _ => false,
        };
        if is_stray {
            strays.push(record.mended_from(&records[index.checked_sub(1).unwrap_or(1)]));
        }
    }
    strays
}

fn time_of_day(record: &StampedRecord) -> TimeOfDay {
    match record.stamp {
        Stamp::WallClock { seconds, nanoseconds } => TimeOfDay { seconds, nanoseconds },
        Stamp::Ticks(_) => TimeOfDay { seconds: 0, nanoseconds: 0 },
    }
}

/// Whether `time` is wrong by the evidence of its only `neighbour`.
fn is_far(time: TimeOfDay, neighbour: TimeOfDay) -> bool {
    let gap = time.seconds.abs_diff(neighbour.seconds);
    let is_flipped = (time.seconds ^ neighbour.seconds).is_power_of_two() && gap >= SHORTEST_TELLING_FLIP;
    is_flipped || gap > LONGEST_SILENCE_SECONDS || time.nanoseconds >= NANOSECONDS_PER_SECOND
}

/// Whether `time` cannot lie between the times `before` and `after` it. Neither of those is empty.
fn is_out_of_place(before: &[TimeOfDay], time: TimeOfDay, after: &[TimeOfDay]) -> bool {
    let previous = before[before.len() - 1];
    let next = after[0];
    if previous.seconds > next.seconds {
        return false;
    }
    if !(previous.seconds..=next.seconds).contains(&time.seconds) {
        // If the neighbour that disagrees is the stray itself, the record beyond it agrees.
        let beyond = if time.seconds < previous.seconds { before.iter().rev().nth(1) } else { after.get(1) };
        return beyond
            .is_none_or(|beyond| beyond.seconds.cmp(&time.seconds) == previous.seconds.cmp(&time.seconds));
    }
    let is_masked = |time: TimeOfDay| WallClock::could_be_masked(time.nanoseconds);
    let is_alone_unmasked = !is_masked(time) && is_masked(next) && time.seconds == next.seconds;
    if time.nanoseconds >= NANOSECONDS_PER_SECOND || (is_alone_unmasked && is_masked(previous)) {
        return true;
    }
    let ([.., first, _], [_, last, ..]) = (before, after) else {
        return false;
    };
    let is_busy = first.seconds == last.seconds
        && [*first, previous, next, *last].is_sorted_by_key(|time| time.nanoseconds)
        && last.nanoseconds - first.nanoseconds <= BUSY_NANOSECONDS;
    let room = previous.nanoseconds..=next.nanoseconds;
    is_busy
        && !room.contains(&time.nanoseconds)
        && (0..u32::BITS).any(|bit| room.contains(&(time.nanoseconds ^ (1 << bit))))
}
