//! Telling stacks apart without comparing them.
//!
//! This is the NH hash of UMAC, on 64-bit words, with keys drawn anew for each run. Whatever the
//! input, two different stacks get one fingerprint with a chance of at most 2^-64. For a million
//! distinct stacks that bounds the chance of any mix-up by 3 in 10^8, and comparing them instead
//! took a fifth of the whole run.

use crate::{Cpu, EventId, Location, ThreadId};
use std::hash::{BuildHasher, Hash, RandomState};
use std::sync::LazyLock;

/// Keys for deeper stacks are drawn as they are needed.
const READY_PAIRS: usize = 256;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Fingerprint([u64; 2]);

impl Fingerprint {
    #[inline(always)]
    fn plus(self, term: u128) -> Self {
        let sum = term.wrapping_add(u128::from(self.0[1]) << 64 | u128::from(self.0[0]));
        Self([sum as u64, (sum >> 64) as u64])
    }

    /// Bits that are fit to choose a slot. The middle of a product depends on all of its factors.
    #[inline(always)]
    pub fn spread(self) -> u32 {
        let [low, high] = self.0;
        (high ^ low >> 32) as u32
    }
}

/// What keeps equal stacks apart.
#[derive(Clone, Copy, Default)]
pub(crate) struct Label([u64; 2]);

impl Label {
    #[inline(always)]
    pub fn new(event: EventId, (thread, cpu): (ThreadId, Option<Cpu>)) -> Self {
        Self([u64::from(event.0) << 32 | u64::from(thread.0), cpu.map_or(u64::MAX, |cpu| cpu.0.into())])
    }
}

#[derive(Debug)]
struct Keys {
    label: [u64; 2],
    end: [u64; 2],
    leaf: u64,
    pairs: [[u64; 2]; READY_PAIRS],
    random: RandomState,
}

fn draw(random: &RandomState, name: impl Hash) -> [u64; 2] {
    [0, 1].map(|half| random.hash_one((&name, half)))
}

#[inline(always)]
fn product([a, b]: [u64; 2], [key_a, key_b]: [u64; 2]) -> u128 {
    u128::from(a.wrapping_add(key_a)) * u128::from(b.wrapping_add(key_b))
}

/// All give the same fingerprints.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fingerprinter(&'static Keys);

impl Default for Fingerprinter {
    fn default() -> Self {
        static KEYS: LazyLock<Keys> = LazyLock::new(|| {
            let random = RandomState::new();
            let [label, end, [leaf, _]] = ["label", "end", "leaf"].map(|name| draw(&random, name));
            Keys { label, end, leaf, pairs: std::array::from_fn(|index| draw(&random, index)), random }
        });
        Self(&KEYS)
    }
}

impl Fingerprinter {
    #[inline(always)]
    pub fn of_locations(self, locations: &[Location]) -> Fingerprint {
        self.of(0, locations, Location::bits)
    }

    /// Of an input's own addresses. They differ from all locations, and from those of another space.
    #[inline(always)]
    pub fn of_addresses(self, space: u32, addresses: &[[u8; 8]]) -> Fingerprint {
        self.of(u64::from(space) << 1 | 1, addresses, u64::from_ne_bytes)
    }

    #[inline(always)]
    fn of<T: Copy>(self, kind: u64, words: &[T], bits: impl Fn(T) -> u64 + Copy) -> Fingerprint {
        // The last word goes in beside the length, so that an odd one out needs no branch.
        let end = [words.last().copied().map_or(0, bits), kind << 31 | words.len() as u64];
        let (mut sum, pairs) = (product(end, self.0.end), words.as_chunks::<2>().0);
        for (&[a, b], &keys) in pairs.iter().zip(&self.0.pairs) {
            sum = sum.wrapping_add(product([bits(a), bits(b)], keys));
        }
        if pairs.len() > READY_PAIRS {
            sum = sum.wrapping_add(self.of_deep_pairs(pairs, bits));
        }
        Fingerprint::default().plus(sum)
    }

    #[cold]
    fn of_deep_pairs<T: Copy>(self, pairs: &[[T; 2]], bits: impl Fn(T) -> u64 + Copy) -> u128 {
        let products =
            (READY_PAIRS..pairs.len()).map(|at| product(pairs[at].map(bits), draw(&self.0.random, at)));
        products.fold(0, u128::wrapping_add)
    }

    #[inline(always)]
    pub fn with_label(self, fingerprint: Fingerprint, label: Label) -> Fingerprint {
        fingerprint.plus(product(label.0, self.0.label))
    }

    /// The term is never zero, so the result differs from that of any stack without a leaf.
    pub fn with_leaf(self, fingerprint: Fingerprint, leaf: Location) -> Fingerprint {
        fingerprint.plus((u128::from(leaf.bits()) + 1) * u128::from(self.0.leaf))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ImageId;

    #[test]
    fn every_word_its_place_and_the_length_count() {
        let (keys, mut all) = (Fingerprinter::default(), Vec::new());
        for (depth, len) in
            [0, 2 * READY_PAIRS - 3].into_iter().flat_map(|depth| (0..7).map(move |len| (depth, len)))
        {
            for bits in 0..1u64 << len {
                let words = std::iter::repeat_n(0, depth).chain((0..len).map(|place| bits >> place & 1));
                let locations: Vec<_> = words.clone().map(|word| Location::new(ImageId(0), word)).collect();
                let addresses: Vec<_> = words.map(u64::to_ne_bytes).collect();
                let alone = keys.of_locations(&locations);
                assert_eq!(Fingerprinter::default().of_locations(&locations), alone);
                all.extend([alone, keys.of_addresses(0, &addresses), keys.of_addresses(1, &addresses)]);
                all.extend([[0, 0], [0, 1], [1, 0]].map(|label| keys.with_label(alone, Label(label))));
                all.extend([0, 1].map(|leaf| keys.with_leaf(alone, Location::new(ImageId(0), leaf))));
            }
        }
        assert_eq!(all.iter().collect::<std::collections::HashSet<_>>().len(), all.len());
    }
}
