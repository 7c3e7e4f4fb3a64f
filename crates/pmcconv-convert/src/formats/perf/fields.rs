//! Reading a record's fields in order, in either byte order.

use byteorder::{BigEndian, ByteOrder, LittleEndian};

#[derive(Clone, Copy)]
pub(super) struct Fields<'a> {
    pub rest: &'a [u8],
    pub is_big_endian: bool,
}

impl<'a> Fields<'a> {
    #[inline]
    pub fn take(&mut self, len: u64) -> Option<Self> {
        let taken;
        (taken, self.rest) = self.rest.split_at_checked(len.try_into().ok()?)?;
        Some(Self { rest: taken, ..*self })
    }

    #[inline]
    pub fn words(&mut self, count: u64) -> Option<Self> {
        self.take(count.checked_mul(8)?)
    }

    #[inline]
    pub fn u16(&mut self) -> Option<u16> {
        let bytes = self.take(2)?.rest;
        Some(if self.is_big_endian { BigEndian::read_u16(bytes) } else { LittleEndian::read_u16(bytes) })
    }

    #[inline]
    pub fn u32(&mut self) -> Option<u32> {
        let bytes = self.take(4)?.rest;
        Some(if self.is_big_endian { BigEndian::read_u32(bytes) } else { LittleEndian::read_u32(bytes) })
    }

    #[inline]
    pub fn u64(&mut self) -> Option<u64> {
        let bytes = self.take(8)?.rest;
        Some(if self.is_big_endian { BigEndian::read_u64(bytes) } else { LittleEndian::read_u64(bytes) })
    }

    /// The rest, up to its first NUL.
    pub fn c_text(self) -> &'a [u8] {
        memchr::memchr(0, self.rest).map_or(self.rest, |nul| &self.rest[..nul])
    }

    /// A length and that many bytes, as in the header's sections.
    pub fn counted_text(&mut self) -> Option<String> {
        let len = self.u32()?;
        Some(String::from_utf8_lossy(self.take(len.into())?.c_text()).chars().take(4096).collect())
    }
}
