//! One worker's table of distinct stacks.

use crate::dictionary::Dictionary;
use crate::fingerprint::Label;
use crate::group::{GroupKey, Grouper};
use crate::location_map::LocationMap;
use crate::select::Selector;
use crate::stack_index::{Search, Sought, StackIndex};
use crate::{Amount, Batch, Error, EventId, FrameId, Location, Sample};
use std::cell::Cell;

/// Stacks are stored in pieces of about this many frames, so that growing never copies them.
const PIECE_LEN: usize = 1 << 18;

#[derive(Clone, Copy)]
pub(crate) struct Entry {
    pub event: EventId,
    pub group: GroupKey,
    /// Set by [`StackTable::close`].
    pub amount: Amount,
    len: u32,
}

pub(crate) struct Piece {
    entries: Vec<Entry>,
    frames: Vec<u32>,
}

impl Piece {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Its memory, emptied. Fresh memory would cost a fault for each page.
    pub fn into_room(mut self) -> Vec<FrameId> {
        self.frames.clear();
        self.frames.into_iter().map(FrameId).collect()
    }

    /// Each with its stack, innermost first, as indexes into [`Interned::locations`].
    pub fn entries(&self) -> impl Iterator<Item = (&Entry, &[u32])> {
        let mut rest = &self.frames[..];
        self.entries
            .iter()
            .map(move |entry| (entry, rest.split_off(..entry.len as usize).unwrap_or_default()))
    }
}

#[derive(Default)]
pub(crate) struct Interned {
    pub locations: Vec<Location>,
    pub pieces: Vec<Piece>,
}

/// Those of one batch, whose locations are looked up together.
#[derive(Default)]
struct NewStacks {
    entries: Vec<Entry>,
    locations: Vec<Location>,
    indexes: Vec<u32>,
    absent: Vec<u32>,
}

#[derive(Default)]
pub(crate) struct StackTable {
    interned: Interned,
    indexes: LocationMap<u32>,
    amounts: StackIndex<Cell<Amount>>,
    search: Search,
    new: NewStacks,
}

#[inline(always)]
fn add_to(total: &Cell<Amount>, sample: &Sample, sought: Sought) {
    let mut amount = total.get();
    amount += Amount { samples: sample.count, weight: sought.weight };
    total.set(amount);
}

impl StackTable {
    /// Adds the samples of the batch at `index`.
    pub fn add(
        &mut self,
        index: usize,
        dictionary: &Dictionary<'_>,
        selector: &Selector<'_>,
        grouper: &Grouper,
    ) -> Result<(), Error> {
        let Self { interned, indexes, amounts, search, new } = self;
        let pick = |batch: &Batch, sample: &Sample| {
            let weight = selector.weigh(batch, sample).filter(|_| sample.count > 0)?;
            Some((Label::new(sample.event, grouper.key(sample)), weight))
        };
        amounts.search(search, (dictionary, index), pick, |sample, sought, total| {
            add_to(total, sample, sought)
        })?;
        for miss in &search.missed {
            let (sample, stack) = search.stack(miss);
            let total = amounts.get_or_insert_with(miss, || {
                let (event, group) = (sample.event, grouper.key(sample));
                new.entries.push(Entry { event, group, amount: Amount::default(), len: stack.len() as u32 });
                new.locations.extend_from_slice(stack);
                Cell::default()
            });
            add_to(total, sample, miss.sought);
        }
        interned.store(new, indexes);
        Ok(())
    }

    /// Gives the entries their amounts, and frees what only adding needs.
    pub fn close(mut self) -> Interned {
        let entries = self.interned.pieces.iter_mut().flat_map(|piece| &mut piece.entries);
        entries.zip(self.amounts.into_values()).for_each(|(entry, amount)| entry.amount = amount.get());
        self.interned
    }
}

impl Interned {
    /// Empties `new`.
    fn store(&mut self, new: &mut NewStacks, indexes: &mut LocationMap<u32>) {
        indexes.get_all(&new.locations, &mut new.indexes, &mut new.absent);
        for place in new.absent.iter().map(|&place| place as usize) {
            new.indexes[place] = indexes.get_or_insert_with(new.locations[place], || {
                self.locations.push(new.locations[place]);
                self.locations.len() as u32 - 1
            });
        }
        let open = self.pieces.pop_if(|piece| piece.frames.len() + new.indexes.len() <= PIECE_LEN);
        let mut piece =
            open.unwrap_or_else(|| Piece { entries: Vec::new(), frames: Vec::with_capacity(PIECE_LEN) });
        piece.entries.append(&mut new.entries);
        piece.frames.extend_from_slice(&new.indexes);
        self.pieces.push(piece);
        new.locations.clear();
    }
}
