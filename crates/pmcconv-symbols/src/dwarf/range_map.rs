//! Cutting ranges of addresses that nest or overlap into stretches that have one owner each.
//!
//! Suppose that `main` claims 0x10..0x40, and that `min`, which is inlined into it, claims 0x20..0x28
//! with a higher rank. A lookup is then one search of these starts:
//!
//! | From | 0 | 0x10 | 0x20 | 0x28 | 0x40 |
//! |---|---|---|---|---|---|
//! | Owner | none | `main` | `min` | `main` | none |

use super::address_list::AddressList;
use std::collections::BinaryHeap;
use std::ops::Range;

const NO_OWNER: u32 = u32::MAX;

/// A range that `owner` gets, except where a claim of a higher rank overlaps it.
pub(super) struct Claim<Rank> {
    pub addresses: Range<u64>,
    pub rank: Rank,
    pub owner: u32,
}

/// The owner of every address.
pub(super) struct RangeMap {
    /// Where each stretch but the first starts. The first starts at 0.
    starts: AddressList,
    /// There is one for each stretch.
    owners: Box<[u32]>,
}

impl RangeMap {
    pub fn new<Rank: Ord>(mut claims: Vec<Claim<Rank>>) -> Self {
        claims.retain(|claim| !claim.addresses.is_empty());
        claims.sort_by_key(|claim| claim.addresses.start);
        let mut starts = Vec::with_capacity(2 * claims.len());
        let mut owners = Vec::with_capacity(2 * claims.len() + 1);
        let mut waiting = claims.iter().enumerate().peekable();
        // A claim that has ended stays in the heap until it comes to the top.
        let mut begun = BinaryHeap::<(&Rank, usize)>::new();
        let mut next_change = Some(0);
        while let Some(address) = next_change {
            while begun.peek().is_some_and(|&(_, index)| claims[index].addresses.end <= address) {
                begun.pop();
            }
            while let Some((index, claim)) = waiting.next_if(|(_, claim)| claim.addresses.start == address) {
                begun.push((&claim.rank, index));
            }
            let winner = begun.peek().map(|&(_, index)| &claims[index]);
            let owner = winner.map_or(NO_OWNER, |claim| claim.owner);
            if owners.last() != Some(&owner) {
                starts.push(address);
                owners.push(owner);
            }
            let next_start = waiting.peek().map(|(_, claim)| claim.addresses.start);
            next_change = winner.map(|claim| claim.addresses.end).into_iter().chain(next_start).min();
        }
        Self { starts: AddressList::new(&starts[1..]), owners: owners[..].into() }
    }

    /// The stretch that holds `address`.
    #[inline(always)]
    pub fn find(&self, address: u64) -> Stretch<'_> {
        Stretch { map: self, index: self.starts.count_up_to(address) }
    }

    /// Starts fetching from memory the starts around `address`.
    #[inline]
    pub fn prefetch(&self, address: u64) {
        self.starts.prefetch(address);
    }
}

/// Addresses in a row that have the same owner, or likewise none.
#[derive(Clone, Copy)]
pub(super) struct Stretch<'a> {
    map: &'a RangeMap,
    index: usize,
}

impl Stretch<'_> {
    #[inline]
    pub fn addresses(self) -> Range<u64> {
        let start = self.map.starts.get(self.index.wrapping_sub(1)).unwrap_or(0);
        let end = self.map.starts.get(self.index).unwrap_or(u64::MAX);
        start..end
    }

    #[inline]
    pub fn owner(self) -> Option<usize> {
        let owner = self.map.owners[self.index];
        (owner != NO_OWNER).then_some(owner as usize)
    }
}

/// The addresses that are in both ranges.
#[inline]
pub(crate) fn overlap(a: &Range<u64>, b: &Range<u64>) -> Range<u64> {
    a.start.max(b.start)..a.end.min(b.end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_three_claims_give_each_address_to_the_highest_that_holds_it() {
        const LIMIT: u64 = 5;
        let ranges: Vec<_> = (0..LIMIT).flat_map(|start| (0..LIMIT).map(move |end| start..end)).collect();
        let count = ranges.len();
        for choice in 0..count.pow(3) {
            let chosen = [1, count, count * count].map(|unit| &ranges[choice / unit % count]);
            let claims =
                (0..).zip(chosen).map(|(rank, range)| Claim { addresses: range.clone(), rank, owner: rank });
            let map = RangeMap::new(claims.collect());
            for address in 0..=LIMIT {
                let stretch = map.find(address);
                assert_eq!(stretch.owner(), chosen.iter().rposition(|range| range.contains(&address)));
                assert!(stretch.addresses().contains(&address));
                assert_eq!(map.find(stretch.addresses().start).addresses(), stretch.addresses());
                assert_eq!(map.find(stretch.addresses().end - 1).addresses(), stretch.addresses());
            }
        }
    }
}
