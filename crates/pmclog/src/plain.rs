//! The one kind of record that large logs consist of, decoded with no test of the layout.

use crate::counter::CounterId;
use crate::field::ByteOrder;
use crate::layout::{Layout, WordSize};
use crate::raw::{HeaderWord, b, cpuflags};
use crate::swallowed;
use zerocopy::{FromBytes, Immutable, KnownLayout, Unaligned};

const ORDER: ByteOrder = ByteOrder::Little;
/// The type number of `CALLCHAIN`.
const CALL_CHAIN: u8 = 16;

/// Whether a reader has accepted some bytes as whole records before.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reading {
    First,
    /// No length has swallowed other records, since the first reading would have skipped that one.
    Again,
}

/// All of a plain sample but its addresses, so that one test of the length covers it.
#[derive(FromBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Head {
    header: b::Header,
    chain: b::CallChain,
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
    /// Each address is in little-endian order.
    pub addresses: &'a [[u8; 8]],
}

impl<'a> PlainSample<'a> {
    /// Whether the samples of `layout` can be plain.
    #[inline(always)]
    pub(crate) fn occurs_in(layout: Layout) -> bool {
        !layout.is_a() && layout.byte_order == ORDER && layout.word_size == WordSize::Eight
    }

    /// The plain sample that `bytes` start with, if another record's header follows it.
    #[inline(always)]
    pub(crate) fn parse(bytes: &'a [u8], offset: u64, reading: Reading) -> Option<Self> {
        let (Head { header, chain }, rest) = Head::ref_from_prefix(bytes).ok()?;
        let len = header.word.record_len(ORDER);
        let flags = chain.cpuflags.get(ORDER);
        // A length below the head's wraps around, and so fails the same test as one that is too long.
        let (addresses, next) = rest.split_at_checked(len.wrapping_sub(size_of::<Head>()))?;
        let is_plain = header.word.is_aligned_type(ORDER, CALL_CHAIN, size_of::<u64>())
            && flags & cpuflags::MULTIPART == 0
            && (reading == Reading::Again || !swallowed::is_suspect(ORDER, addresses))
            && HeaderWord::ref_from_prefix(next).is_ok_and(|(word, _)| word.is_valid(ORDER));
        is_plain.then_some(Self {
            offset,
            len,
            ticks: header.tsc.get(ORDER),
            pid: chain.pid.get(ORDER),
            tid: chain.tid.get(ORDER),
            counter: CounterId(chain.pmcid.get(ORDER)),
            cpu: (flags >> cpuflags::CPU_SHIFT) as u16,
            user_mode: flags & cpuflags::USER_MODE != 0,
            addresses: addresses.as_chunks().0,
        })
    }
}
