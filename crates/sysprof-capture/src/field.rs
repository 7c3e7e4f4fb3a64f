//! The types of a frame's fields. They have no alignment, are read in either byte order, and are always
//! written little-endian.

use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

/// The byte order of a capture's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ByteOrder {
    /// Least significant byte first.
    Little,
    /// Most significant byte first.
    Big,
}

impl ByteOrder {
    pub(crate) const NATIVE: Self = if cfg!(target_endian = "big") { Self::Big } else { Self::Little };
}

macro_rules! integer_field {
    ($name:ident, $integer:ty) => {
        #[doc = concat!("A stored `", stringify!($integer), "`.")]
        #[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
        #[repr(transparent)]
        pub(crate) struct $name([u8; size_of::<$integer>()]);

        impl $name {
            #[inline(always)]
            pub fn little(value: $integer) -> Self {
                Self(value.to_le_bytes())
            }

            #[inline(always)]
            pub fn get(self, order: ByteOrder) -> $integer {
                match order {
                    ByteOrder::Little => <$integer>::from_le_bytes(self.0),
                    ByteOrder::Big => <$integer>::from_be_bytes(self.0),
                }
            }
        }
    };
}

integer_field!(U16, u16);
integer_field!(I16, i16);
integer_field!(U32, u32);
integer_field!(I32, i32);
integer_field!(U64, u64);
integer_field!(I64, i64);

/// A one-bit field, which compilers put at the other end of its byte on big-endian machines.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(transparent)]
pub(crate) struct Flag(u8);

impl Flag {
    #[inline(always)]
    pub fn little(is_set: bool) -> Self {
        Self(is_set.into())
    }

    pub fn get(self, order: ByteOrder) -> bool {
        let bit = match order {
            ByteOrder::Little => 0x01,
            ByteOrder::Big => 0x80,
        };
        self.0 & bit != 0
    }
}

/// A number of three bytes.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(transparent)]
pub(crate) struct U24([u8; 3]);

impl U24 {
    pub const MAX: u32 = (1 << 24) - 1;

    pub fn little(value: u32) -> Self {
        let [low, middle, high, _] = value.to_le_bytes();
        Self([low, middle, high])
    }

    pub fn get(self, order: ByteOrder) -> u32 {
        let [first, second, third] = self.0;
        match order {
            ByteOrder::Little => u32::from_le_bytes([first, second, third, 0]),
            ByteOrder::Big => u32::from_be_bytes([0, first, second, third]),
        }
    }
}

/// Two bit-fields in 16 bits: a bus, and then flags. Big-endian compilers fill the word from its top.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(transparent)]
pub(crate) struct BusAndFlags(U16);

impl BusAndFlags {
    const BUS_BITS: u32 = 2;
    const FLAG_BITS: u32 = u16::BITS - Self::BUS_BITS;
    const BUS_MASK: u16 = (1 << Self::BUS_BITS) - 1;
    const FLAG_MASK: u16 = (1 << Self::FLAG_BITS) - 1;

    pub fn little(bus: u8, flags: u16) -> Self {
        Self(U16::little((u16::from(bus) & Self::BUS_MASK) | (flags << Self::BUS_BITS)))
    }

    pub fn bus(self, order: ByteOrder) -> u8 {
        match order {
            ByteOrder::Little => (self.0.get(order) & Self::BUS_MASK) as u8,
            ByteOrder::Big => (self.0.get(order) >> Self::FLAG_BITS) as u8,
        }
    }

    pub fn flags(self, order: ByteOrder) -> u16 {
        match order {
            ByteOrder::Little => self.0.get(order) >> Self::BUS_BITS,
            ByteOrder::Big => self.0.get(order) & Self::FLAG_MASK,
        }
    }
}

/// The text before the first NUL, or all of `bytes` if they have none.
pub(crate) fn until_nul(bytes: &[u8]) -> &[u8] {
    bytes.iter().position(|&byte| byte == 0).map_or(bytes, |nul| &bytes[..nul])
}

/// A text field of `LEN` bytes. The text is cut so that a NUL always ends it.
pub(crate) fn fixed_text<const LEN: usize>(text: &[u8]) -> [u8; LEN] {
    let text = cut_text(until_nul(text), LEN - 1);
    let mut field = [0; LEN];
    field[..text.len()].copy_from_slice(text);
    field
}

/// At most `max` bytes of `text`, never ending inside a UTF-8 character: that crashes the viewer.
fn cut_text(text: &[u8], max: usize) -> &[u8] {
    if text.len() <= max {
        return text;
    }
    let continues_character = |byte: u8| byte.leading_ones() == 1;
    let end = (0..=max).rfind(|&at| !continues_character(text[at])).unwrap_or(max);
    &text[..end]
}
