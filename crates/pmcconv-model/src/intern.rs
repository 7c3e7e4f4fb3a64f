//! One worker's table of distinct stacks.

use crate::group::GroupKey;
use crate::{Amount, EventId, Location};
use foldhash::fast::RandomState;
use hashbrown::HashTable;
use std::hash::{BuildHasher, Hasher};
use zerocopy::IntoBytes;

/// Stacks are stored in pieces of about this many sites, so that growing never copies them.
const PIECE_LEN: usize = 1 << 18;

pub(crate) struct Entry {
    pub amount: Amount,
    pub event: EventId,
    pub group: GroupKey,
    hash: u64,
    piece: u32,
    start: u32,
    len: u32,
}

/// A stack is kept as indexes into `locations`, at half the size. Those are only worked out for a
/// new stack: a known one is found by the hash of its locations, and then compared exactly.
#[derive(Default)]
pub(crate) struct StackTable {
    pub locations: Vec<Location>,
    pub entries: Vec<Entry>,
    pieces: Vec<Vec<u32>>,
    location_index: HashTable<(Location, u32)>,
    entry_index: HashTable<u32>,
    hasher: RandomState,
}

impl StackTable {
    #[inline]
    pub fn add(&mut self, event: EventId, group: GroupKey, stack: &[Location], amount: Amount) {
        let mut hasher = self.hasher.build_hasher();
        let cpu = group.1.map_or(0, |cpu| u64::from(cpu.0));
        hasher.write_u64(u64::from(group.0.0) << 32 | cpu << 16 | u64::from(event.0 as u16));
        hasher.write(stack.as_bytes());
        let hash = hasher.finish();
        let same = |&index: &u32| {
            let entry = &self.entries[index as usize];
            (entry.hash, entry.event, entry.group, entry.len as usize) == (hash, event, group, stack.len())
                && self.stack(entry).iter().zip(stack).all(|(&at, &given)| self.locations[at as usize] == given)
        };
        match self.entry_index.find(hash, same) {
            Some(&index) => self.entries[index as usize].amount += amount,
            None => self.insert(Entry { amount, event, group, hash, piece: 0, start: 0, len: 0 }, stack),
        }
    }

    fn insert(&mut self, entry: Entry, stack: &[Location]) {
        let open = self.pieces.pop_if(|piece| piece.capacity() - piece.len() >= stack.len());
        let mut piece = open.unwrap_or_else(|| Vec::with_capacity(PIECE_LEN.max(stack.len())));
        let entry = Entry { piece: self.pieces.len() as u32, start: piece.len() as u32, len: stack.len() as u32, ..entry };
        let rehash = |&(location, _): &(Location, u32)| self.hasher.hash_one(location);
        for &location in stack {
            let known = self.location_index.entry(self.hasher.hash_one(location), |seen| seen.0 == location, rehash);
            let known = known.or_insert_with(|| {
                self.locations.push(location);
                (location, self.locations.len() as u32 - 1)
            });
            piece.push(known.get().1);
        }
        self.pieces.push(piece);
        let entries = &self.entries;
        self.entry_index.insert_unique(entry.hash, entries.len() as u32, |&index| entries[index as usize].hash);
        self.entries.push(entry);
    }

    /// An entry's stack, innermost first, as indexes into [`Self::locations`].
    #[inline]
    pub fn stack(&self, entry: &Entry) -> &[u32] {
        &self.pieces[entry.piece as usize][entry.start as usize..][..entry.len as usize]
    }

    /// Frees what only [`Self::add`] needs.
    pub fn close(&mut self) {
        (self.location_index, self.entry_index) = Default::default();
    }
}
