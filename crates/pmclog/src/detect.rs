//! Finding a recording's layout from its bytes.

use crate::field::{ByteOrder, U32, read_or_zero};
use crate::layout::{Generation, Kind, Layout, Version, WordSize, header_word};
use crate::raw::{self, a, b};
use crate::{cpu_type, prefix};

/// The type number of `INITIALIZE` in generation A. In B, this number is `DROPNOTIFY`.
const INITIALIZE_IN_A: u8 = 2;
/// The type number of `INITIALIZE` in generation B, and in the unsupported layouts of 2018.
const INITIALIZE_IN_B: u8 = 3;
/// The length of generation A's `INITIALIZE`. No `DROPNOTIFY` has it.
const MIN_INITIALIZE_LEN: usize = size_of::<a::Header>() + size_of::<raw::Initialize>();
/// This leaves room for a later version to add fields.
const MAX_INITIALIZE_LEN: usize = 1024;
/// No driver is near version 16, so this and any higher one is damage.
const FAR_VERSION: Version = Version(0x1000_0000);
/// This much of an `INITIALIZE` record tells its layout.
const OPENING_LEN: usize = size_of::<b::Header>() + size_of::<raw::Initialize>();

/// Whether `bytes` start with the first word of a prefix or of an `INITIALIZE` record.
pub(crate) fn has_magic(bytes: &[u8]) -> bool {
    prefix::byte_order(bytes).is_some() || InitializeHeader::read(bytes).is_some()
}

/// Whether the first record of a log is one that a kernel can have written, in any version.
pub(crate) fn is_sound(bytes: &[u8]) -> bool {
    match opening(bytes) {
        Some(Opening::Supported { len, .. }) => {
            len == MIN_INITIALIZE_LEN || len == b::I386_INITIALIZE_LEN || len == b::INITIALIZE_LEN
        }
        // A supported version is refused only if the record's type or length does not suit it.
        Some(Opening::Unsupported(version)) => {
            version.generation().is_none() && version.is_plausible() && version < FAR_VERSION
        }
        Some(Opening::Partial) => true,
        None => false,
    }
}

/// The first word of what may be an `INITIALIZE` record.
#[derive(Clone, Copy)]
struct InitializeHeader {
    order: ByteOrder,
    number: u8,
    len: usize,
}

impl InitializeHeader {
    fn read(bytes: &[u8]) -> Option<Self> {
        ByteOrder::BOTH.into_iter().find_map(|order| {
            let word = header_word(order, bytes)?;
            let number = word.number(order);
            let len = word.record_len(order);
            let fits = match number {
                INITIALIZE_IN_A => len == MIN_INITIALIZE_LEN,
                INITIALIZE_IN_B => (MIN_INITIALIZE_LEN..=MAX_INITIALIZE_LEN).contains(&len),
                _ => false,
            };
            fits.then_some(Self { order, number, len })
        })
    }

    fn suits_a(self) -> bool {
        self.number == INITIALIZE_IN_A
    }

    fn suits_b(self) -> bool {
        self.number == INITIALIZE_IN_B && self.len >= b::I386_INITIALIZE_LEN
    }

    /// The bytes after the record's header, which start with the version.
    fn body(self, bytes: &[u8]) -> &[u8] {
        let as_a = bytes.get(size_of::<a::Header>()..).unwrap_or_default();
        let as_b = bytes.get(size_of::<b::Header>()..).unwrap_or_default();
        if self.suits_a() {
            return as_a;
        }
        // The layouts of 2018 had either header, and only the place of the version tells which.
        if self.suits_b() || self.version(as_b).is_plausible() { as_b } else { as_a }
    }

    fn version(self, body: &[u8]) -> Version {
        Version(read_or_zero::<U32>(body).get(self.order))
    }

    /// The kernel's word size, unless its CPU can run both kinds of kernel.
    fn word_size(self, body: &[u8]) -> Option<WordSize> {
        let cpu = read_or_zero::<raw::Initialize>(body).cputype.get(self.order);
        // In generation B, an x86 whose record lacks i386's length ran amd64.
        if self.suits_b() && self.len != b::I386_INITIALIZE_LEN && cpu_type::is_x86(cpu) {
            return Some(WordSize::Eight);
        }
        if self.len == b::I386_INITIALIZE_LEN || cpu_type::is_always_32_bit(cpu) {
            return Some(WordSize::Four);
        }
        cpu_type::is_always_64_bit(cpu).then_some(WordSize::Eight)
    }
}

/// What the `INITIALIZE` record at the start of a recording says.
pub(crate) enum Opening {
    /// The recording can be read, and its first record has `len` bytes.
    Supported { layout: Layout, word_size_known: bool, len: usize },
    /// The layout of this version is unknown.
    Unsupported(Version),
    /// Too little of the record has arrived to tell.
    Partial,
}

/// The start of a recording, if `bytes` begin with one.
pub(crate) fn opening(bytes: &[u8]) -> Option<Opening> {
    let header = InitializeHeader::read(bytes)?;
    if bytes.len() < header.len.min(OPENING_LEN) {
        return Some(Opening::Partial);
    }
    let body = header.body(bytes);
    let version = header.version(body);
    let generation = match version.generation() {
        Some(Generation::A) if header.suits_a() => Generation::A,
        Some(generation @ (Generation::B9 | Generation::B10)) if header.suits_b() => generation,
        _ => return Some(Opening::Unsupported(version)),
    };
    let word_size = header.word_size(body);
    let layout = Layout::new(generation, header.order, word_size.unwrap_or(WordSize::Eight));
    Some(Opening::Supported { layout, word_size_known: word_size.is_some(), len: header.len })
}

/// The word size that `record` proves, if it proves one.
pub(crate) fn word_size_shown(layout: Layout, kind: Kind, record: &[u8]) -> Option<WordSize> {
    let narrow = Layout { word_size: WordSize::Four, ..layout };
    let wide = Layout { word_size: WordSize::Eight, ..layout };
    let after_narrow = record.get(narrow.fixed_len(kind)..)?;
    match kind {
        // Narrow comes first: the wide test also accepts the tail of a narrow record's path.
        Kind::MapIn | Kind::Exec => {
            let printable = after_narrow.first().is_some_and(u8::is_ascii_graphic);
            if printable && narrow.path_fits(kind, record) {
                return Some(WordSize::Four);
            }
            wide.path_fits(kind, record).then_some(WordSize::Eight)
        }
        Kind::MapOut | Kind::PcSample if after_narrow.is_empty() => Some(WordSize::Four),
        Kind::MapOut | Kind::PcSample => Some(WordSize::Eight),
        Kind::CallChain => (after_narrow.len() % WordSize::Eight.bytes() != 0).then_some(WordSize::Four),
        _ => None,
    }
}
