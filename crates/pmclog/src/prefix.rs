//! The container that `pmc record` puts before an ordinary log.

use crate::ByteOrder;
use crate::decode::until_nul;

const MAGIC: u32 = 0x504D_434C;
const HEAD_LEN: usize = 8;
const END: u8 = 0;
const SYSTEM: u8 = 1;
/// Real prefixes are a few kilobytes.
const MAX_LEN: usize = 1 << 20;

/// What `pmc record` says of the machine. Strings that it left out are empty.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Prefix<'a> {
    /// 1 amd64, 2 arm64, 3 powerpc64, 4 riscv64, 5 arm, 0 other.
    pub architecture: u16,
    /// The CPU's model name.
    pub cpu_model: &'a [u8],
    /// Such as `16.0-CURRENT`.
    pub os_release: &'a [u8],
    /// The kernel's build id, as text.
    pub kernel_build_id: &'a [u8],
}

pub(crate) enum Extent {
    Whole(usize),
    Partial,
    Endless,
}

pub(crate) fn byte_order(bytes: &[u8]) -> Option<ByteOrder> {
    [ByteOrder::Little, ByteOrder::Big].into_iter().find(|order| order.u32(bytes, 0) == MAGIC)
}

/// The second half of the word at `at`.
fn second_u16(order: ByteOrder, bytes: &[u8], at: usize) -> u16 {
    let word = order.u32(bytes, at);
    (if order == ByteOrder::Little { word >> 16 } else { word }) as u16
}

/// Each block's type and payload range, for as long as the heads are within `bytes`.
fn blocks(order: ByteOrder, bytes: &[u8]) -> impl Iterator<Item = (u8, std::ops::Range<usize>)> {
    let mut at = HEAD_LEN;
    std::iter::from_fn(move || {
        let kind = bytes.get(at..at + HEAD_LEN)?[0];
        let start = at + HEAD_LEN;
        at = start + usize::from(second_u16(order, bytes, at));
        Some((kind, start..at))
    })
}

pub(crate) fn extent(order: ByteOrder, bytes: &[u8]) -> Extent {
    match blocks(order, &bytes[..bytes.len().min(MAX_LEN)]).find(|(kind, _)| *kind == END) {
        Some((_, payload)) => Extent::Whole(payload.start),
        None if bytes.len() < MAX_LEN => Extent::Partial,
        None => Extent::Endless,
    }
}

impl<'a> Prefix<'a> {
    pub(crate) fn decode(order: ByteOrder, bytes: &'a [u8]) -> Self {
        let system = blocks(order, bytes).find(|(kind, _)| *kind == SYSTEM);
        let system = system.and_then(|(_, payload)| bytes.get(payload)).unwrap_or_default();
        let text = |index| system.chunks(64).nth(index).map(until_nul).unwrap_or_default();
        Self {
            architecture: second_u16(order, bytes, 4),
            cpu_model: text(0),
            os_release: text(1),
            kernel_build_id: text(2),
        }
    }

    pub(crate) fn encode(&self, order: ByteOrder, out: &mut Vec<u8>) {
        let (magic, half): (_, fn(u16) -> [u8; 2]) = match order {
            ByteOrder::Little => (MAGIC.to_le_bytes(), u16::to_le_bytes),
            ByteOrder::Big => (MAGIC.to_be_bytes(), u16::to_be_bytes),
        };
        out.extend(magic);
        out.extend([[0; 2], half(self.architecture)].concat());
        out.extend([[SYSTEM, 0], half(3 * 64), [0; 2], [0; 2]].concat());
        for text in [self.cpu_model, self.os_release, self.kernel_build_id] {
            crate::write::fixed_text(out, text, 64);
        }
        out.extend([END; HEAD_LEN]);
    }
}
