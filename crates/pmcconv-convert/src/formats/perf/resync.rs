//! Recognising records where a damaged length hides them. They have no magic number, so it takes a run.

use super::attribute::Attributes;
use super::fields::{Fields, WORD_LEN};
use super::record::{
    PERF_RECORD_CALLCHAIN_DEFERRED, PERF_RECORD_COMPRESSED, PERF_RECORD_COMPRESSED2, PERF_RECORD_HEADER_ATTR,
    PerfRecord,
};
use super::sample::PerfSample;
use crate::input::store::Store;
use linux_perf_event_reader::constants::{PERF_RECORD_MMAP, PERF_RECORD_SAMPLE};
use pmcconv_model::Error;
use std::ops::Range;

/// This many recognisable records in a row end a damaged stretch.
const RUN: usize = 3;
const LONGEST_RECORD: usize = u16::MAX as usize;
/// This many places are tried for each read of the file.
const PLACES_PER_READ: usize = 256 << 10;

/// Tells whether the kernel or perf could have written a record with this header.
fn has_known_header(record: PerfRecord<'_>) -> bool {
    match record.record_type {
        PERF_RECORD_MMAP..=PERF_RECORD_CALLCHAIN_DEFERRED => u64::from(record.len) % WORD_LEN == 0,
        PERF_RECORD_HEADER_ATTR..=PERF_RECORD_COMPRESSED2 => true,
        _ => false,
    }
}

/// Tells whether `bytes` begin with `count` recognisable records, or hold fewer and nothing else.
fn starts_run(mut bytes: Fields<'_>, count: usize, attributes: &Attributes) -> bool {
    for _ in 0..count {
        let Some(record) = PerfRecord::first_of(bytes) else {
            return false;
        };
        let is_sample = record.record_type == PERF_RECORD_SAMPLE;
        if !has_known_header(record) || (is_sample && PerfSample::parse(record.body, attributes).is_none()) {
            return false;
        }
        bytes.take(record.len.into());
        if bytes.rest.is_empty() {
            break;
        }
    }
    true
}

/// Tells whether `tail`, the end of a record, holds records that a damaged length has swallowed.
#[inline]
pub(super) fn holds_records(mut tail: Fields<'_>, attributes: &Attributes) -> bool {
    while tail.rest.len() as u64 >= WORD_LEN {
        if starts_run(tail, RUN, attributes) {
            return true;
        }
        tail.take_words(1);
    }
    false
}

/// Tells whether a record's body may rightly hold what looks like records.
pub(super) fn is_container(record: PerfRecord<'_>) -> bool {
    matches!(record.record_type, PERF_RECORD_COMPRESSED | PERF_RECORD_COMPRESSED2)
}

/// Returns the first offset in `range` at which a run of records starts, or else its end.
pub(super) fn next_run(
    store: &Store,
    range: Range<u64>,
    is_big_endian: bool,
    attributes: &Attributes,
) -> Result<u64, Error> {
    let mut buffer = Vec::new();
    for offset in range.clone().step_by(PLACES_PER_READ) {
        let len = (range.end - offset).min((PLACES_PER_READ + RUN * LONGEST_RECORD) as u64);
        let bytes = store.read(offset, len as usize, &mut buffer)?;
        let is_start =
            |&at: &usize| starts_run(Fields { rest: &bytes[at..], is_big_endian }, RUN, attributes);
        if let Some(at) = (0..bytes.len().min(PLACES_PER_READ)).find(is_start) {
            return Ok(offset + at as u64);
        }
    }
    Ok(range.end)
}
