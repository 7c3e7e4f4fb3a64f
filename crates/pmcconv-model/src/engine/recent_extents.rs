//! The extents that one worker was last given for its leaves.
//!
//! With inlined functions, the same callers lead to many extents, so most samples must ask for theirs. The
//! symbols take several searches to answer, but samples keep landing on the same instructions.

use super::extent::Extent;
use crate::profile::location::Location;
use foldhash::fast::FixedState;
use prefetch_index::prefetch_index;
use std::hash::BuildHasher;

/// The slots take a megabyte.
const SLOT_COUNT: usize = 1 << 16;

/// Each leaf has one slot, which other leaves share. Any extent that holds the leaf is its own.
pub(super) struct RecentExtents(Vec<Extent>);

impl Default for RecentExtents {
    fn default() -> Self {
        Self(vec![Extent::only(Location::VACANT); SLOT_COUNT])
    }
}

impl RecentExtents {
    #[inline]
    pub fn get(&self, leaf: Location) -> Option<Extent> {
        Some(self.0[slot_of(leaf)]).filter(|extent| extent.contains(leaf))
    }

    #[inline]
    pub fn set(&mut self, leaf: Location, extent: Extent) {
        self.0[slot_of(leaf)] = extent;
    }

    #[inline]
    pub fn prefetch(&self, leaf: Location) {
        prefetch_index(&self.0, slot_of(leaf));
    }
}

#[inline]
fn slot_of(leaf: Location) -> usize {
    FixedState::default().hash_one(leaf) as usize % SLOT_COUNT
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ImageId;

    #[test]
    fn a_leaf_gets_its_own_extent_or_none() {
        let at = |offset| Location::new(ImageId(0), offset);
        let extent_at = |offset: u64| Extent::around(at(offset), offset & !7..(offset | 7) + 1);
        let mut recent = RecentExtents::default();
        assert_eq!(recent.get(at(0)), None);
        let offsets = 0..3 * SLOT_COUNT as u64;
        for offset in offsets.clone() {
            recent.set(at(offset), extent_at(offset));
            assert_eq!(recent.get(at(offset)), Some(extent_at(offset)));
        }
        for offset in offsets {
            assert!(recent.get(at(offset)).is_none_or(|extent| extent == extent_at(offset)));
        }
    }
}
