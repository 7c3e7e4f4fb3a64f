//! A map from stacks, which recognises most of them without naming their innermost frame.
//!
//! A hot loop gives a new innermost address (a leaf) with each sample, and finding its function is
//! slow. But the callers nearly always decide that function. So a stack is filed under its callers
//! alone, with the extent of its innermost function to check a leaf against. Only where the same
//! callers lead to a second function is that one filed under the callers and itself.
//!
//! Take `memcpy` at 0x100..0x180 and `bzero` at 0x180..0x200, both called from one place in `main`:
//!
//! | Sample | Looked up under `main` | Then |
//! |---|---|---|
//! | 0x110 from `main` | nothing is there | it is filed under `main`, with 0x100..0x180 |
//! | 0x148 from `main` | the extent holds it | it is found, with no symbol lookup |
//! | 0x190 from `main` | the extent does not hold it | it is filed under `main` and 0x180 |

use super::extent::Extent;
use super::fingerprint::Fingerprint;
use crate::profile::location::Location;
use prefetch_index::prefetch_index;

/// The number of slots is always a power of two.
const INITIAL_SLOTS: usize = 1024;

/// All that is needed to file a stack.
#[derive(Clone, Copy)]
pub(super) struct StackKey {
    pub callers: Fingerprint,
    /// The leaves that count as the same innermost frame.
    pub leaves: Extent,
    /// The fingerprint of the callers with the first of `leaves`.
    pub whole: Fingerprint,
}

/// A slot of the hash table. Its low bits, as many as choose a slot, hold one more than the index of its
/// stack. The others repeat the short hash, so that most wrong stacks are passed over without being read.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Slot(u32);

impl Slot {
    const VACANT: Self = Self(0);
}

struct FiledStack<V> {
    fingerprint: Fingerprint,
    leaves: Extent,
    value: V,
}

/// A value for each stack, in a hash table with linear probing that is at most half full.
pub(super) struct StackIndex<V> {
    slots: Vec<Slot>,
    /// These lie in the order of their arrival, which keeps the common ones together.
    stacks: Vec<FiledStack<V>>,
}

impl<V> Default for StackIndex<V> {
    fn default() -> Self {
        Self { slots: vec![Slot::VACANT; INITIAL_SLOTS], stacks: Vec::new() }
    }
}

impl<V> StackIndex<V> {
    pub fn len(&self) -> usize {
        self.stacks.len()
    }

    /// Returns the values in the order of their arrival.
    pub fn into_values(self) -> impl Iterator<Item = V> {
        self.stacks.into_iter().map(|stack| stack.value)
    }

    /// Finds a stack if its innermost function is the first that was met under these callers.
    #[inline(always)]
    pub fn get_by_callers(&self, callers: Fingerprint, leaf: Location) -> Option<&V> {
        let stack = self.find(callers)?;
        stack.leaves.contains(leaf).then_some(&stack.value)
    }

    /// Finds a stack that [`Self::get_by_callers`] does not.
    #[inline(always)]
    pub fn get_by_whole(&self, key: &StackKey) -> Option<&V> {
        self.find(key.whole).map(|stack| &stack.value)
    }

    /// Returns the value of a stack, which `make` supplies if the stack is new.
    pub fn get_or_insert_with(&mut self, key: &StackKey, make: impl FnOnce() -> V) -> &V {
        let are_callers_taken = self.find(key.callers).is_some_and(|stack| stack.leaves != key.leaves);
        let fingerprint = if are_callers_taken { key.whole } else { key.callers };
        if 2 * self.stacks.len() >= self.slots.len() {
            self.grow();
        }
        let position = self.position(fingerprint);
        if self.slots[position] == Slot::VACANT {
            self.slots[position] = self.slot_for(fingerprint, self.stacks.len());
            self.stacks.push(FiledStack { fingerprint, leaves: key.leaves, value: make() });
        }
        &self.stacks[self.stack_in(self.slots[position])].value
    }

    /// Starts fetching what these fingerprints will find. In a loop that does nothing else, the waits
    /// for page tables overlap as well as those for memory.
    #[inline(always)]
    pub fn prefetch(&self, fingerprints: impl Iterator<Item = Fingerprint>) {
        for fingerprint in fingerprints {
            let index = self.stack_in(self.slots[self.home(fingerprint)]);
            // A stack's record can lie across two cache lines.
            prefetch_index(&self.stacks, index);
            prefetch_index(&self.stacks, index.wrapping_add(1));
        }
    }

    #[inline(always)]
    fn find(&self, fingerprint: Fingerprint) -> Option<&FiledStack<V>> {
        self.stacks.get(self.stack_in(self.slots[self.position(fingerprint)]))
    }

    /// Returns the position of a fingerprint's slot, or of the vacant one where it belongs.
    #[inline(always)]
    fn position(&self, fingerprint: Fingerprint) -> usize {
        let mut position = self.home(fingerprint);
        while let Some(stack) = self.stacks.get(self.stack_in(self.slots[position])) {
            let same_high_bits = self.slots[position].0 ^ fingerprint.short_hash() <= self.mask();
            if same_high_bits && stack.fingerprint == fingerprint {
                break;
            }
            position = (position + 1) & self.mask() as usize;
        }
        position
    }

    /// Returns the position at which the search for a fingerprint starts.
    #[inline(always)]
    fn home(&self, fingerprint: Fingerprint) -> usize {
        (fingerprint.short_hash() & self.mask()) as usize
    }

    /// Returns the bits that choose a slot.
    #[inline(always)]
    fn mask(&self) -> u32 {
        (self.slots.len() - 1) as u32
    }

    fn slot_for(&self, fingerprint: Fingerprint, index: usize) -> Slot {
        Slot(fingerprint.short_hash() & !self.mask() | (index as u32 + 1))
    }

    /// Returns the index of a slot's stack, which is out of bounds if the slot is vacant.
    #[inline(always)]
    fn stack_in(&self, slot: Slot) -> usize {
        ((slot.0 & self.mask()) as usize).wrapping_sub(1)
    }

    /// Doubles the slots. The earliest stacks, which are the most common, get their first choice.
    #[cold]
    fn grow(&mut self) {
        let len = 2 * self.slots.len();
        self.slots.clear();
        self.slots.resize(len, Slot::VACANT);
        for (index, stack) in self.stacks.iter().enumerate() {
            let position = self.position(stack.fingerprint);
            self.slots[position] = self.slot_for(stack.fingerprint, index);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ImageId;
    use crate::engine::fingerprint::Fingerprinter;
    use std::collections::HashMap;

    const FUNCTION_SIZE: u64 = 16;

    fn at(offset: u64) -> Location {
        Location::new(ImageId(0), offset)
    }

    fn key(caller: u64, leaf: u64) -> StackKey {
        let fingerprinter = Fingerprinter::default();
        let start = leaf - leaf % FUNCTION_SIZE;
        let callers = fingerprinter.of_locations(&[at(caller)]);
        let leaves = Extent::around(at(leaf), start..start + FUNCTION_SIZE);
        StackKey { callers, leaves, whole: fingerprinter.with_leaf(callers, leaves.first()) }
    }

    #[test]
    fn only_the_first_function_under_some_callers_is_found_by_them_alone() {
        let mut index = StackIndex::default();
        index.get_or_insert_with(&key(1, 0x10), || "first");
        index.get_or_insert_with(&key(1, 0x20), || "second");
        let callers = key(1, 0).callers;
        assert_eq!(index.get_by_callers(callers, at(0x1f)), Some(&"first"));
        assert_eq!(index.get_by_callers(callers, at(0x20)), None);
        assert_eq!(index.get_by_whole(&key(1, 0x2f)), Some(&"second"));
        assert_eq!(index.get_by_whole(&key(2, 0x2f)), None);
    }

    #[test]
    fn it_agrees_with_a_hash_map_while_it_grows() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut index = StackIndex::default();
        let mut plain = HashMap::new();
        for _ in 0..20_000 {
            let caller = rng.u64(..2000);
            let leaf = rng.u64(..3 * FUNCTION_SIZE);
            let key = key(caller, leaf);
            let plain_key = [caller, leaf / FUNCTION_SIZE];
            let found = index.get_by_callers(key.callers, at(leaf)).or(index.get_by_whole(&key));
            assert_eq!(found, plain.get(&plain_key));

            let number = plain.len();
            assert_eq!(index.get_or_insert_with(&key, || number), plain.entry(plain_key).or_insert(number));
        }
        assert!(index.len() > 4 * INITIAL_SLOTS);
        assert!(index.into_values().eq(0..plain.len()));
    }
}
