//! A run of locations that all have the same frames.

use crate::profile::location::Location;
use std::ops::Range;

/// Consecutive locations that a view cannot tell apart, such as the instructions of one function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Extent {
    first: Location,
    len: u64,
}

impl Extent {
    #[inline]
    pub fn only(location: Location) -> Self {
        Self { first: location, len: 1 }
    }

    /// All locations in no image that have the flags of `location`, which is one of them.
    pub fn unmapped(location: Location) -> Self {
        Self { first: location.only_flags(), len: Location::UNMAPPED_COUNT }
    }

    /// These offsets in the image of `location`, with its flags. If it is not among them, it stands alone.
    pub fn around(location: Location, offsets: Range<u64>) -> Self {
        if !offsets.contains(&location.offset()) {
            return Self::only(location);
        }
        let end = offsets.end.min(Location::OFFSET_LIMIT);
        Self { first: location.minus(location.offset() - offsets.start), len: end - offsets.start }
    }

    #[inline]
    pub fn first(self) -> Location {
        self.first
    }

    #[inline]
    pub fn contains(self, location: Location) -> bool {
        location.bits().wrapping_sub(self.first.bits()) < self.len
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ImageId;

    #[test]
    fn an_extent_holds_only_its_own_offsets_image_and_flags() {
        let at = |offset| Location::new(ImageId(1), offset);
        let function = Extent::around(at(20), 16..32);
        assert_eq!([15, 16, 31, 32].map(|offset| function.contains(at(offset))), [false, true, true, false]);
        assert!(!function.contains(at(20).in_kernel(true)));
        assert!(!Extent::around(at(20), 0..u64::MAX).contains(Location::new(ImageId(2), 0)));
        assert_eq!(Extent::around(at(40), 16..32), Extent::only(at(40)));

        let unmapped = Extent::unmapped(Location::unmapped(0x1000));
        assert!(unmapped.contains(Location::unmapped(0xffff_ffff_8000_0000)));
        assert!(!unmapped.contains(Location::new(ImageId(0), 0).at_call()));
    }
}
