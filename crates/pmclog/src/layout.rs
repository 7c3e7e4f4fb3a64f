//! What varies between logs, and the record type numbers and sizes that follow from it.

use crate::field::{ByteOrder, Split64, U32, Word, read_or_zero};
use crate::raw::{self, HeaderWord, RECORD_ALIGN, a, b};
use std::fmt;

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
    /// The generation that writes this version. It is `None` if the layout is unknown, or changed from
    /// week to week.
    pub fn generation(self) -> Option<Generation> {
        let [major, minor, ..] = self.0.to_be_bytes();
        match major {
            2 | 3 => Some(Generation::A),
            9 if minor >= 3 => Some(Generation::B9),
            10 => Some(Generation::B10),
            _ => None,
        }
    }

    /// Whether a driver could have this version: they all have a major number, and patch level 0.
    pub(crate) fn is_plausible(self) -> bool {
        let [major, _minor, patch @ ..] = self.0.to_be_bytes();
        major != 0 && patch == [0, 0]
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
    /// A log does not state this. Where the CPU type leaves it open, it reads as 8 until the first
    /// record with an address settles it.
    pub word_size: WordSize,
}

/// A record's type, whatever number its generation gives it.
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

/// Generation A's kinds, by type number.
#[rustfmt::skip]
const KINDS_A: &[Kind] = { use Kind::*; &[
    CloseLog, DropNotify, Initialize, Unknown, PcSample, Allocate, Attach, Detach, ContextSwitch,
    Exec, ProcessTotal, Fork, Exit, UserData, MapIn, MapOut, CallChain, AllocateNamed,
] };
/// Generation B's kinds, by type number.
#[rustfmt::skip]
const KINDS_B: &[Kind] = { use Kind::*; &[
    Unknown, CloseLog, DropNotify, Initialize, Unknown, Allocate, Attach, Detach, ContextSwitch,
    Exec, ProcessTotal, Fork, Exit, UserData, MapIn, MapOut, CallChain, AllocateNamed,
    ThreadCreate, ThreadExit, ProcessCreate,
] };

/// What a record's first word says.
#[derive(Clone, Copy)]
pub(crate) struct Header {
    pub kind: Kind,
    /// The length of the whole record.
    pub len: usize,
}

/// The first word of `bytes`, if it can start a record.
#[inline]
pub(crate) fn header_word(order: ByteOrder, bytes: &[u8]) -> Option<HeaderWord> {
    let word: HeaderWord = read_or_zero(bytes);
    word.is_valid(order).then_some(word)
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

    /// Where the eight bytes of a record's stamp start.
    pub fn stamp_offset(self) -> usize {
        self.header_len() - size_of::<u64>()
    }

    /// The size of the header that every record starts with.
    #[inline]
    pub(crate) fn header_len(self) -> usize {
        if self.is_a() { size_of::<a::Header>() } else { size_of::<b::Header>() }
    }

    /// The size of a record's header and fixed fields, which is where a path or a chain starts.
    /// It is always inlined, so that the fast paths, which ask about one kind, get a constant.
    #[inline(always)]
    pub(crate) fn fixed_len(self, kind: Kind) -> usize {
        let fields_len = match self.word_size {
            WordSize::Four => self.fields_len::<U32>(kind),
            WordSize::Eight => self.fields_len::<Split64>(kind),
        };
        self.header_len() + fields_len
    }

    #[inline(always)]
    fn fields_len<W: Word>(self, kind: Kind) -> usize {
        let is_a = self.is_a();
        match kind {
            Kind::CallChain if is_a => size_of::<a::CallChain>(),
            Kind::CallChain => size_of::<b::CallChain>(),
            Kind::CloseLog | Kind::DropNotify | Kind::Unknown => 0,
            Kind::Initialize if is_a => size_of::<raw::Initialize>(),
            Kind::Initialize => size_of::<b::Initialize<b::TimespecI386>>() + b::CPUID_LEN,
            Kind::PcSample => size_of::<a::PcSample<W>>(),
            Kind::Allocate if is_a => size_of::<a::PmcAllocate>(),
            Kind::Allocate => size_of::<b::PmcAllocate>(),
            Kind::AllocateNamed if is_a => size_of::<a::PmcAllocate>() + a::EVENT_NAME_LEN,
            Kind::AllocateNamed => size_of::<b::PmcAllocate>() + b::EVENT_NAME_LEN,
            Kind::Attach | Kind::Detach => size_of::<raw::PmcAttach>(),
            Kind::Fork => size_of::<raw::ProcFork>(),
            Kind::ContextSwitch | Kind::ProcessTotal if is_a => size_of::<a::ProcValue>(),
            Kind::ContextSwitch => size_of::<b::ProcCsw>(),
            Kind::ProcessTotal => size_of::<b::ProcExit>(),
            Kind::Exec => match self.generation {
                Generation::A => size_of::<a::ProcExec<W>>(),
                Generation::B9 => size_of::<b::ProcExec9<W>>(),
                Generation::B10 => size_of::<b::ProcExec10<W>>(),
            },
            Kind::Exit if is_a => size_of::<a::SysExit>(),
            Kind::Exit => size_of::<b::SysExit>(),
            Kind::UserData if is_a => size_of::<a::UserData>(),
            Kind::UserData => size_of::<b::UserData>(),
            Kind::MapIn if is_a => size_of::<a::MapIn<W>>(),
            Kind::MapIn => size_of::<b::MapIn<W>>(),
            Kind::MapOut if is_a => size_of::<a::MapOut<W>>(),
            Kind::MapOut => size_of::<b::MapOut<W>>(),
            Kind::ThreadCreate => size_of::<b::ThrCreate>() + b::COMMAND_LEN,
            Kind::ThreadExit => size_of::<b::ThrExit>(),
            Kind::ProcessCreate => size_of::<b::ProcCreate>() + b::COMMAND_LEN,
        }
    }

    /// The header that `bytes` start with, if it is valid and leaves room for its record's fields.
    #[inline]
    pub(crate) fn header(self, bytes: &[u8]) -> Option<Header> {
        let word = header_word(self.byte_order, bytes)?;
        let kind = self.kind(word.number(self.byte_order));
        let len = word.record_len(self.byte_order);
        (len >= self.fixed_len(kind)).then_some(Header { kind, len })
    }

    /// Whether a path starts where this layout puts it, and ends in the record's last word.
    pub(crate) fn path_fits(self, kind: Kind, record: &[u8]) -> bool {
        let path = record.get(self.fixed_len(kind)..).unwrap_or_default();
        memchr::memchr(0, path).is_some_and(|nul| path.len() - nul <= RECORD_ALIGN)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The length of each type's fixed part, by type number. An unused number has 0.
    fn fixed_lens(generation: Generation, word_size: WordSize) -> Vec<usize> {
        let layout = Layout::new(generation, ByteOrder::Little, word_size);
        let len = |&kind| if kind == Kind::Unknown { 0 } else { layout.fixed_len(kind) };
        layout.kinds().iter().map(len).collect()
    }

    #[test]
    fn the_structs_have_the_lengths_that_the_kernel_writes() {
        assert_eq!(
            fixed_lens(Generation::A, WordSize::Four),
            [12, 12, 20, 0, 28, 24, 20, 20, 28, 24, 28, 20, 16, 16, 20, 24, 24, 88]
        );
        assert_eq!(
            fixed_lens(Generation::A, WordSize::Eight),
            [12, 12, 20, 0, 32, 24, 20, 20, 28, 28, 28, 20, 16, 16, 24, 32, 24, 88]
        );
        assert_eq!(
            fixed_lens(Generation::B9, WordSize::Four),
            [0, 16, 16, 104, 0, 40, 24, 24, 40, 28, 32, 24, 24, 24, 28, 32, 32, 96, 52, 24, 44]
        );
        assert_eq!(
            fixed_lens(Generation::B10, WordSize::Eight),
            [0, 16, 16, 104, 0, 40, 24, 24, 40, 40, 32, 24, 24, 24, 32, 40, 32, 96, 52, 24, 44]
        );
    }
}
