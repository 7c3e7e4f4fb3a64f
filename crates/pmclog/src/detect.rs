//! Finding a recording's layout from its bytes.

use crate::decode::I386_INITIALIZE_LEN;
use crate::layout::{Header, Kind};
use crate::{ByteOrder, Generation, Layout, Version, WordSize, prefix};

/// Enough of an INITIALIZE record to tell its layout.
const OPENING_LEN: usize = 24;

/// Whether `bytes`, the first four or more of a file, start an hwpmc log of any version.
pub fn is_log(bytes: &[u8]) -> bool {
    prefix::byte_order(bytes).is_some() || initialize_header(bytes).is_some()
}

/// The header of what may be an INITIALIZE record, which is type 2 in A and 3 in B.
fn initialize_header(bytes: &[u8]) -> Option<(ByteOrder, Header)> {
    [ByteOrder::Little, ByteOrder::Big].into_iter().find_map(|order| {
        let header = Header::read(order, bytes)?;
        // Type 2 with 16 or 32 bytes is B's DROPNOTIFY.
        matches!((header.number, header.len), (2, 20) | (3, 20..=1024)).then_some((order, header))
    })
}

pub(crate) enum Opening {
    Supported { layout: Layout, word_size_known: bool, len: usize },
    Unsupported(Version),
    Partial,
}

/// The start of a recording, if `bytes` begin with one.
pub(crate) fn opening(bytes: &[u8]) -> Option<Opening> {
    let (order, Header { number, len }) = initialize_header(bytes)?;
    if bytes.len() < len.min(OPENING_LEN) {
        return Some(Opening::Partial);
    }
    let long_header = number == 3 && len >= I386_INITIALIZE_LEN;
    // The layouts of 2018 had either header. A version's low half is zero and its top byte is not.
    let at_16 = order.u32(bytes, 16);
    let at = if long_header || (number == 3 && at_16 & 0xFFFF == 0 && at_16 >> 24 != 0) { 16 } else { 12 };
    let version = Version(order.u32(bytes, at));
    let fits = |generation| if generation == Generation::A { number == 2 } else { long_header };
    let Some(generation) = version.generation().filter(|&generation| fits(generation)) else {
        return Some(Opening::Unsupported(version));
    };
    let word_size = match order.u32(bytes, at + 4) {
        _ if len == I386_INITIALIZE_LEN => Some(WordSize::Four),
        0x00 | 0x80..=0x85 | 0x100 | 0x300 | 0x500..=0x5FF => Some(WordSize::Four),
        0x390 | 0x600..=0x6FF => Some(WordSize::Eight),
        0x01 | 0x86..=0xFF if long_header => Some(WordSize::Eight),
        _ => None,
    };
    let layout = Layout::new(generation, order, word_size.unwrap_or(WordSize::Eight));
    Some(Opening::Supported { layout, word_size_known: word_size.is_some(), len })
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
        Kind::CallChain => (after_narrow.len() % 8 != 0).then_some(WordSize::Four),
        _ => None,
    }
}
