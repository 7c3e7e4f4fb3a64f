//! Samples: call chains, and the register parts that can come before them.

use crate::counter::CounterId;
use crate::field::{ByteOrder, Split64, U32, U64, read_or_zero};
use crate::layout::WordSize;
use crate::raw::{PartSlot, PartTable};
use zerocopy::{FromBytes, IntoBytes};

/// A sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CallChain<'a> {
    /// The counter that overflowed.
    pub counter: CounterId,
    /// The process that was running, even in the kernel.
    pub pid: i32,
    /// The thread that was running. Generation A does not record it.
    pub tid: Option<u32>,
    /// The CPU that it was running on.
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
        let addresses = Addresses::from(addresses);
        let parts = Addresses::from(&[][..]);
        Self { counter, pid, tid: None, cpu: 0, user_mode: false, addresses, parts }
    }

    /// Whether it was written with register parts.
    #[inline]
    pub fn is_multipart(&self) -> bool {
        !self.parts.bytes.is_empty()
    }

    /// The register parts of a multipart sample. They are never among the addresses.
    pub fn parts(&self) -> impl Iterator<Item = Part<'a>> + use<'a> {
        let (_table, mut rest) = self.parts.split_at(self.parts.part_table_words());
        used_slots(self.parts.bytes).map(move |slot| {
            let (words, after) = rest.split_at(slot.words.into());
            rest = after;
            Part { kind: slot.kind, words }
        })
    }
}

/// The places in use of the part table that `area` starts with. The record may end inside the table.
fn used_slots(area: &[u8]) -> impl Iterator<Item = &PartSlot> {
    let table = &area[..area.len().min(size_of::<PartTable>())];
    let slots = <[PartSlot]>::ref_from_bytes(table).unwrap_or_default();
    slots.iter().take_while(|slot| slot.kind > PartSlot::CALL_CHAIN)
}

/// Machine words, borrowed from the input.
#[derive(Clone, Copy)]
pub struct Addresses<'a> {
    pub(crate) bytes: &'a [u8],
    word_size: WordSize,
    order: ByteOrder,
    /// Whether 64-bit words are [`Split64`]s, as in a log. A caller's own `u64`s are not.
    is_split: bool,
}

impl<'a> Addresses<'a> {
    #[inline]
    pub(crate) fn new(bytes: &'a [u8], word_size: WordSize, order: ByteOrder) -> Self {
        Self { bytes, word_size, order, is_split: true }
    }

    /// How many there are.
    #[inline]
    pub fn len(&self) -> usize {
        match self.word_size {
            WordSize::Four => self.bytes.len() / size_of::<u32>(),
            WordSize::Eight => self.bytes.len() / size_of::<u64>(),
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
            WordSize::Four => self.stored::<U32>(index).get(self.order).into(),
            WordSize::Eight if self.is_split => self.stored::<Split64>(index).get(self.order),
            WordSize::Eight => self.stored::<U64>(index).get(self.order),
        }
    }

    #[inline(always)]
    fn stored<T: FromBytes>(&self, index: usize) -> T {
        let start = index * size_of::<T>();
        read_or_zero(self.bytes.get(start..start + size_of::<T>()).unwrap_or_default())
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
        let parts: usize = used_slots(self.bytes).map(|slot| usize::from(slot.words)).sum();
        self.part_table_words() + parts
    }

    fn part_table_words(&self) -> usize {
        size_of::<PartTable>() / self.word_size.bytes()
    }
}

impl<'a> From<&'a [u64]> for Addresses<'a> {
    fn from(words: &'a [u64]) -> Self {
        Self {
            bytes: words.as_bytes(),
            word_size: WordSize::Eight,
            order: ByteOrder::NATIVE,
            is_split: false,
        }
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
