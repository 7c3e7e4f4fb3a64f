//! Samples: call chains, and the register parts that can come before them.

use crate::{ByteOrder, CounterId, WordSize};
use zerocopy::IntoBytes;

pub(crate) const USER_MODE: u32 = 1;
pub(crate) const MULTIPART: u32 = 2;
/// Four pairs of type and length in words.
pub(crate) const PART_TABLE_LEN: usize = 8;

/// A sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CallChain<'a> {
    /// The counter that overflowed.
    pub counter: CounterId,
    /// The process that was running, even in the kernel.
    pub pid: i32,
    /// Absent in generation A.
    pub tid: Option<u32>,
    /// Where it was running.
    pub cpu: u16,
    /// Whether the first address is a user address.
    pub user_mode: bool,
    /// The interrupted instruction, then return addresses from the innermost out.
    pub addresses: Addresses<'a>,
    /// The table and the parts of a multipart sample.
    pub(crate) parts: Addresses<'a>,
}

/// Register values that come with a sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part<'a> {
    /// See the constants of this type.
    pub kind: u8,
    /// The registers, as far as the record holds them.
    pub words: Addresses<'a>,
}

impl Part<'_> {
    /// AMD IBS: control, extended control, linear address, physical address.
    pub const IBS_FETCH: u8 = 2;
    /// AMD IBS: control, RIP, data, data 2, data 3, linear and physical data address, and more.
    pub const IBS_OP: u8 = 3;
}

impl<'a> CallChain<'a> {
    /// A kernel-mode sample on CPU 0, to be adjusted and written.
    pub fn new(counter: CounterId, pid: i32, addresses: &'a [u64]) -> Self {
        let (addresses, parts) = (addresses.into(), Addresses::from(&[][..]));
        Self { counter, pid, tid: None, cpu: 0, user_mode: false, addresses, parts }
    }

    /// Whether it was written with register parts.
    #[inline]
    pub fn is_multipart(&self) -> bool {
        !self.parts.bytes.is_empty()
    }

    /// The register parts of a multipart sample. They are never among the addresses.
    pub fn parts(&self) -> impl Iterator<Item = Part<'a>> + use<'a> {
        let area = self.parts;
        let mut rest = area.split_at(PART_TABLE_LEN / area.word_size.bytes()).1;
        part_table(area.bytes).map(move |(kind, len)| {
            let (words, after) = rest.split_at(len);
            rest = after;
            Part { kind, words }
        })
    }
}

/// Types 0 (none) and 1 (the chain itself) end the table.
fn part_table(area: &[u8]) -> impl Iterator<Item = (u8, usize)> {
    let pairs = area.chunks_exact(2).take(PART_TABLE_LEN / 2);
    pairs.map(|pair| (pair[0], usize::from(pair[1]))).take_while(|&(kind, _)| kind > 1)
}

/// Machine words, borrowed from the input.
#[derive(Clone, Copy)]
pub struct Addresses<'a> {
    pub(crate) bytes: &'a [u8],
    word_size: WordSize,
    order: ByteOrder,
    /// False only for a caller's own `u64`s.
    split: bool,
}

impl<'a> Addresses<'a> {
    #[inline]
    pub(crate) fn new(bytes: &'a [u8], word_size: WordSize, order: ByteOrder) -> Self {
        Self { bytes, word_size, order, split: true }
    }

    /// How many there are.
    #[inline]
    pub fn len(&self) -> usize {
        match self.word_size {
            WordSize::Four => self.bytes.len() / 4,
            WordSize::Eight => self.bytes.len() / 8,
        }
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The word at `index`.
    #[inline]
    pub fn get(&self, index: usize) -> Option<u64> {
        (index < self.len()).then(|| self.word(index))
    }

    #[inline]
    fn word(&self, index: usize) -> u64 {
        match self.word_size {
            WordSize::Four => self.order.u32(self.bytes, index * 4).into(),
            WordSize::Eight if self.split => self.order.split_u64(self.bytes, index * 8),
            WordSize::Eight => self.order.u64(self.bytes, index * 8),
        }
    }

    /// All of them, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = u64> + use<'a> {
        let words = *self;
        (0..words.len()).map(move |index| words.word(index))
    }

    #[inline]
    pub(crate) fn split_at(self, words: usize) -> (Self, Self) {
        let at = (words * self.word_size.bytes()).min(self.bytes.len());
        let (front, back) = self.bytes.split_at(at);
        (Self { bytes: front, ..self }, Self { bytes: back, ..self })
    }

    /// The words that a multipart sample's table and parts take, which may exceed the record.
    pub(crate) fn parts_len(&self) -> usize {
        let parts: usize = part_table(self.bytes).map(|(_, len)| len).sum();
        PART_TABLE_LEN / self.word_size.bytes() + parts
    }
}

impl<'a> From<&'a [u64]> for Addresses<'a> {
    fn from(words: &'a [u64]) -> Self {
        let order = if cfg!(target_endian = "big") { ByteOrder::Big } else { ByteOrder::Little };
        Self { bytes: words.as_bytes(), word_size: WordSize::Eight, order, split: false }
    }
}

impl PartialEq for Addresses<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl Eq for Addresses<'_> {}

impl std::fmt::Debug for Addresses<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:x?}", self.iter().collect::<Vec<_>>())
    }
}
