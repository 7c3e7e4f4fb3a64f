//! A sorted list of addresses that is small and quick to search.

use crate::buckets::Buckets;
use prefetch_index::prefetch_index;

/// This many addresses fill at most one line of the processor's cache.
const ADDRESSES_PER_BUCKET: usize = 8;

pub(super) struct AddressList {
    first: u64,
    distances: Distances,
    /// These are made from the distances.
    buckets: Buckets,
}

/// How far each address is from the first. A large program has millions, and a unit's lie close together.
enum Distances {
    Short(Box<[u32]>),
    Long(Box<[u64]>),
}

impl AddressList {
    /// `addresses` must ascend.
    pub fn new(addresses: &[u64]) -> Self {
        let first = addresses.first().copied().unwrap_or(0);
        let span = addresses.last().map_or(0, |last| last - first);
        let distances = addresses.iter().map(|address| address - first);
        let distances = if span <= u32::MAX.into() {
            Distances::Short(distances.map(|distance| distance as u32).collect())
        } else {
            Distances::Long(distances.collect())
        };
        let buckets = Buckets::new(addresses, |address| address - first, ADDRESSES_PER_BUCKET);
        Self { first, distances, buckets }
    }

    #[inline]
    pub fn get(&self, index: usize) -> Option<u64> {
        let distance = match &self.distances {
            Distances::Short(distances) => u64::from(*distances.get(index)?),
            Distances::Long(distances) => *distances.get(index)?,
        };
        Some(self.first + distance)
    }

    /// How many addresses are at or before `address`.
    #[inline(always)]
    pub fn count_up_to(&self, address: u64) -> usize {
        let Some(distance) = address.checked_sub(self.first) else {
            return 0;
        };
        match &self.distances {
            Distances::Short(all) => self.buckets.count_up_to(distance, all, |&short| short.into()),
            Distances::Long(all) => self.buckets.count_up_to(distance, all, |&long| long),
        }
    }

    /// Starts fetching from memory the addresses around `address`. Long distances are too rare to need it.
    #[inline]
    pub fn prefetch(&self, address: u64) {
        if let Distances::Short(distances) = &self.distances {
            let undecided = self.buckets.undecided(address.wrapping_sub(self.first));
            prefetch_index(distances, undecided.start.wrapping_sub(1));
            prefetch_index(distances, undecided.end);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn near_and_far_addresses_are_kept_and_found() {
        const KERNEL: u64 = 0xffff_ffff_8020_0000;
        let short_limit = u64::from(u32::MAX);
        let lists: [&[u64]; 5] = [
            &[],
            &[KERNEL, KERNEL + 8, KERNEL + 64],
            &[5, 5 + short_limit],
            &[5, 6 + short_limit],
            &[16, KERNEL, u64::MAX],
        ];
        for addresses in lists {
            let list = AddressList::new(addresses);
            assert_eq!(Vec::from_iter((0..).map_while(|index| list.get(index))), addresses);
            let neighbours = addresses.iter().flat_map(|&at| [at - 1, at, at.saturating_add(1)]);
            for address in neighbours.chain([0, u64::MAX]) {
                assert_eq!(list.count_up_to(address), addresses.partition_point(|&other| other <= address));
            }
        }
    }
}
