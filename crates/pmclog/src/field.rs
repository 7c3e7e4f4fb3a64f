//! The types of a record's fields. They have no alignment, and take the byte order when they are read.

use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

/// The recording machine's byte order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ByteOrder {
    /// Least significant byte first.
    Little,
    /// Most significant byte first.
    Big,
}

impl ByteOrder {
    pub(crate) const BOTH: [Self; 2] = [Self::Little, Self::Big];
    pub(crate) const NATIVE: Self = if cfg!(target_endian = "big") { Self::Big } else { Self::Little };
}

macro_rules! integer_field {
    ($name:ident, $integer:ty) => {
        #[doc = concat!("A stored `", stringify!($integer), "`.")]
        #[derive(Clone, Copy, Default, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
        #[repr(transparent)]
        pub(crate) struct $name([u8; size_of::<$integer>()]);

        impl $name {
            #[inline(always)]
            pub fn new(order: ByteOrder, value: $integer) -> Self {
                Self(match order {
                    ByteOrder::Little => value.to_le_bytes(),
                    ByteOrder::Big => value.to_be_bytes(),
                })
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
integer_field!(U32, u32);
integer_field!(I32, i32);
integer_field!(U64, u64);
integer_field!(I64, i64);

/// A 64-bit value as the kernel writes most of them: two halves, the low one first in either byte order.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, Unaligned)]
#[repr(transparent)]
pub(crate) struct Split64(U64);

impl Split64 {
    pub fn new(order: ByteOrder, value: u64) -> Self {
        Self(U64::new(order, Self::swap_halves_if_big(order, value)))
    }

    #[inline(always)]
    pub fn get(self, order: ByteOrder) -> u64 {
        Self::swap_halves_if_big(order, self.0.get(order))
    }

    #[inline(always)]
    fn swap_halves_if_big(order: ByteOrder, value: u64) -> u64 {
        match order {
            ByteOrder::Little => value,
            ByteOrder::Big => value.rotate_left(u32::BITS),
        }
    }
}

/// A stored pointer: [`U32`] from a 32-bit kernel, and [`Split64`] from a 64-bit one.
pub(crate) trait Word: Copy + FromBytes + IntoBytes + Immutable + Unaligned {
    fn from_address(order: ByteOrder, address: u64) -> Self;
    fn address(self, order: ByteOrder) -> u64;
}

impl Word for U32 {
    fn from_address(order: ByteOrder, address: u64) -> Self {
        Self::new(order, address as u32)
    }

    fn address(self, order: ByteOrder) -> u64 {
        self.get(order).into()
    }
}

impl Word for Split64 {
    fn from_address(order: ByteOrder, address: u64) -> Self {
        Self::new(order, address)
    }

    fn address(self, order: ByteOrder) -> u64 {
        self.get(order)
    }
}

/// The `T` at the start of `bytes`, or zeros if they are too few. The framer has checked a record's length.
#[inline(always)]
pub(crate) fn read_or_zero<T: FromBytes>(bytes: &[u8]) -> T {
    match T::read_from_prefix(bytes) {
        Ok((value, _)) => value,
        Err(_) => T::new_zeroed(),
    }
}

/// The text before the first NUL, or all of `bytes` if they have none.
pub(crate) fn until_nul(bytes: &[u8]) -> &[u8] {
    memchr::memchr(0, bytes).map_or(bytes, |nul| &bytes[..nul])
}

/// A text field of `LEN` bytes. The text is cut so that a NUL always ends it.
pub(crate) fn fixed_text<const LEN: usize>(text: &[u8]) -> [u8; LEN] {
    let mut field = [0; LEN];
    let kept = text.len().min(LEN - 1);
    field[..kept].copy_from_slice(&text[..kept]);
    field
}
