//! The one kind of record that large logs consist of, decoded with no test of the layout.

use crate::CounterId;
use crate::chain::{MULTIPART, USER_MODE};
use crate::layout::MAGIC;
use zerocopy::little_endian::{I32, U32, U64};
use zerocopy::{FromBytes, Immutable, KnownLayout, Unaligned};

const CALL_CHAIN: u32 = 16;

#[derive(FromBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Head {
    header: U32,
    spare: U32,
    ticks: U64,
    pid: I32,
    tid: U32,
    counter: U32,
    flags: U32,
}

/// A [`crate::CallChain`] from a little-endian 64-bit kernel of generation B, with no register parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are those of `Entry` and `CallChain`")]
pub struct PlainSample<'a> {
    pub offset: u64,
    /// The record's length.
    pub len: usize,
    pub ticks: u64,
    pub pid: i32,
    pub tid: u32,
    pub counter: CounterId,
    pub cpu: u16,
    pub user_mode: bool,
    /// Each in little-endian order.
    pub addresses: &'a [[u8; 8]],
}

impl<'a> PlainSample<'a> {
    /// `None` unless `bytes` start with one, and a record's header follows it.
    #[inline(always)]
    pub(crate) fn parse(bytes: &'a [u8], offset: u64) -> Option<Self> {
        let (head, rest) = Head::ref_from_prefix(bytes).ok()?;
        let (header, flags) = (head.header.get(), head.flags.get());
        let len = (header & 0xFFFF) as usize;
        let (addresses, next) = rest.split_at_checked(len.wrapping_sub(size_of::<Head>()))?;
        let is_plain = header & 0xFFFF_0007 == u32::from(MAGIC) << 24 | CALL_CHAIN << 16
            && flags & MULTIPART == 0
            && u32::from_le_bytes(*next.first_chunk()?) & 0xFF00_0003 == u32::from(MAGIC) << 24;
        is_plain.then_some(Self {
            offset,
            len,
            ticks: head.ticks.get(),
            pid: head.pid.get(),
            tid: head.tid.get(),
            counter: CounterId(head.counter.get()),
            cpu: (flags >> 16) as u16,
            user_mode: flags & USER_MODE != 0,
            addresses: addresses.as_chunks().0,
        })
    }
}
