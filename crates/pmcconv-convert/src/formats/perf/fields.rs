//! Reading the fields of a record in order, in either byte order.

use byteorder::{BigEndian, ByteOrder, LittleEndian};

/// Nearly every field of perf.data is a word of this many bytes.
pub(super) const WORD_LEN: u64 = 8;
/// A longer name or path in the header is cut to this length.
pub(super) const LONGEST_TEXT: usize = 4096;

/// The fields that have not been read yet. Each method returns `None` if too few bytes are left.
#[derive(Clone, Copy)]
pub(super) struct Fields<'a> {
    pub rest: &'a [u8],
    pub is_big_endian: bool,
}

impl<'a> Fields<'a> {
    /// Splits off the next `len` bytes.
    #[inline]
    pub fn take(&mut self, len: u64) -> Option<Self> {
        let (taken, rest) = self.rest.split_at_checked(len.try_into().ok()?)?;
        self.rest = rest;
        Some(Self { rest: taken, ..*self })
    }

    #[inline]
    pub fn take_words(&mut self, count: u64) -> Option<Self> {
        self.take(count.checked_mul(WORD_LEN)?)
    }

    #[inline]
    pub fn u16(&mut self) -> Option<u16> {
        let bytes = self.take(size_of::<u16>() as u64)?.rest;
        Some(if self.is_big_endian { BigEndian::read_u16(bytes) } else { LittleEndian::read_u16(bytes) })
    }

    #[inline]
    pub fn u32(&mut self) -> Option<u32> {
        let bytes = self.take(size_of::<u32>() as u64)?.rest;
        Some(if self.is_big_endian { BigEndian::read_u32(bytes) } else { LittleEndian::read_u32(bytes) })
    }

    #[inline]
    pub fn u64(&mut self) -> Option<u64> {
        let bytes = self.take(WORD_LEN)?.rest;
        Some(if self.is_big_endian { BigEndian::read_u64(bytes) } else { LittleEndian::read_u64(bytes) })
    }

    /// Returns the word that lies `index` words ahead, and stays in place.
    #[inline]
    pub fn peek_word(&self, index: u64) -> Option<u64> {
        let mut ahead = *self;
        ahead.take_words(index)?;
        ahead.u64()
    }

    /// Returns all the whole words that are left.
    #[inline]
    pub fn words(mut self) -> impl Iterator<Item = u64> {
        std::iter::from_fn(move || self.u64())
    }

    /// Returns the rest, up to its first NUL.
    pub fn until_nul(self) -> &'a [u8] {
        memchr::memchr(0, self.rest).map_or(self.rest, |nul| &self.rest[..nul])
    }

    /// Reads a length and that many bytes, which is how the header stores a text.
    pub fn counted_text(&mut self) -> Option<String> {
        let len = self.u32()?;
        let bytes = self.take(len.into())?.until_nul();
        Some(String::from_utf8_lossy(bytes).chars().take(LONGEST_TEXT).collect())
    }
}
