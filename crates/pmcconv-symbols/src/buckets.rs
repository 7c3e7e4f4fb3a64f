//! A short cut into a sorted list of addresses.
//!
//! A binary search of the whole list would miss the cache at most of its steps. So the addresses from the first
//! entry on are cut into equal buckets, and only the entries of one bucket are searched.

use std::ops::Range;

/// Where in a sorted list the entries of each bucket lie.
pub(crate) struct Buckets {
    /// The address of the first entry, at which the first bucket starts.
    first: u64,
    /// For each bucket, how many entries are at or before its first address. The last count only closes the
    /// bucket before it.
    reached: Box<[u32]>,
    /// A bucket has `1 << shift` addresses.
    shift: u32,
}

impl Buckets {
    /// Makes buckets that hold at most `entries_per_bucket` on average.
    pub fn new<T>(entries: &[T], address_of: impl Fn(&T) -> u64, entries_per_bucket: usize) -> Self {
        let first = entries.first().map_or(0, &address_of);
        let last = entries.last().map_or(0, &address_of);
        let wanted_count = (entries.len().saturating_sub(1) / entries_per_bucket).max(1);
        let shift = ((last - first) / wanted_count as u64).max(1).ilog2();
        let mut reached = Vec::new();
        for (before, entry) in (0..).zip(entries) {
            reached.resize((address_of(entry) - first).div_ceil(1 << shift) as usize, before);
        }
        // The last bucket takes all higher addresses, and one more count closes it.
        reached.extend([entries.len() as u32; 2]);
        Self { first, reached: reached.into(), shift }
    }

    /// The indexes of the entries that are left to search. Earlier ones are at or before `address`, and later
    /// ones are after it.
    #[inline]
    pub fn undecided(&self, address: u64) -> Range<usize> {
        let Some(distance) = address.checked_sub(self.first) else {
            return 0..0;
        };
        let last_bucket = self.reached.len() as u64 - 2;
        let bucket = (distance >> self.shift).min(last_bucket) as usize;
        self.reached[bucket] as usize..self.reached[bucket + 1] as usize
    }

    /// How many of `entries`, from which the buckets were made, are at or before `address`.
    #[inline]
    pub fn count_up_to<T>(&self, address: u64, entries: &[T], address_of: impl Fn(&T) -> u64) -> usize {
        let undecided = self.undecided(address);
        undecided.start + entries[undecided].partition_point(|entry| address_of(entry) <= address)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_counts_as_a_binary_search_does() {
        let lists: [&[u64]; 5] =
            [&[], &[7], &[3, 3, 4, 9, 10, 11, 40, 41, 90], &[0, 1, 2, 3, 4, 5], &[5, 6, 1 << 63, u64::MAX]];
        for (entries, entries_per_bucket) in lists.into_iter().flat_map(|list| [(list, 1), (list, 4)]) {
            let buckets = Buckets::new(entries, |&entry| entry, entries_per_bucket);
            for address in (0..100).chain([(1 << 63) - 1, 1 << 63, u64::MAX - 1, u64::MAX]) {
                let expected = entries.partition_point(|&entry| entry <= address);
                assert_eq!(buckets.count_up_to(address, entries, |&entry| entry), expected);
            }
        }
    }
}
