//! A place in code, before it has a name.

use crate::ImageId;
use std::ops::Range;

const KERNEL: u64 = 1 << 63;
const CALL: u64 = 1 << 62;
const UNMAPPED: u64 = 1 << 61;
const OFFSET_BITS: u32 = 40;
const ADDRESS_MASK: u64 = UNMAPPED - 1;

/// An offset in an image, or an address that lies in none. It is one word, so that a stack can be
/// hashed quickly. Locations of one image sort together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location(u64);

impl Location {
    /// Offsets are below this.
    pub const OFFSET_LIMIT: u64 = 1 << OFFSET_BITS;
    /// Image ids are below this.
    pub const IMAGE_LIMIT: usize = 1 << 21;
    /// A frame of which nothing is known.
    pub const UNKNOWN: Self = Self(UNMAPPED);
    /// No location has this value: `unmapped` does not keep the last address of all.
    pub(crate) const VACANT: Self = Self(u64::MAX);

    /// `offset` bytes into `image`.
    #[inline]
    pub fn new(image: ImageId, offset: u64) -> Self {
        Self(u64::from(image.0) << OFFSET_BITS | (offset % Self::OFFSET_LIMIT))
    }

    /// An address in no mapping. One that no CPU could run at is not kept.
    #[inline]
    pub fn unmapped(address: u64) -> Self {
        let location = Self(UNMAPPED | (address & ADDRESS_MASK));
        if location.offset() == address && address != u64::MAX { location } else { Self::UNKNOWN }
    }

    /// The same place, running in the kernel or not.
    #[inline]
    pub fn in_kernel(self, kernel: bool) -> Self {
        Self(self.0 & !KERNEL | if kernel { KERNEL } else { 0 })
    }

    /// The same place, as the last byte of a call: a return address less one.
    #[inline]
    pub fn at_call(self) -> Self {
        Self(self.0 | CALL)
    }

    /// The place `bytes` further on, which must be in the same image.
    #[inline]
    pub fn plus(self, bytes: u64) -> Self {
        Self(self.0.wrapping_add(bytes))
    }

    /// Whether it ran in the kernel.
    #[inline]
    pub fn is_kernel(self) -> bool {
        self.0 & KERNEL != 0
    }

    /// Whether it came from a return address.
    #[inline]
    pub fn is_call(self) -> bool {
        self.0 & CALL != 0
    }

    /// Its image, if it has one.
    #[inline]
    pub fn image(self) -> Option<ImageId> {
        (self.0 & UNMAPPED == 0).then_some(ImageId(((self.0 & ADDRESS_MASK) >> OFFSET_BITS) as u32))
    }

    /// The offset in its image, or without one the address.
    #[inline]
    pub fn offset(self) -> u64 {
        match self.image() {
            Some(_) => self.0 % Self::OFFSET_LIMIT,
            None => ((self.0 << 3) as i64 >> 3) as u64,
        }
    }

    #[inline]
    pub(crate) fn bits(self) -> u64 {
        self.0
    }

    /// Another place, with this one's marks.
    #[inline]
    pub(crate) fn moved(self, image: ImageId, offset: u64) -> Self {
        Self(self.0 & (KERNEL | CALL) | Self::new(image, offset).0)
    }
}

/// Locations in a row that have the same names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Extent {
    first: Location,
    len: u64,
}

impl Extent {
    #[inline]
    pub fn only(location: Location) -> Self {
        Self { first: location, len: 1 }
    }

    /// All that lie in no image, with the marks of `location`.
    pub fn unmapped(location: Location) -> Self {
        Self { first: Location(location.0 & !ADDRESS_MASK), len: UNMAPPED }
    }

    /// `offsets` in the image of `location`, with its marks. If it is not among them, it stands alone.
    pub fn around(location: Location, offsets: Range<u64>) -> Self {
        let (offset, end) = (location.offset(), offsets.end.min(Location::OFFSET_LIMIT));
        match offsets.contains(&offset) {
            true => Self { first: Location(location.0 - (offset - offsets.start)), len: end - offsets.start },
            false => Self::only(location),
        }
    }

    #[inline]
    pub fn first(self) -> Location {
        self.first
    }

    #[inline]
    pub fn contains(self, location: Location) -> bool {
        location.0.wrapping_sub(self.first.0) < self.len
    }
}
