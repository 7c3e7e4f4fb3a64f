//! How perf's records are framed.

use super::fields::Fields;
use byteorder::{BigEndian, LittleEndian};
use linux_perf_event_reader::PerfEventHeader;

/// `linux-perf-event-reader` does not know this type of the kernel's.
pub(super) const PERF_RECORD_CALLCHAIN_DEFERRED: u32 = 22;

// perf itself writes records of these types. `linux-perf-event-reader` has the kernel's types.
pub(super) const PERF_RECORD_HEADER_ATTR: u32 = 64;
pub(super) const PERF_RECORD_HEADER_TRACING_DATA: u32 = 66;
pub(super) const PERF_RECORD_HEADER_BUILD_ID: u32 = 67;
pub(super) const PERF_RECORD_AUXTRACE: u32 = 71;
pub(super) const PERF_RECORD_EVENT_UPDATE: u32 = 78;
pub(super) const PERF_RECORD_HEADER_FEATURE: u32 = 80;
pub(super) const PERF_RECORD_COMPRESSED: u32 = 81;
pub(super) const PERF_RECORD_COMPRESSED2: u32 = 83;

/// A higher type, like a type of 0, is taken as a sign of corruption.
const HIGHEST_TYPE: u32 = 255;

#[derive(Clone, Copy)]
pub(super) struct PerfRecord<'a> {
    pub record_type: u32,
    /// The CPU's mode, and flags whose meaning depends on the type.
    pub misc: u16,
    /// The length in bytes, with the record's header.
    pub len: u16,
    pub body: Fields<'a>,
}

impl<'a> PerfRecord<'a> {
    /// Returns the record that `bytes` begin with, unless it is cut off or corrupt.
    #[inline]
    pub fn first_of(bytes: Fields<'a>) -> Option<Self> {
        let header = if bytes.is_big_endian {
            PerfEventHeader::parse::<_, BigEndian>(bytes.rest).ok()?
        } else {
            PerfEventHeader::parse::<_, LittleEndian>(bytes.rest).ok()?
        };
        if !(1..=HIGHEST_TYPE).contains(&header.type_) {
            return None;
        }
        let rest = bytes.rest.get(PerfEventHeader::STRUCT_SIZE..header.size.into())?;
        let body = Fields { rest, ..bytes };
        Some(Self { record_type: header.type_, misc: header.misc, len: header.size, body })
    }
}
