//! The extents that one worker was last given for its leaves.
//!
//! With inlined functions, the same callers lead to many extents, so most samples must ask for theirs. The
//! symbols take several searches to answer, but samples keep landing on the same instructions.

use super::extent::Extent;
use crate::profile::location::Location;
use foldhash::fast::FixedState;
use prefetch_index::prefetch_index;
use std::hash::BuildHasher;

/// This many slots take a megabyte.
const MAX_SLOTS: usize = 1 << 16;
/// A small profile gets fewer, since it would take longer to fill them than to read it.
const SLOTS_PER_BATCH: usize = 256;

/// Each leaf has one slot, which other leaves share. Any extent that holds the leaf is its own.
/// The number of slots is a power of two.
pub(super) struct RecentExtents(Vec<Extent>);

impl RecentExtents {
    pub fn for_batches(batch_count: usize) -> Self {
        let slot_count = batch_count.saturating_mul(SLOTS_PER_BATCH).min(MAX_SLOTS).next_power_of_two();
        Self(vec![Extent::only(Location::VACANT); slot_count])
    }

    #[inline]
    pub fn get(&self, leaf: Location) -> Option<Extent> {
        let extent = self.0[self.slot_of(leaf)];
        extent.contains(leaf).then_some(extent)
    }

    #[inline]
    pub fn set(&mut self, leaf: Location, extent: Extent) {
        let slot = self.slot_of(leaf);
        self.0[slot] = extent;
    }

    #[inline]
    pub fn prefetch(&self, leaf: Location) {
        prefetch_index(&self.0, self.slot_of(leaf));
    }

    #[inline]
    fn slot_of(&self, leaf: Location) -> usize {
        FixedState::default().hash_one(leaf) as usize & (self.0.len() - 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ImageId;

    #[test]
    fn a_leaf_gets_its_own_extent_or_none() {
        let at = |offset| Location::new(ImageId(0), offset);
        let extent_at = |offset: u64| Extent::around(at(offset), offset & !7..(offset | 7) + 1);
        let mut recent = RecentExtents::for_batches(usize::MAX);
        assert_eq!(recent.get(at(0)), None);
        let offsets = 0..3 * MAX_SLOTS as u64;
        for offset in offsets.clone() {
            recent.set(at(offset), extent_at(offset));
            assert_eq!(recent.get(at(offset)), Some(extent_at(offset)));
        }
        for offset in offsets {
            assert!(recent.get(at(offset)).is_none_or(|extent| extent == extent_at(offset)));
        }
    }
}
