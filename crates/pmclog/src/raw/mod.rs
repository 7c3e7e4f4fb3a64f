//! The records as they are stored, with no parsing. The reader and the writer share these structs.
//!
//! A record is a header ([`a::Header`] or [`b::Header`]), then one of the other structs, and then for
//! some types a path, a name or a call chain. The structs here are the same in every generation. A type
//! parameter `W` is the kernel's pointer, a [`Word`](crate::field::Word). FreeBSD's `hwpmc_logging.c` is
//! the authority for all of them.

pub(crate) mod a;
pub(crate) mod b;
pub(crate) mod prefix;

use crate::field::{ByteOrder, I32, U32};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

/// Every record's length is a multiple of this.
pub(crate) const RECORD_ALIGN: usize = 4;

/// The first word of a record. From the top, it has [`Self::MAGIC`], a byte of type and 16 bits of length.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(transparent)]
pub(crate) struct HeaderWord(U32);

impl HeaderWord {
    pub const LEN: usize = size_of::<Self>();
    pub const MAGIC: u8 = 0xEE;
    const MAGIC_SHIFT: u32 = 24;
    const TYPE_SHIFT: u32 = 16;
    const MAGIC_BITS: u32 = 0xFF << Self::MAGIC_SHIFT;
    const TYPE_BITS: u32 = 0xFF << Self::TYPE_SHIFT;

    #[inline(always)]
    pub fn new(order: ByteOrder, number: u8, len: u16) -> Self {
        Self(U32::new(order, Self::top_half(number) | u32::from(len)))
    }

    #[inline(always)]
    fn top_half(number: u8) -> u32 {
        u32::from(Self::MAGIC) << Self::MAGIC_SHIFT | u32::from(number) << Self::TYPE_SHIFT
    }

    /// The record's type number.
    #[inline(always)]
    pub fn number(self, order: ByteOrder) -> u8 {
        (self.0.get(order) >> Self::TYPE_SHIFT) as u8
    }

    /// The record's length, with its header.
    #[inline(always)]
    pub fn record_len(self, order: ByteOrder) -> usize {
        usize::from(self.0.get(order) as u16)
    }

    /// Whether the word has the magic byte and an aligned length.
    #[inline(always)]
    pub fn is_valid(self, order: ByteOrder) -> bool {
        let tested = Self::MAGIC_BITS | (RECORD_ALIGN as u32 - 1);
        self.0.get(order) & tested == Self::top_half(0)
    }

    /// Whether the word has the magic byte, the type `number` and a length that is a multiple of `align`,
    /// which is a power of two. It takes one comparison.
    #[inline(always)]
    pub fn is_aligned_type(self, order: ByteOrder, number: u8, align: usize) -> bool {
        let tested = Self::MAGIC_BITS | Self::TYPE_BITS | (align as u32 - 1);
        self.0.get(order) & tested == Self::top_half(number)
    }
}

/// The bits of a call chain's `cpuflags`.
pub(crate) mod cpuflags {
    /// The sample hit user mode.
    pub const USER_MODE: u32 = 1;
    /// A [`PartTable`](super::PartTable) and its parts come before the addresses.
    pub const MULTIPART: u32 = 2;
    /// The CPU's number is the top half.
    pub const CPU_SHIFT: u32 = 16;
    /// No kernel sets these: the undefined flags, and those of a CPU number of 16,384 or more.
    pub const NEVER_SET: u32 = 0xC000_FFFC;
}

/// The start of a multipart sample's address area.
pub(crate) type PartTable = [PartSlot; 4];

/// One place in a [`PartTable`].
#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub(crate) struct PartSlot {
    /// The part's type. [`Self::CALL_CHAIN`] and anything lower ends the table.
    pub kind: u8,
    /// The part's length in words.
    pub words: u8,
}

impl PartSlot {
    /// The type of the call chain itself, which follows all parts. Type 0 is an unused place.
    pub const CALL_CHAIN: u8 = 1;
}

/// The start of `INITIALIZE`, and all of it in generation A.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub(crate) struct Initialize {
    /// The driver's version word.
    pub version: U32,
    /// The driver's `pmc_cputype`.
    pub cputype: U32,
}

/// The body of `DROPNOTIFY` from a development kernel. Other kernels give it none.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub(crate) struct DropNotify {
    /// The counter whose samples were lost.
    pub pmcid: U32,
    /// The CPU that lost them.
    pub cpu: U32,
    /// A bit for each reason.
    pub reasons: U32,
    /// How many were lost since the last such record.
    pub samples: U32,
}

/// `PMCDETACH`, and `PMCATTACH` up to its path.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub(crate) struct PmcAttach {
    /// The counter.
    pub pmcid: U32,
    /// The process.
    pub pid: I32,
}

/// `PROCFORK`.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub(crate) struct ProcFork {
    /// The process that forked.
    pub parent: I32,
    /// The new process.
    pub child: I32,
}
