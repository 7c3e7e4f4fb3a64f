//! Telling stacks apart without comparing them.
//!
//! This is the NH hash of UMAC, on 64-bit words, with keys drawn anew for each table. Whatever the
//! input, two different stacks get one fingerprint with a chance of at most 2^-64. For a million
//! distinct stacks that bounds the chance of any mix-up by 3 in 10^8, and comparing them instead
//! took a fifth of the whole run.

use crate::Location;
use std::hash::{BuildHasher, RandomState};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Fingerprint([u64; 2]);

impl Fingerprint {
    /// Bits that are fit to choose a slot.
    #[inline(always)]
    pub fn spread(self) -> usize {
        let [low, high] = self.0;
        ((low ^ high).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as usize
    }
}

#[derive(Default)]
pub(crate) struct Fingerprinter {
    keys: Vec<[u64; 2]>,
    random: RandomState,
}

#[inline(always)]
fn product([a, b]: [u64; 2], [key_a, key_b]: [u64; 2]) -> u128 {
    u128::from(a.wrapping_add(key_a)) * u128::from(b.wrapping_add(key_b))
}

impl Fingerprinter {
    #[inline(always)]
    pub fn of(&mut self, label: [u64; 2], stack: &[Location]) -> Fingerprint {
        let pairs = stack.as_chunks::<2>().0;
        if self.keys.len() < pairs.len() + 2 {
            self.draw_keys(pairs.len() + 2);
        }
        // The last word goes in beside the length, so that an odd one out needs no branch.
        let last = [stack.last().map_or(0, |location| location.bits()), stack.len() as u64];
        let start = product(label, self.keys[0]).wrapping_add(product(last, self.keys[1]));
        let products =
            pairs.iter().zip(&self.keys[2..]).map(|(&[a, b], &keys)| product([a.bits(), b.bits()], keys));
        let sum = products.fold(start, u128::wrapping_add);
        Fingerprint([sum as u64, (sum >> 64) as u64])
    }

    #[cold]
    fn draw_keys(&mut self, len: usize) {
        self.keys.extend(
            (self.keys.len()..len).map(|index| [0, 1].map(|half| self.random.hash_one((index, half)))),
        );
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
        for (len, label) in (1..8).flat_map(|len| [[0, 0], [0, 1], [1, 0]].map(|label| (len, label))) {
            for bits in 0..1u64 << len {
                let stack: Vec<_> =
                    (0..len).map(|place| Location::new(ImageId(0), bits >> place & 1)).collect();
                assert_eq!(fingerprinter.of(label, &stack), fingerprinter.of(label, &stack));
                seen.insert(fingerprinter.of(label, &stack).0);
                stacks += 1;
            }
        }
        assert_eq!(seen.len(), stacks);
    }
}
