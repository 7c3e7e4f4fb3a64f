//! Telling stacks apart without comparing them.
//!
//! This is the NH hash of UMAC, on 64-bit words, with keys drawn anew for each run. Each pair of words
//! has its own pair of keys. The fingerprint of the words `a, b, c` is this sum, in 128 bits:
//!
//! ```text
//! (a + key0) * (b + key1)  +  (c + end_key0) * (3 + end_key1)
//! ```
//!
//! The last term always holds the last word and the length. Because the result is a sum, a partition or
//! a leaf can be added to it later as one more term.
//!
//! Whatever the input, two different stacks get one fingerprint with a chance of at most 2^-64. For a
//! million distinct stacks that bounds the chance of any mix-up by 3 in 10^8. Comparing the stacks
//! instead would take a fifth of the whole run.

use crate::profile::ids::{Cpu, EventId, ThreadId};
use crate::profile::location::Location;
use std::hash::{BuildHasher, Hash, RandomState};
use std::sync::LazyLock;

/// This many pairs of keys are drawn at the start. Those for deeper stacks are drawn as they are needed.
const READY_PAIRS: usize = 256;
/// A stack's length shares a word with its domain, and has this many bits of it.
const LENGTH_BITS: u32 = 31;
/// The domain of stacks of locations. Those of an input's own addresses are odd.
const LOCATION_DOMAIN: u64 = 0;

/// A sum of 128 bits. It is kept as two words, because a `u128` would make each sample larger by its
/// alignment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Fingerprint {
    low: u64,
    high: u64,
}

impl Fingerprint {
    #[inline(always)]
    fn plus(self, term: u128) -> Self {
        let sum = term.wrapping_add(u128::from(self.high) << u64::BITS | u128::from(self.low));
        Self { low: sum as u64, high: (sum >> u64::BITS) as u64 }
    }

    /// Returns bits that are fit to choose a slot. The middle of a product depends on all of its factors.
    #[inline(always)]
    pub fn short_hash(self) -> u32 {
        (self.high ^ self.low >> u32::BITS) as u32
    }
}

/// What keeps equal stacks apart: an event and a group, packed into a pair of words.
#[derive(Clone, Copy, Default)]
pub(crate) struct Partition([u64; 2]);

impl Partition {
    #[inline(always)]
    pub fn new(event: EventId, thread: ThreadId, cpu: Option<Cpu>) -> Self {
        let event_and_thread = u64::from(event.0) << u32::BITS | u64::from(thread.0);
        Self([event_and_thread, cpu.map_or(u64::MAX, |cpu| cpu.0.into())])
    }
}

#[derive(Debug)]
struct Keys {
    partition: [u64; 2],
    end: [u64; 2],
    leaf: u64,
    pairs: [[u64; 2]; READY_PAIRS],
    random: RandomState,
}

impl Keys {
    fn new() -> Self {
        let random = RandomState::new();
        Self {
            partition: draw_pair(&random, "partition"),
            end: draw_pair(&random, "end"),
            leaf: random.hash_one("leaf"),
            pairs: std::array::from_fn(|index| draw_pair(&random, index)),
            random,
        }
    }
}

/// Returns two keys, which are always the same for the same `random` and `name`.
fn draw_pair(random: &RandomState, name: impl Hash) -> [u64; 2] {
    [0, 1].map(|half| random.hash_one((&name, half)))
}

#[inline(always)]
fn term(words: [u64; 2], keys: [u64; 2]) -> u128 {
    u128::from(words[0].wrapping_add(keys[0])) * u128::from(words[1].wrapping_add(keys[1]))
}

/// Makes fingerprints. Every `Fingerprinter` shares one process-wide set of keys.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fingerprinter {
    keys: &'static Keys,
}

impl Default for Fingerprinter {
    fn default() -> Self {
        static KEYS: LazyLock<Keys> = LazyLock::new(Keys::new);
        Self { keys: &KEYS }
    }
}

impl Fingerprinter {
    #[inline(always)]
    pub fn of_locations(self, locations: &[Location]) -> Fingerprint {
        self.of_words(LOCATION_DOMAIN, locations, Location::bits)
    }

    /// Fingerprints an input's own addresses. The result differs from that of any locations, and from
    /// that of the same addresses in another space.
    #[inline(always)]
    pub fn of_addresses(self, space: u32, addresses: &[[u8; 8]]) -> Fingerprint {
        let domain = u64::from(space) << 1 | 1;
        self.of_words(domain, addresses, u64::from_ne_bytes)
    }

    #[inline(always)]
    fn of_words<T: Copy>(self, domain: u64, words: &[T], bits: impl Fn(T) -> u64 + Copy) -> Fingerprint {
        // The last word goes in beside the length, so that an odd one out needs no branch.
        let last = words.last().copied().map_or(0, bits);
        let mut sum = term([last, domain << LENGTH_BITS | words.len() as u64], self.keys.end);
        let (pairs, _) = words.as_chunks::<2>();
        for (&[a, b], &keys) in pairs.iter().zip(&self.keys.pairs) {
            sum = sum.wrapping_add(term([bits(a), bits(b)], keys));
        }
        if pairs.len() > READY_PAIRS {
            sum = sum.wrapping_add(self.sum_of_deep_pairs(pairs, bits));
        }
        Fingerprint::default().plus(sum)
    }

    #[cold]
    fn sum_of_deep_pairs<T: Copy>(self, pairs: &[[T; 2]], bits: impl Fn(T) -> u64 + Copy) -> u128 {
        (READY_PAIRS..pairs.len())
            .map(|index| term(pairs[index].map(bits), draw_pair(&self.keys.random, index)))
            .fold(0, u128::wrapping_add)
    }

    #[inline(always)]
    pub fn with_partition(self, fingerprint: Fingerprint, partition: Partition) -> Fingerprint {
        fingerprint.plus(term(partition.0, self.keys.partition))
    }

    /// Adds an innermost frame. Its term is never zero, so the result differs from that of the callers.
    pub fn with_leaf(self, fingerprint: Fingerprint, leaf: Location) -> Fingerprint {
        fingerprint.plus((u128::from(leaf.bits()) + 1) * u128::from(self.keys.leaf))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ImageId;
    use std::collections::HashSet;

    /// Returns the fingerprints of `words` in each domain, with several partitions, and with two leaves.
    fn variants(words: &[u64]) -> Vec<Fingerprint> {
        let fingerprinter = Fingerprinter::default();
        let location = |word| Location::new(ImageId(0), word);
        let locations: Vec<_> = words.iter().copied().map(location).collect();
        let addresses: Vec<_> = words.iter().map(|word| word.to_ne_bytes()).collect();
        let alone = fingerprinter.of_locations(&locations);
        assert_eq!(Fingerprinter::default().of_locations(&locations), alone);

        let mut all = vec![alone];
        all.extend([0, 1].map(|space| fingerprinter.of_addresses(space, &addresses)));
        all.extend(
            [[0, 0], [0, 1], [1, 0]].map(|words| fingerprinter.with_partition(alone, Partition(words))),
        );
        all.extend([0, 1].map(|leaf| fingerprinter.with_leaf(alone, location(leaf))));
        all
    }

    #[test]
    fn every_word_its_position_and_the_length_count() {
        let mut all = Vec::new();
        // The longer padding makes the stacks cross the end of the keys that are ready.
        for padding in [0, 2 * READY_PAIRS - 3] {
            for len in 0..7 {
                for bits in 0..1u64 << len {
                    let mut words = vec![0; padding];
                    words.extend((0..len).map(|position| bits >> position & 1));
                    all.extend(variants(&words));
                }
            }
        }
        assert_eq!(all.iter().collect::<HashSet<_>>().len(), all.len());
    }
}
