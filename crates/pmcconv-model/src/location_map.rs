//! A map from locations, for the loops that look up every frame.

use crate::Location;
use prefetch_index::prefetch_index;
use std::hash::BuildHasher;

/// Open addressing with the value beside its key, so that a lookup touches one cache line. A general
/// map touches two, which measured twice as slow on stacks that rarely repeat.
pub(crate) struct LocationMap<V> {
    slots: Vec<(Location, V)>,
    len: usize,
    hasher: foldhash::fast::RandomState,
}

impl<V: Copy + Default> Default for LocationMap<V> {
    fn default() -> Self {
        Self { slots: vec![(Location::VACANT, V::default()); 64], len: 0, hasher: Default::default() }
    }
}

impl<V: Copy + Default> LocationMap<V> {
    #[inline(always)]
    fn home(&self, key: Location) -> usize {
        self.hasher.hash_one(key) as usize & (self.slots.len() - 1)
    }

    /// The slot that holds `key`, or the vacant one where it belongs.
    #[inline(always)]
    fn place(&self, key: Location) -> usize {
        let mut index = self.home(key);
        while self.slots[index].0 != key && self.slots[index].0 != Location::VACANT {
            index = (index + 1) & (self.slots.len() - 1);
        }
        index
    }

    /// Starts fetching these keys' slots from memory.
    #[inline]
    pub fn prefetch(&self, keys: &[Location]) {
        keys.iter().for_each(|&key| prefetch_index(&self.slots, self.home(key)));
    }

    /// Sets `values` to those of `keys`, and `absent` to the places of the keys that have none.
    pub fn get_all(&self, keys: &[Location], values: &mut Vec<V>, absent: &mut Vec<u32>) {
        const AHEAD: usize = 32;
        values.resize(keys.len(), V::default());
        absent.resize(keys.len(), 0);
        // First each key's own slot, with no branch to mispredict.
        let mut count = 0;
        for (place, (&key, value)) in keys.iter().zip(values.iter_mut()).enumerate() {
            if let Some(&later) = keys.get(place + AHEAD) {
                prefetch_index(&self.slots, self.home(later));
            }
            let found;
            (found, *value) = self.slots[self.home(key)];
            absent[count] = place as u32;
            count += usize::from(found != key);
        }
        absent.truncate(count);
        absent.retain(|&place| {
            self.get(keys[place as usize]).map(|value| values[place as usize] = value).is_none()
        });
    }

    #[inline(always)]
    pub fn get(&self, key: Location) -> Option<V> {
        let (found, value) = self.slots[self.place(key)];
        (found == key).then_some(value)
    }

    #[inline(always)]
    pub fn get_or_insert_with(&mut self, key: Location, make: impl FnOnce() -> V) -> V {
        self.get(key).unwrap_or_else(|| self.insert(key, make()))
    }

    /// `key` must be new.
    pub fn insert(&mut self, key: Location, value: V) -> V {
        self.len += 1;
        if 2 * self.len > self.slots.len() {
            let larger = vec![(Location::VACANT, V::default()); 2 * self.slots.len()];
            for slot in std::mem::replace(&mut self.slots, larger)
                .into_iter()
                .filter(|slot| slot.0 != Location::VACANT)
            {
                let index = self.place(slot.0);
                self.slots[index] = slot;
            }
        }
        let index = self.place(key);
        self.slots[index] = (key, value);
        value
    }
}
