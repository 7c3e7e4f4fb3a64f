//! A place in code, before it has a name.
//!
//! A location is one word, with three flags at the top:
//!
//! ```text
//! bit          63      62    61        60..40    39..0
//! in an image  KERNEL  CALL  0         image id  offset
//! in none      KERNEL  CALL  UNMAPPED  the low 61 bits of the address
//! ```

use super::ids::ImageId;

const KERNEL: u64 = 1 << 63;
const CALL: u64 = 1 << 62;
const UNMAPPED: u64 = 1 << 61;
const FLAG_BITS: u32 = 3;
const OFFSET_BITS: u32 = 40;
const IMAGE_BITS: u32 = u64::BITS - FLAG_BITS - OFFSET_BITS;
const ADDRESS_MASK: u64 = u64::MAX >> FLAG_BITS;

/// An offset in an image, or an address that lies in none. It is one word, so that a stack can be
/// hashed quickly. Locations of one image sort together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location(u64);

impl Location {
    /// Offsets are below this.
    pub const OFFSET_LIMIT: u64 = 1 << OFFSET_BITS;
    /// Image ids are below this.
    pub const IMAGE_LIMIT: usize = 1 << IMAGE_BITS;
    /// A frame of which nothing is known.
    pub const UNKNOWN: Self = Self(UNMAPPED);
    /// This marks an empty slot. No location equals it, because [`Self::unmapped`] refuses `u64::MAX`.
    pub(crate) const VACANT: Self = Self(u64::MAX);
    /// How many addresses outside all images can be told apart.
    pub(crate) const UNMAPPED_COUNT: u64 = ADDRESS_MASK + 1;

    /// The place `offset` bytes into `image`.
    #[inline]
    pub fn new(image: ImageId, offset: u64) -> Self {
        Self(u64::from(image.0) << OFFSET_BITS | (offset % Self::OFFSET_LIMIT))
    }

    /// An address in no mapping. One that no CPU could run at becomes [`Self::UNKNOWN`].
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
            // The top bits of a valid address repeat the bit below them, so a signed shift restores them.
            None => ((self.0 << FLAG_BITS) as i64 >> FLAG_BITS) as u64,
        }
    }

    #[inline]
    pub(crate) fn bits(self) -> u64 {
        self.0
    }

    /// The place `bytes` earlier, which must be in the same image.
    #[inline]
    pub(crate) fn minus(self, bytes: u64) -> Self {
        Self(self.0 - bytes)
    }

    /// The lowest location that has this one's flags.
    #[inline]
    pub(crate) fn only_flags(self) -> Self {
        Self(self.0 & !ADDRESS_MASK)
    }

    /// Another place, which is in the kernel or at a call if this one is.
    #[inline]
    pub(crate) fn moved(self, image: ImageId, offset: u64) -> Self {
        Self(self.0 & (KERNEL | CALL) | Self::new(image, offset).0)
    }
}
