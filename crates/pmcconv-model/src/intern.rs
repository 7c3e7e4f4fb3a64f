//! One worker's table of distinct stacks.

use crate::fingerprint::{Fingerprint, Fingerprinter};
use crate::group::GroupKey;
use crate::location_map::LocationMap;
use crate::{Amount, EventId, Location};
use std::hint::black_box;

/// Stacks are stored in pieces of about this many frames, so that growing never copies them.
const PIECE_LEN: usize = 1 << 18;

#[derive(Clone, Copy)]
pub(crate) struct Entry {
    pub event: EventId,
    pub group: GroupKey,
    /// Set by [`StackTable::close`].
    pub amount: Amount,
    fingerprint: Fingerprint,
    len: u32,
}

pub(crate) struct Piece {
    entries: Vec<Entry>,
    frames: Vec<u32>,
}

impl Piece {
    pub fn frame_count(&self) -> usize {
        self.frames.len()
    }

    /// Each with its stack, innermost first, as indexes into [`StackTable::locations`].
    pub fn entries(&self) -> impl Iterator<Item = (&Entry, &[u32])> {
        let mut rest = &self.frames[..];
        self.entries
            .iter()
            .map(move |entry| (entry, rest.split_off(..entry.len as usize).unwrap_or_default()))
    }
}

/// All that a known stack touches. It is vacant while it has no samples.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Slot {
    fingerprint: Fingerprint,
    amount: Amount,
}

pub(crate) struct StackTable {
    pub locations: Vec<Location>,
    pub pieces: Vec<Piece>,
    pub len: usize,
    indexes: LocationMap<u32>,
    slots: Vec<Slot>,
    fingerprinter: Fingerprinter,
}

impl Default for StackTable {
    fn default() -> Self {
        let (locations, pieces, len, indexes, fingerprinter) = Default::default();
        Self { locations, pieces, len, indexes, slots: vec![Slot::default(); 1024], fingerprinter }
    }
}

impl StackTable {
    #[inline(always)]
    pub fn fingerprint(
        &mut self,
        event: EventId,
        (thread, cpu): GroupKey,
        stack: &[Location],
    ) -> Fingerprint {
        let label =
            [u64::from(event.0) << 32 | u64::from(thread.0), cpu.map_or(u64::MAX, |cpu| cpu.0.into())];
        self.fingerprinter.of(label, stack)
    }

    /// Fetches these stacks' slots from memory, all at once instead of one after another.
    #[inline]
    pub fn prefetch(&self, fingerprints: impl Iterator<Item = Fingerprint>) {
        let home = |fingerprint: Fingerprint| &self.slots[fingerprint.spread() & (self.slots.len() - 1)];
        black_box(fingerprints.fold(0, |all, fingerprint| all ^ home(fingerprint).amount.samples));
    }

    /// The slot that holds a stack, or the vacant one where it belongs.
    #[inline(always)]
    fn place(slots: &[Slot], fingerprint: Fingerprint) -> usize {
        let mut index = fingerprint.spread() & (slots.len() - 1);
        while slots[index].fingerprint != fingerprint && slots[index].amount.samples != 0 {
            index = (index + 1) & (slots.len() - 1);
        }
        index
    }

    /// Adds an amount of one sample or more. If the stack is new, [`Self::store`] must follow.
    #[inline(always)]
    pub fn add(&mut self, fingerprint: Fingerprint, amount: Amount) -> bool {
        let index = Self::place(&self.slots, fingerprint);
        let slot = &mut self.slots[index];
        let is_new = slot.amount.samples == 0;
        slot.fingerprint = fingerprint;
        slot.amount += amount;
        is_new
    }

    #[inline(never)]
    pub fn store(&mut self, fingerprint: Fingerprint, event: EventId, group: GroupKey, stack: &[Location]) {
        let open = self.pieces.pop_if(|piece| piece.frames.len() + stack.len() <= PIECE_LEN);
        let mut piece =
            open.unwrap_or_else(|| Piece { entries: Vec::new(), frames: Vec::with_capacity(PIECE_LEN) });
        piece.entries.push(Entry {
            event,
            group,
            amount: Amount::default(),
            fingerprint,
            len: stack.len() as u32,
        });
        self.indexes.prefetch(stack);
        piece.frames.extend(stack.iter().map(|&location| {
            self.indexes.get_or_insert_with(location, || {
                self.locations.push(location);
                self.locations.len() as u32 - 1
            })
        }));
        self.pieces.push(piece);
        self.len += 1;
        if 2 * self.len > self.slots.len() {
            let mut larger = vec![Slot::default(); 2 * self.slots.len()];
            for slot in self.slots.iter().filter(|slot| slot.amount.samples != 0) {
                let index = Self::place(&larger, slot.fingerprint);
                larger[index] = *slot;
            }
            self.slots = larger;
        }
    }

    /// Gives the entries their amounts, and frees what only adding needs.
    pub fn close(&mut self) {
        for entry in self.pieces.iter_mut().flat_map(|piece| &mut piece.entries) {
            entry.amount = self.slots[Self::place(&self.slots, entry.fingerprint)].amount;
        }
        (self.indexes, self.slots) = Default::default();
    }
}
