//! Telling stacks apart without comparing them.
//!
//! This is the NH hash of UMAC, on 64-bit words, with keys drawn anew for each table. Whatever the
//! input, two different stacks get one fingerprint with a chance of at most 2^-64. For a million
//! distinct stacks that bounds the chance of any mix-up by 3 in 10^8, and comparing them instead
//! took a fifth of the whole run.

use crate::group::GroupKey;
use crate::{EventId, Location};
use std::hash::{BuildHasher, RandomState};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Fingerprint([u64; 2]);

impl Fingerprint {
    #[inline(always)]
    fn new(sum: u128) -> Self {
        Self([sum as u64, (sum >> 64) as u64])
    }

    /// Bits that are fit to choose a slot.
    #[inline(always)]
    pub fn spread(self) -> u32 {
        let [low, high] = self.0;
        ((low ^ high).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as u32
    }
}

/// What keeps equal stacks apart.
#[derive(Clone, Copy, Default)]
pub(crate) struct Label([u64; 2]);

impl Label {
    #[inline(always)]
    pub fn new(event: EventId, (thread, cpu): GroupKey) -> Self {
        Self([u64::from(event.0) << 32 | u64::from(thread.0), cpu.map_or(u64::MAX, |cpu| cpu.0.into())])
    }
}

/// A clone gives the same fingerprints.
#[derive(Clone)]
pub(crate) struct Fingerprinter {
    label_keys: [u64; 2],
    end_keys: [u64; 2],
    leaf_key: u64,
    pair_keys: Vec<[u64; 2]>,
    random: RandomState,
}

#[inline(always)]
fn product([a, b]: [u64; 2], [key_a, key_b]: [u64; 2]) -> u128 {
    u128::from(a.wrapping_add(key_a)) * u128::from(b.wrapping_add(key_b))
}

fn draw(random: &RandomState, name: impl std::hash::Hash) -> [u64; 2] {
    [0, 1].map(|half| random.hash_one((&name, half)))
}

impl Default for Fingerprinter {
    fn default() -> Self {
        let random = RandomState::new();
        let [label_keys, end_keys, [leaf_key, _]] = ["label", "end", "leaf"].map(|name| draw(&random, name));
        Self { label_keys, end_keys, leaf_key, pair_keys: Vec::new(), random }
    }
}

impl Fingerprinter {
    #[inline(always)]
    pub fn of(&mut self, label: Label, stack: &[Location]) -> Fingerprint {
        let pairs = stack.as_chunks::<2>().0;
        if self.pair_keys.len() < pairs.len() {
            self.draw_keys(pairs.len());
        }
        // The last word goes in beside the length, so that an odd one out needs no branch.
        let end = [stack.last().map_or(0, |location| location.bits()), stack.len() as u64];
        let start = product(label.0, self.label_keys).wrapping_add(product(end, self.end_keys));
        let products =
            pairs.iter().zip(&self.pair_keys).map(|(&[a, b], &keys)| product([a.bits(), b.bits()], keys));
        Fingerprint::new(products.fold(start, u128::wrapping_add))
    }

    /// Adds one more location. The term is never zero, so the result differs from that of any stack alone.
    pub fn with_leaf(&self, Fingerprint([low, high]): Fingerprint, leaf: Location) -> Fingerprint {
        let term = (u128::from(leaf.bits()) + 1) * u128::from(self.leaf_key);
        Fingerprint::new(term.wrapping_add(u128::from(high) << 64 | u128::from(low)))
    }

    #[cold]
    fn draw_keys(&mut self, len: usize) {
        self.pair_keys.extend((self.pair_keys.len()..len).map(|index| draw(&self.random, index)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ImageId;

    #[test]
    fn every_word_its_place_and_the_length_count() {
        let (mut fingerprinter, mut seen) = (Fingerprinter::default(), std::collections::HashSet::new());
        let mut stacks = 0;
        for (len, label) in (1..8).flat_map(|len| [[0, 0], [0, 1], [1, 0]].map(|label| (len, Label(label)))) {
            for bits in 0..1u64 << len {
                let stack: Vec<_> =
                    (0..len).map(|place| Location::new(ImageId(0), bits >> place & 1)).collect();
                let mut twin = fingerprinter.clone();
                let alone = fingerprinter.of(label, &stack);
                assert_eq!(twin.of(label, &stack), alone);
                seen.insert(alone);
                seen.extend([0, 1].map(|leaf| twin.with_leaf(alone, Location::new(ImageId(0), leaf))));
                stacks += 3;
            }
        }
        assert_eq!(seen.len(), stacks);
    }
}
