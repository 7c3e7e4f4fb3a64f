//! A copy of an hwpmc log, with only the samples that a view keeps.
//!
//! pmcstat replays a log in file order and stops at CLOSELOG. So the copy is in time order and has CLOSELOG
//! last, and pmcstat sees all of its samples.
//!
//! Generation A's times are restored by counting the wraps of their nanoseconds, which a copy with few records
//! may not show. So a copy that leaves samples out gets the whole nanoseconds in its stamps. A reader can tell
//! that they are whole only if some stamp lies past the first wrap of its second. If none does, CLOSELOG is put there.

use super::clock::{WallClock, raw_time};
use super::read::NAME;
use super::scan::scan;
use super::scan_result::{Framing, ScanResult};
use crate::formats::job::Job;
use crate::formats::record_filter::RecordFilter;
use crate::history::RawTime;
use crate::input::blocks::Block;
use crate::input::store::Store;
use crate::sink::Sink;
use pmcconv_model::{Account, Error, TimeOrder};
use pmclog::{ByteOrder, Entry, Record, Records, Stamp, Writer};
use std::io::{BufWriter, Write};

/// INITIALIZE comes first, whatever the stamps say.
const TIME_OF_INITIALIZE: RawTime = RawTime::MIN;

struct CopiedRecord {
    stamp: Stamp,
    bytes: Vec<u8>,
}

impl CopiedRecord {
    /// With a `clock`, the nanoseconds of the stamp are made whole.
    fn new(entry: &Entry<'_>, clock: Option<&WallClock>) -> Self {
        let mut copy = Self { stamp: entry.stamp(), bytes: entry.bytes.to_vec() };
        if let Some(clock) = clock
            && let Stamp::WallClock { nanoseconds, .. } = &mut copy.stamp
        {
            *nanoseconds = clock.whole_nanoseconds(raw_time(entry), *nanoseconds);
            let stored = match entry.layout.byte_order {
                ByteOrder::Little => nanoseconds.to_le_bytes(),
                ByteOrder::Big => nanoseconds.to_be_bytes(),
            };
            // The seconds come first.
            let start = entry.layout.stamp_offset() + size_of::<u32>();
            copy.bytes[start..][..stored.len()].copy_from_slice(&stored);
        }
        copy
    }
}

/// What becomes of the records of one recording.
struct Selection<'a> {
    kept: &'a RecordFilter,
    /// This is there if stamps must be made whole.
    clock: Option<WallClock>,
}

pub(crate) fn write(job: &Job<'_>, sink: Sink<'_>) -> Result<Account, Error> {
    let Some(store) = job.imported.bytes_in_format(NAME) else {
        let message = "a pmclog can only be made from one hwpmc log, whose records it copies";
        return Err(Error::Unavailable(message.into()));
    };
    let (kept, mut account) = RecordFilter::find(job.imported, job.view)?;
    // Records are copied as they are, so names play no part unless they chose the samples.
    if !job.view.filter.chooses_by_function() {
        account.diagnostics.retain(|diagnostic| !diagnostic.is_about_missing_files());
    }
    let recordings = scan(store, job.imported.options.word_size)?.recordings;
    let keeps_all =
        job.profile.events.iter().zip(&account.kept).all(|(event, kept)| kept.samples == event.samples);
    let mut sink = BufWriter::new(sink);
    for (index, recording) in recordings.iter().enumerate() {
        let Some(framing) = recording.framing else {
            continue;
        };
        let clock = (!keeps_all).then(|| WallClock::new(&recording.stamps));
        let last_stamp =
            copy_recording(store, recording, framing, &Selection { kept: &kept, clock }, &mut sink)?;
        if let Some(stamp) = last_stamp
            && index + 1 == recordings.len()
        {
            Writer::new(&mut sink, framing.layout).write(stamp, &Record::CloseLog)?;
        }
    }
    sink.flush()?;
    Ok(account)
}

/// Copies the records of a recording in time order, and returns the stamp for a CLOSELOG after them.
fn copy_recording(
    store: &Store,
    recording: &ScanResult,
    framing: Framing,
    selection: &Selection<'_>,
    sink: &mut impl Write,
) -> Result<Option<Stamp>, Error> {
    if let Some(header) = &recording.header {
        sink.write_all(&header.rebuilt_record)?;
    }
    let mut blocks = recording.blocks.to_vec();
    if let Some(first) = blocks.first_mut() {
        first.earliest = TIME_OF_INITIALIZE;
    }
    blocks.sort_by_key(|block| block.earliest);

    let mut pending = TimeOrder::default();
    let mut buffer = Vec::new();
    let mut last_stamp = None;
    let mut looks_masked = selection.clock.is_some();
    for (index, block) in blocks.iter().enumerate() {
        let bytes = recording.mended_stamps.read_block(store, block, &mut buffer)?;
        add_block(Records::resume(bytes, framing.checkpoint, block.offset), block, selection, &mut pending)?;
        // No record that is still to be read is earlier than this.
        let horizon = blocks.get(index + 1).map_or(RawTime::MAX, |next| next.earliest);
        while let Some((_, record)) = pending.pop_until(horizon) {
            sink.write_all(&record.bytes)?;
            last_stamp = Some(record.stamp);
            looks_masked &= could_be_masked(record.stamp);
        }
    }
    if looks_masked && let Some(Stamp::WallClock { nanoseconds, .. }) = &mut last_stamp {
        *nanoseconds = WallClock::WRAP_NANOSECONDS;
    }
    Ok(last_stamp)
}

fn could_be_masked(stamp: Stamp) -> bool {
    matches!(stamp, Stamp::WallClock { nanoseconds, .. } if WallClock::could_be_masked(nanoseconds))
}

/// Adds to `pending` those of a block's records that are to be copied.
fn add_block(
    records: Records<'_>,
    block: &Block,
    selection: &Selection<'_>,
    pending: &mut TimeOrder<CopiedRecord>,
) -> Result<(), Error> {
    let mut copies = Vec::new();
    let mut samples = 0;
    for entry in records.flatten() {
        let time = match entry.record() {
            Record::Initialize(_) => TIME_OF_INITIALIZE,
            // pmcstat stops at CLOSELOG, and gives up at a type that it does not know.
            Record::CloseLog | Record::Unknown { .. } => continue,
            Record::CallChain(_) | Record::PcSample { .. } => {
                samples += 1;
                if !selection.kept.contains(entry.offset) {
                    continue;
                }
                raw_time(&entry)
            }
            _ => raw_time(&entry),
        };
        copies.push((time, CopiedRecord::new(&entry, selection.clock.as_ref())));
    }
    block.confirm(samples)?;
    pending.add(copies);
    Ok(())
}
