//! What varies between logs, and the record type numbers and sizes that follow from it.

use byteorder::{BigEndian, ByteOrder as _, LittleEndian};
use std::fmt;

pub(crate) const MAGIC: u8 = 0xEE;

/// A family of record layouts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Generation {
    /// hwpmc 2 and 3, up to FreeBSD 11: wall-clock stamps and no thread ids.
    A,
    /// hwpmc 9.3, FreeBSD 12 and 13.
    B9,
    /// hwpmc 10, from FreeBSD 14: an exec gives the program's load address.
    B10,
}

/// The recording machine's byte order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ByteOrder {
    /// Least significant byte first.
    Little,
    /// Most significant byte first.
    Big,
}

impl ByteOrder {
    /// Zero past the end: lengths are checked when a record is framed.
    #[inline]
    pub(crate) fn u32(self, bytes: &[u8], at: usize) -> u32 {
        match (bytes.get(at..at + 4), self) {
            (Some(field), Self::Little) => LittleEndian::read_u32(field),
            (Some(field), Self::Big) => BigEndian::read_u32(field),
            (None, _) => 0,
        }
    }

    #[inline]
    pub(crate) fn u64(self, bytes: &[u8], at: usize) -> u64 {
        match (bytes.get(at..at + 8), self) {
            (Some(field), Self::Little) => LittleEndian::read_u64(field),
            (Some(field), Self::Big) => BigEndian::read_u64(field),
            (None, _) => 0,
        }
    }

    /// The kernel writes 64-bit payload values as two words, low half first in either order.
    #[inline]
    pub(crate) fn split_u64(self, bytes: &[u8], at: usize) -> u64 {
        match self {
            Self::Little => self.u64(bytes, at),
            Self::Big => self.u64(bytes, at).rotate_left(32),
        }
    }
}

/// The size of the recording kernel's pointers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WordSize {
    /// A 32-bit kernel.
    Four = 4,
    /// A 64-bit kernel.
    Eight = 8,
}

impl WordSize {
    /// The size in bytes.
    pub fn bytes(self) -> usize {
        self as usize
    }
}

/// The driver's version word: major (8 bits), minor (8) and patch (16).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u32);

impl Version {
    /// `None` for versions whose layout is unknown, or changed from week to week.
    pub fn generation(self) -> Option<Generation> {
        match self.0.to_be_bytes() {
            [2 | 3, ..] => Some(Generation::A),
            [9, 3..=255, ..] => Some(Generation::B9),
            [10, ..] => Some(Generation::B10),
            _ => None,
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [major, minor, ..] = self.0.to_be_bytes();
        write!(f, "{major}.{minor}")
    }
}

/// All that is needed to decode a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Layout {
    /// Which fields the records have.
    pub generation: Generation,
    /// The order of the bytes in a field.
    pub byte_order: ByteOrder,
    /// Not stated in a log. Where the CPU type leaves it open, it reads as 8 until the first
    /// record with an address settles it.
    pub word_size: WordSize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    CloseLog,
    DropNotify,
    Initialize,
    PcSample,
    Allocate,
    Attach,
    Detach,
    ContextSwitch,
    Exec,
    ProcessTotal,
    Fork,
    Exit,
    UserData,
    MapIn,
    MapOut,
    CallChain,
    AllocateNamed,
    ThreadCreate,
    ThreadExit,
    ProcessCreate,
    Unknown,
}

/// Kinds by type number.
#[rustfmt::skip]
const KINDS_A: &[Kind] = { use Kind::*; &[
    CloseLog, DropNotify, Initialize, Unknown, PcSample, Allocate, Attach, Detach, ContextSwitch,
    Exec, ProcessTotal, Fork, Exit, UserData, MapIn, MapOut, CallChain, AllocateNamed,
] };
#[rustfmt::skip]
const KINDS_B: &[Kind] = { use Kind::*; &[
    Unknown, CloseLog, DropNotify, Initialize, Unknown, Allocate, Attach, Detach, ContextSwitch,
    Exec, ProcessTotal, Fork, Exit, UserData, MapIn, MapOut, CallChain, AllocateNamed,
    ThreadCreate, ThreadExit, ProcessCreate,
] };

/// The first word of a record.
#[derive(Clone, Copy)]
pub(crate) struct Header {
    pub number: u8,
    pub len: usize,
}

impl Header {
    #[inline]
    pub fn read(order: ByteOrder, bytes: &[u8]) -> Option<Self> {
        let word = order.u32(bytes, 0);
        let (number, len) = ((word >> 16) as u8, (word & 0xFFFF) as usize);
        (word >> 24 == u32::from(MAGIC) && len % 4 == 0).then_some(Self { number, len })
    }
}

impl Layout {
    /// A layout from its parts.
    pub fn new(generation: Generation, byte_order: ByteOrder, word_size: WordSize) -> Self {
        Self { generation, byte_order, word_size }
    }

    #[inline]
    pub(crate) fn is_a(self) -> bool {
        self.generation == Generation::A
    }

    #[inline]
    fn kinds(self) -> &'static [Kind] {
        if self.is_a() { KINDS_A } else { KINDS_B }
    }

    #[inline]
    pub(crate) fn kind(self, number: u8) -> Kind {
        self.kinds().get(usize::from(number)).copied().unwrap_or(Kind::Unknown)
    }

    pub(crate) fn number(self, kind: Kind) -> Option<u8> {
        (0..).zip(self.kinds()).find_map(|(number, &known)| (known == kind).then_some(number))
    }

    /// The size of a record's fixed fields, which is where a path or a chain starts.
    #[inline]
    pub(crate) fn fixed_len(self, kind: Kind) -> usize {
        let word = self.word_size.bytes();
        let (a, b) = match kind {
            Kind::CallChain => (24, 32),
            Kind::CloseLog | Kind::DropNotify | Kind::Unknown => (12, 16),
            Kind::Initialize => (20, 104),
            Kind::PcSample => (24 + word, 0),
            Kind::Allocate => (24, 40),
            Kind::AllocateNamed => (88, 96),
            Kind::Attach | Kind::Detach | Kind::Fork => (20, 24),
            Kind::ContextSwitch => (28, 40),
            Kind::Exec if self.generation == Generation::B10 => (0, 24 + 2 * word),
            Kind::Exec => (20 + word, 24 + word),
            Kind::ProcessTotal => (28, 32),
            Kind::Exit | Kind::UserData | Kind::ThreadExit => (16, 24),
            Kind::MapIn => (16 + word, 24 + word),
            Kind::MapOut => (16 + 2 * word, 24 + 2 * word),
            Kind::ThreadCreate => (0, 52),
            Kind::ProcessCreate => (0, 44),
        };
        if self.is_a() { a } else { b }
    }

    /// The kind and length of the record that `bytes` starts with, if its header can be one.
    #[inline]
    pub(crate) fn header(self, bytes: &[u8]) -> Option<(Kind, usize)> {
        let header = Header::read(self.byte_order, bytes)?;
        let kind = self.kind(header.number);
        (header.len >= self.fixed_len(kind)).then_some((kind, header.len))
    }

    /// Whether a path starts where this layout puts it, and ends in the record's last word.
    pub(crate) fn path_fits(self, kind: Kind, record: &[u8]) -> bool {
        let path = record.get(self.fixed_len(kind)..).unwrap_or_default();
        memchr::memchr(0, path).is_some_and(|nul| path.len() - nul <= 4)
    }
}
