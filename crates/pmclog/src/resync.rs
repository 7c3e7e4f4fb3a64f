//! Finding records again after damage.
//!
//! Padding holds the headers of older records, so one good header proves nothing. A place counts
//! only if a run of records starts there, each of exactly its type's shape and all close in time.

use crate::decode::call_chain_fields;
use crate::detect::{self, Opening};
use crate::field::read_or_zero;
use crate::layout::{Header, Kind, Layout};
use crate::raw::{self, HeaderWord, a, b, cpuflags};
use std::ops::Range;

/// This many records in a row make a run.
const RUN: usize = 3;
/// A sample with 512 frames and four register parts fits, and nothing else is as long.
const MAX_RECORD_LEN: usize = 8 << 10;
/// The bytes that must follow a place for [`starts_run`] to judge it, unless the input ends there.
pub(crate) const LOOKAHEAD: usize = RUN * MAX_RECORD_LEN + HeaderWord::LEN;
/// Real pids are far below this.
const MAX_PID: i32 = 1 << 24;
/// The records of a run are less than a day or so apart, by generation A's clock.
const MAX_SECONDS_APART: u32 = 1 << 17;
/// This is about as long, at a few gigahertz.
const MAX_TICKS_APART: u64 = 1 << 47;

/// The first of `places` where a recording or a run of records starts.
pub(crate) fn find(layout: Option<Layout>, bytes: &[u8], places: Range<usize>) -> Option<usize> {
    // The magic byte is a header word's first when big-endian, and its last when little-endian.
    const LAST_BYTE: usize = HeaderWord::LEN - 1;
    let searched = &bytes[..bytes.len().min(places.end + LAST_BYTE)];
    memchr::memchr_iter(HeaderWord::MAGIC, searched).find_map(|magic| {
        let starts = [magic.wrapping_sub(LAST_BYTE), magic];
        starts.into_iter().filter(|at| places.contains(at)).find(|&at| {
            let rest = &bytes[at..];
            starts_recording(rest) || layout.is_some_and(|layout| starts_run(layout, rest))
        })
    })
}

fn starts_recording(bytes: &[u8]) -> bool {
    let Some(Opening::Supported { layout, len, .. }) = detect::opening(bytes) else {
        return false;
    };
    bytes.get(len..).is_some_and(|next| next.is_empty() || layout.header(next).is_some())
}

/// Like [`starts_run`], but the end of the input vouches for nothing.
pub(crate) fn starts_whole_run(layout: Layout, bytes: &[u8]) -> bool {
    let after_run = (0..RUN).try_fold(bytes, |rest, _| rest.get(layout.header(rest)?.len..));
    after_run.is_some() && starts_run(layout, bytes)
}

fn starts_run(layout: Layout, bytes: &[u8]) -> bool {
    let mut rest = bytes;
    for found in 0..RUN {
        let header = layout.header(rest).filter(|header| header.len <= MAX_RECORD_LEN);
        let Some(Header { kind, len }) = header else {
            // The end of the input, or of the data before a hole, vouches for a shorter run.
            let data_ends = rest.len() < HeaderWord::LEN || rest.starts_with(&[0; HeaderWord::LEN]);
            return (found > 0 && rest.is_empty()) || (found > 1 && data_ends) || starts_recording(rest);
        };
        let Some((record, next)) = rest.split_at_checked(len) else {
            return found > 1;
        };
        if kind == Kind::Initialize {
            return starts_recording(rest);
        }
        if !has_exact_shape(layout, kind, record) || !close_in_time(layout, bytes, record) {
            return false;
        }
        rest = next;
    }
    true
}

pub(crate) fn has_exact_shape(layout: Layout, kind: Kind, record: &[u8]) -> bool {
    let fixed_len = layout.fixed_len(kind);
    match kind {
        Kind::Unknown => false,
        Kind::CallChain => is_plausible_sample(layout, record),
        Kind::Attach | Kind::Exec | Kind::MapIn => layout.path_fits(kind, record),
        Kind::DropNotify => {
            record.len() == fixed_len || record.len() == fixed_len + size_of::<raw::DropNotify>()
        }
        _ => record.len() == fixed_len,
    }
}

fn is_plausible_sample(layout: Layout, record: &[u8]) -> bool {
    let Some((fields, addresses)) = call_chain_fields(layout, &record[layout.header_len()..]) else {
        return false;
    };
    !addresses.is_empty()
        && (0..MAX_PID).contains(&fields.pid.get(layout.byte_order))
        && fields.cpuflags.get(layout.byte_order) & cpuflags::NEVER_SET == 0
}

/// Whether two records' stamps are close. A stale header has addresses or text where its stamp would be.
fn close_in_time(layout: Layout, first: &[u8], second: &[u8]) -> bool {
    let order = layout.byte_order;
    if layout.is_a() {
        let seconds = |record| read_or_zero::<a::Header>(record).seconds.get(order);
        seconds(first).abs_diff(seconds(second)) < MAX_SECONDS_APART
    } else {
        let ticks = |record| read_or_zero::<b::Header>(record).tsc.get(order);
        ticks(first) != 0 && ticks(first).abs_diff(ticks(second)) < MAX_TICKS_APART
    }
}
