//! The first pass, which walks from record to record and keeps those that are not samples.
//!
//! A record's start cannot be found with certainty from the middle of a log. So each region of the file is
//! walked from a guess, in parallel, and the result counts only if the walk before it ended exactly there.
//! For example, if a region starts at byte 1000 and its first record is guessed to be at 1016, but the walk
//! before it ends at 1040, then the region is walked again from 1040.

use super::clock::MendedStamps;
use super::header::{RecordingHeader, RecordingPrefix};
use super::lost_header::{self, LONGEST_INITIALIZE};
use super::scan_result::{Framing, ScanResult};
use super::strays;
use crate::input::damage::Damage;
use crate::input::store::Store;
use crate::limits::{self, Usage};
use pmcconv_model::Error;
use pmclog::{Checkpoint, Fault, Reader, Record, Records, WordSize};
use rayon::prelude::*;

const REGION_LEN: u64 = 4 << 20;
/// The first region is walked alone, to learn the layout.
const FIRST_REGION_LEN: u64 = 128 << 10;
/// This is enough for a guess to see several of the longest records.
const GUESS_LEN: usize = 36 << 10;
/// Each thread walks about this many regions before the limits are checked, which bounds the memory taken.
const REGIONS_PER_THREAD: usize = 16;

/// A place in the log, with what a reader knows when it gets there.
#[derive(Clone, Copy, PartialEq, Eq)]
struct LogPosition {
    offset: u64,
    checkpoint: Checkpoint,
}

/// What a walk through one region found.
struct RegionScan {
    start: LogPosition,
    end: LogPosition,
    /// The first part goes on from the region before. Each of the others starts a recording.
    parts: Vec<ScanResult>,
    damage: Damage,
}

/// What the first pass found in a whole log.
#[derive(Default)]
pub(super) struct LogScan {
    /// There is at least one, and each has its header and its framing.
    pub recordings: Vec<ScanResult>,
    pub damage: Damage,
    record_count: usize,
    /// This covers all the recordings but the last.
    earlier_usage: Usage,
}

/// Returns what a reader knows at the start of a log. `word_size` is the user's, if one was given.
pub(super) fn first_checkpoint(word_size: Option<WordSize>) -> Checkpoint {
    word_size.map_or_else(Checkpoint::default, Checkpoint::with_word_size)
}

/// Returns the error for a log in which no recording starts.
pub(super) fn no_recording(damage: &Damage) -> Error {
    Error::Invalid(damage.first().unwrap_or("the log has no records").into())
}

/// Scans a log. If it has stray stamps, it is scanned again with those mended.
pub(super) fn scan(store: &Store, word_size: Option<WordSize>) -> Result<LogScan, Error> {
    let mut log = scan_once(store, &MendedStamps::default(), word_size)?;
    let mut strays = Vec::new();
    for recording in &log.recordings {
        strays.extend(strays::find(store, recording)?);
    }
    if !strays.is_empty() {
        drop(log);
        let mended = MendedStamps::new(strays.iter().map(|stray| stray.mended).collect());
        log = scan_once(store, &mended, word_size)?;
    }
    for stray in strays {
        let fault = "a record's time is damaged, so it takes the time of the record beside it";
        log.damage.add(format_args!("at byte {}: {fault}", stray.offset), 0);
    }
    for fault in log.recordings.iter().filter_map(|recording| recording.header.as_ref()?.frequency_fault()) {
        log.damage.add(fault, 0);
    }
    Ok(log)
}

fn scan_once(store: &Store, mended: &MendedStamps, word_size: Option<WordSize>) -> Result<LogScan, Error> {
    let mut log = LogScan::default();
    let start = LogPosition { offset: 0, checkpoint: first_checkpoint(word_size) };
    let mut first_region = walk(store, mended, start, FIRST_REGION_LEN)?;
    if let Some(part) = first_region.parts.first_mut() {
        part.header = rebuild_header(store, mended, part)?;
    }
    let mut position = first_region.end;
    log.append(first_region)?;

    let region_starts: Vec<_> = (FIRST_REGION_LEN..store.len()).step_by(REGION_LEN as usize).collect();
    for region_starts in region_starts.chunks(REGIONS_PER_THREAD * rayon::current_num_threads()) {
        let walk_region = |&start: &u64| walk_from_guess(store, mended, start, position.checkpoint);
        let guesses: Vec<_> = region_starts.par_iter().with_max_len(1).map(walk_region).collect();
        for (region_start, guess) in region_starts.iter().zip(guesses) {
            let region = match guess {
                Some(region) if region.start == position => region,
                _ => walk(store, mended, position, region_start + REGION_LEN)?,
            };
            position = region.end;
            log.append(region)?;
        }
    }
    if log.recordings.is_empty() {
        return Err(no_recording(&log.damage));
    }
    for recording in &mut log.recordings {
        recording.mended_stamps = mended.clone();
    }
    Ok(log)
}

/// Returns a header for the records that come before any INITIALIZE, if there are such records.
fn rebuild_header(
    store: &Store,
    mended: &MendedStamps,
    part: &ScanResult,
) -> Result<Option<RecordingHeader>, Error> {
    let (Some(block), Some(framing)) = (part.blocks.first(), part.framing) else {
        return Ok(None);
    };
    let mut start_buffer = Vec::new();
    let mut block_buffer = Vec::new();
    let start_of_log = store.read(0, LONGEST_INITIALIZE, &mut start_buffer)?;
    let bytes = mended.read_block(store, block, &mut block_buffer)?;
    let first = Records::resume(bytes, framing.checkpoint, block.offset).flatten().next();
    Ok(first.and_then(|first| lost_header::rebuild(start_of_log, &first, framing.layout)))
}

/// Walks a region from what looks like its first record. An error is left for the second walk to report.
fn walk_from_guess(
    store: &Store,
    mended: &MendedStamps,
    region_start: u64,
    checkpoint: Checkpoint,
) -> Option<RegionScan> {
    let skipped = checkpoint.guess_boundary(store.read(region_start, GUESS_LEN, &mut Vec::new()).ok()?)?;
    let start = LogPosition { offset: region_start + skipped as u64, checkpoint };
    walk(store, mended, start, region_start + REGION_LEN).ok()
}

/// Walks from `start` to the first record at or after the offset `limit`.
fn walk(store: &Store, mended: &MendedStamps, start: LogPosition, limit: u64) -> Result<RegionScan, Error> {
    let mut reader = Reader::resume(mended.reader(store, start.offset), start.checkpoint, start.offset);
    let mut parts = Vec::new();
    let mut part = ScanResult::default();
    let mut damage = Damage::default();
    // A prefix belongs to the recording after it, so a walk never ends between the two.
    let mut pending_prefix = None;
    while reader.offset() < limit || pending_prefix.is_some() {
        let entry = match reader.next_entry() {
            None => break,
            Some(Ok(entry)) => entry,
            Some(Err(pmclog::Error { offset, fault: Fault::Io(cause), .. })) => {
                return Err(Error::Read { offset, cause });
            }
            Some(Err(error)) => {
                damage.add(&error, error.skipped);
                continue;
            }
        };
        match entry.record() {
            Record::Prefix(prefix) => {
                pending_prefix = Some(RecordingPrefix::new(&prefix));
                continue;
            }
            Record::Initialize(record) => {
                limits::RECORDINGS.check(parts.len())?;
                parts.push(std::mem::take(&mut part).finish());
                part.header = Some(RecordingHeader::new(&entry, &record, pending_prefix.take()));
            }
            _ => pending_prefix = None,
        }
        part.add(&entry);
        let layout = entry.layout;
        part.framing = Some(Framing { layout, checkpoint: reader.checkpoint() });
        part.add_plain_samples(&mut reader, limit);
    }
    parts.push(part.finish());
    let end = LogPosition { offset: reader.offset(), checkpoint: reader.checkpoint() };
    Ok(RegionScan { start, end, parts, damage })
}

impl LogScan {
    /// Adds the next region, and checks the limits.
    fn append(&mut self, region: RegionScan) -> Result<(), Error> {
        self.damage.append(region.damage);
        for part in region.parts {
            self.record_count += part.record_count();
            if part.header.is_some() {
                self.start_recording()?;
            }
            if let Some(recording) = self.recordings.last_mut() {
                recording.append(part);
                self.earlier_usage.plus(recording.usage())?;
                limits::COUNTERS.check(recording.sample_counts.len())?;
            }
        }
        limits::RECORDINGS.check(self.recordings.len())?;
        limits::RECORDS.check(self.record_count)
    }

    fn start_recording(&mut self) -> Result<(), Error> {
        if let Some(ended) = self.recordings.last() {
            self.earlier_usage = self.earlier_usage.plus(ended.usage())?;
            self.record_count += ended.sample_counts.len();
        }
        self.recordings.push(ScanResult::default());
        Ok(())
    }
}
