//! The hash behind the column `stack_id`.
//!
//! Files from different machines and releases must give a stack the same id, which no hash table's hasher
//! promises. A change here needs a new version of the schema.

/// This is 2^64 divided by the golden ratio. It is odd, so that multiplying by it loses nothing.
const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

/// Hashes numbers whose order matters.
#[inline]
pub(super) fn hash_sequence(numbers: impl Iterator<Item = u64>) -> u64 {
    numbers.fold(MULTIPLIER, |hash, number| {
        let product = (hash ^ number).wrapping_mul(MULTIPLIER);
        // Multiplying carries a change only upwards, so the upper half is folded back down.
        product ^ (product >> u32::BITS)
    })
}

pub(super) fn hash_name(name: &str) -> u64 {
    hash_sequence(name.bytes().map(u64::from))
}
