//! A map from locations, for the loops that look up every frame.
//!
//! It uses linear probing with each value beside its key, so that a lookup touches one cache line. A
//! general map touches two, which measured twice as slow on stacks that rarely repeat.
//!
//! [`LocationMap::get_all`] looks up many keys in two passes. Say that `a` is in its home slot, `b` was
//! pushed out of its own, and `c` is new. The first pass reads only the three home slots, which settles
//! `a`. The second probes further for `b` and `c`, finds `b`, and reports `c` as absent.

use crate::profile::location::Location;
use foldhash::fast::RandomState;
use prefetch_index::prefetch_index;
use std::hash::BuildHasher;

/// The number of slots is always a power of two.
const INITIAL_SLOTS: usize = 64;
/// A slot is fetched this many keys before it is read.
const PREFETCH_DISTANCE: usize = 32;

#[derive(Clone, Copy)]
struct Slot<V> {
    key: Location,
    value: V,
}

/// A hash table that is at most half full.
pub(super) struct LocationMap<V> {
    slots: Vec<Slot<V>>,
    len: usize,
    hasher: RandomState,
}

fn vacant_slots<V: Copy + Default>(count: usize) -> Vec<Slot<V>> {
    vec![Slot { key: Location::VACANT, value: V::default() }; count]
}

impl<V: Copy + Default> Default for LocationMap<V> {
    fn default() -> Self {
        Self { slots: vacant_slots(INITIAL_SLOTS), len: 0, hasher: RandomState::default() }
    }
}

impl<V: Copy + Default> LocationMap<V> {
    #[inline(always)]
    pub fn get(&self, key: Location) -> Option<V> {
        let slot = self.slots[self.position(key)];
        (slot.key == key).then_some(slot.value)
    }

    /// Sets `values` to those of `keys`, and `absent` to the indexes of the keys that have none. The
    /// values at those indexes mean nothing.
    pub fn get_all(&self, keys: &[Location], values: &mut Vec<V>, absent: &mut Vec<u32>) {
        values.resize(keys.len(), V::default());
        absent.resize(keys.len(), 0);
        // Every index is written, and only a mismatch moves on from it. So no branch can be mispredicted.
        let mut mismatches = 0;
        for (index, (&key, value)) in keys.iter().zip(values.iter_mut()).enumerate() {
            if let Some(&later) = keys.get(index + PREFETCH_DISTANCE) {
                prefetch_index(&self.slots, self.home(later));
            }
            let slot = self.slots[self.home(key)];
            *value = slot.value;
            absent[mismatches] = index as u32;
            mismatches += usize::from(slot.key != key);
        }
        absent.truncate(mismatches);
        absent.retain(|&index| {
            let Some(value) = self.get(keys[index as usize]) else {
                return true;
            };
            values[index as usize] = value;
            false
        });
    }

    #[inline(always)]
    pub fn get_or_insert_with(&mut self, key: Location, make: impl FnOnce() -> V) -> V {
        self.get(key).unwrap_or_else(|| {
            let value = make();
            self.insert(key, value);
            value
        })
    }

    /// Adds a key, which must be new.
    pub fn insert(&mut self, key: Location, value: V) {
        self.len += 1;
        if 2 * self.len > self.slots.len() {
            self.grow();
        }
        let position = self.position(key);
        self.slots[position] = Slot { key, value };
    }

    /// Starts fetching these keys' slots from memory.
    #[inline]
    pub fn prefetch(&self, keys: &[Location]) {
        for &key in keys {
            prefetch_index(&self.slots, self.home(key));
        }
    }

    /// Returns the position at which the search for `key` starts.
    #[inline(always)]
    fn home(&self, key: Location) -> usize {
        self.hasher.hash_one(key) as usize & (self.slots.len() - 1)
    }

    /// Returns the position of the slot that holds `key`, or of the vacant one where it belongs.
    #[inline(always)]
    fn position(&self, key: Location) -> usize {
        let mut position = self.home(key);
        while self.slots[position].key != key && self.slots[position].key != Location::VACANT {
            position = (position + 1) & (self.slots.len() - 1);
        }
        position
    }

    fn grow(&mut self) {
        let larger = vacant_slots(2 * self.slots.len());
        for slot in std::mem::replace(&mut self.slots, larger) {
            if slot.key != Location::VACANT {
                let position = self.position(slot.key);
                self.slots[position] = slot;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ImageId;
    use std::collections::HashMap;

    #[test]
    fn the_last_address_of_all_is_not_taken_for_a_vacant_slot() {
        let last = Location::unmapped(u64::MAX).in_kernel(true).at_call();
        assert_eq!(LocationMap::<u32>::default().get(last), None);
    }

    #[test]
    fn it_agrees_with_a_hash_map_while_it_grows() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut map = LocationMap::default();
        let mut plain = HashMap::new();
        let mut values = Vec::new();
        let mut absent = Vec::new();
        for _ in 0..100 {
            let keys: Vec<_> = (0..rng.usize(..200))
                .map(|_| Location::new(ImageId(rng.u32(..3)), rng.u64(..500)).in_kernel(rng.bool()))
                .collect();
            map.get_all(&keys, &mut values, &mut absent);
            let mut found: Vec<_> = values.iter().copied().map(Some).collect();
            for &index in &absent {
                found[index as usize] = None;
            }
            assert_eq!(found, keys.iter().map(|key| plain.get(key).copied()).collect::<Vec<_>>());

            for key in keys {
                let value = rng.u32(..);
                assert_eq!(map.get_or_insert_with(key, || value), *plain.entry(key).or_insert(value));
            }
        }
        assert_eq!(map.len, plain.len());
    }
}
