//! The container that `pmc record` puts before an ordinary log.

use crate::field::{ByteOrder, U16, U32, fixed_text, read_or_zero, until_nul};
use crate::raw::prefix::{BlockHeader, END, Header, MAGIC, SYSTEM, SYSTEM_TEXT_LEN};
use std::ops::Range;
use zerocopy::{FromBytes, FromZeros, IntoBytes};

/// Real prefixes are a few kilobytes.
const MAX_LEN: usize = 1 << 20;

/// What `pmc record` says of the machine. Strings that it left out are empty.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Prefix<'a> {
    /// The machine's architecture: 1 amd64, 2 arm64, 3 powerpc64, 4 riscv64, 5 arm, 0 other.
    pub architecture: u16,
    /// The CPU's model name.
    pub cpu_model: &'a [u8],
    /// The system's release, such as `16.0-CURRENT`.
    pub os_release: &'a [u8],
    /// The kernel's build id, as text.
    pub kernel_build_id: &'a [u8],
}

/// How far a prefix reaches.
pub(crate) enum Extent {
    /// It has this many bytes.
    Whole(usize),
    /// Its end has not arrived.
    Partial,
    /// It has no end within [`MAX_LEN`], so it is damage.
    Endless,
}

struct Block {
    kind: u8,
    /// Where the payload lies in the prefix. It may reach past the bytes that have arrived.
    payload: Range<usize>,
}

/// The byte order of the prefix that `bytes` start with, if they start with one.
pub(crate) fn byte_order(bytes: &[u8]) -> Option<ByteOrder> {
    let magic: U32 = read_or_zero(bytes);
    ByteOrder::BOTH.into_iter().find(|&order| magic.get(order) == MAGIC)
}

/// The blocks whose headers are within `bytes`.
fn blocks(order: ByteOrder, bytes: &[u8]) -> impl Iterator<Item = Block> {
    let mut at = size_of::<Header>();
    std::iter::from_fn(move || {
        let (header, _) = BlockHeader::read_from_prefix(bytes.get(at..)?).ok()?;
        let start = at + size_of::<BlockHeader>();
        at = start + usize::from(header.payload_len.get(order));
        Some(Block { kind: header.kind, payload: start..at })
    })
}

pub(crate) fn extent(order: ByteOrder, bytes: &[u8]) -> Extent {
    let searched = &bytes[..bytes.len().min(MAX_LEN)];
    match blocks(order, searched).find(|block| block.kind == END) {
        Some(end) => Extent::Whole(end.payload.start),
        None if bytes.len() < MAX_LEN => Extent::Partial,
        None => Extent::Endless,
    }
}

impl<'a> Prefix<'a> {
    pub(crate) fn decode(order: ByteOrder, bytes: &'a [u8]) -> Self {
        let header: Header = read_or_zero(bytes);
        let system = blocks(order, bytes).find(|block| block.kind == SYSTEM);
        let payload = system.and_then(|block| bytes.get(block.payload)).unwrap_or_default();
        let mut texts = payload.chunks(SYSTEM_TEXT_LEN).map(until_nul);
        Self {
            architecture: header.architecture.get(order),
            cpu_model: texts.next().unwrap_or_default(),
            os_release: texts.next().unwrap_or_default(),
            kernel_build_id: texts.next().unwrap_or_default(),
        }
    }

    pub(crate) fn encode(&self, order: ByteOrder) -> Vec<u8> {
        let header = Header {
            magic: U32::new(order, MAGIC),
            version: U16::default(),
            architecture: U16::new(order, self.architecture),
        };
        let texts =
            [self.cpu_model, self.os_release, self.kernel_build_id].map(fixed_text::<SYSTEM_TEXT_LEN>);
        let payload_len = U16::new(order, size_of_val(&texts) as u16);
        let system = BlockHeader { kind: SYSTEM, payload_len, ..BlockHeader::new_zeroed() };
        let end = BlockHeader { kind: END, ..BlockHeader::new_zeroed() };
        [header.as_bytes(), system.as_bytes(), texts.as_bytes(), end.as_bytes()].concat()
    }
}
