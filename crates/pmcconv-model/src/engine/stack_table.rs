//! One worker's table of distinct stacks, with the total of each.
//!
//! A stack is stored as the worker's own numbers for its locations, which are half the size of the
//! locations. The stacks `a b c` and `d b c` become `0 1 2` and `3 1 2`, beside the list `a b c d`.

use super::fingerprint::Partition;
use super::location_map::LocationMap;
use super::stack_index::StackIndex;
use super::stack_search::{SearchContext, Selected, StackSearch};
use super::worker_locations::WorkerLocations;
use crate::error::Error;
use crate::profile::ids::{EventId, FrameId};
use crate::profile::location::Location;
use crate::profile::sample::Sample;
use crate::query::account::Amount;
use crate::query::group::{GroupKey, Grouper};
use std::cell::Cell;

/// Stacks are stored in chunks of about this many locations, so that growing never copies them.
const LOCATIONS_PER_CHUNK: usize = 1 << 18;

/// A distinct stack of one event and group.
#[derive(Clone, Copy)]
pub(crate) struct CountedStack {
    pub event: EventId,
    pub group: GroupKey,
    /// This is zero until [`StackTable::finish`].
    pub amount: Amount,
    depth: u32,
}

/// Some counted stacks with their locations.
pub(crate) struct StackChunk {
    pub stacks: Vec<CountedStack>,
    /// The numbers of the stacks' locations, for one stack after another.
    location_numbers: Vec<u32>,
}

impl StackChunk {
    fn new() -> Self {
        Self { stacks: Vec::new(), location_numbers: Vec::with_capacity(LOCATIONS_PER_CHUNK) }
    }

    /// Visits each stack with the numbers of its locations, innermost first.
    pub fn iter(&self) -> impl Iterator<Item = (&CountedStack, &[u32])> {
        let mut rest = &self.location_numbers[..];
        self.stacks
            .iter()
            .map(move |stack| (stack, rest.split_off(..stack.depth as usize).unwrap_or_default()))
    }

    /// How many frames fit in this chunk's memory.
    pub fn capacity(&self) -> usize {
        self.location_numbers.capacity()
    }

    /// Returns a copy of `frames` in this chunk's memory. Fresh memory would cost a fault for each page.
    pub fn recycle_for(mut self, frames: &[FrameId]) -> Vec<FrameId> {
        self.location_numbers.clear();
        let mut copy: Vec<_> = self.location_numbers.into_iter().map(FrameId).collect();
        copy.extend_from_slice(frames);
        copy
    }
}

/// All that one worker counted.
pub(crate) struct WorkerStacks {
    pub locations: WorkerLocations,
    pub chunks: Vec<StackChunk>,
}

/// The stacks that are new in one batch, whose locations are numbered together.
#[derive(Default)]
struct NewStacks {
    stacks: Vec<CountedStack>,
    locations: Vec<Location>,
    location_numbers: Vec<u32>,
    /// The indexes of the `locations` that had no number.
    unnumbered: Vec<u32>,
}

/// Counts the stacks of the batches that one worker reads.
#[derive(Default)]
pub(crate) struct StackTable {
    /// The total of each stack, in the same order as the stacks of `chunks`.
    totals: StackIndex<Cell<Amount>>,
    chunks: Vec<StackChunk>,
    /// The distinct locations. The index of each is its number.
    locations: Vec<Location>,
    location_numbers: LocationMap<u32>,
    search: StackSearch,
    new: NewStacks,
}

#[inline(always)]
fn add_sample(sample: &Sample, selected: Selected, total: &Cell<Amount>) {
    let mut amount = total.get();
    amount += Amount { samples: sample.count, weight: selected.weight };
    total.set(amount);
}

impl StackTable {
    /// Adds the samples of the batch at `index`.
    pub fn add_batch(
        &mut self,
        index: usize,
        context: &SearchContext<'_>,
        grouper: &Grouper,
    ) -> Result<(), Error> {
        let partition_of = |sample: &Sample| {
            if sample.count == 0 {
                return None;
            }
            let group = grouper.key(sample);
            Some(Partition::new(sample.event, group.thread, group.cpu))
        };
        self.search.run(index, context, &self.totals, partition_of, add_sample)?;
        self.add_misses(grouper);
        self.number_new_locations();
        self.store_new_stacks();
        Ok(())
    }

    /// Gives the stacks their totals, and frees what only counting needs.
    pub fn finish(self) -> WorkerStacks {
        let Self { totals, mut chunks, mut locations, location_numbers, .. } = self;
        let stacks = chunks.iter_mut().flat_map(|chunk| &mut chunk.stacks);
        for (stack, total) in stacks.zip(totals.into_values()) {
            stack.amount = total.get();
        }
        // The map goes before the sorted copy of the locations is made, to keep the peak of memory low.
        drop(location_numbers);
        locations.shrink_to_fit();
        WorkerStacks { locations: WorkerLocations::new(locations), chunks }
    }

    /// Counts the samples that the search did not find. Several of them can have one new stack.
    fn add_misses(&mut self, grouper: &Grouper) {
        for miss in &self.search.misses {
            let sample = self.search.sample(miss);
            let total = self.totals.get_or_insert_with(&miss.key, || {
                let stack = self.search.stack(miss);
                self.new.stacks.push(CountedStack {
                    event: sample.event,
                    group: grouper.key(sample),
                    amount: Amount::default(),
                    depth: stack.len() as u32,
                });
                self.new.locations.extend_from_slice(stack);
                Cell::default()
            });
            add_sample(sample, miss.selected, total);
        }
    }

    fn number_new_locations(&mut self) {
        let new = &mut self.new;
        self.location_numbers.get_all(&new.locations, &mut new.location_numbers, &mut new.unnumbered);
        for &index in &new.unnumbered {
            let location = new.locations[index as usize];
            new.location_numbers[index as usize] = self.location_numbers.get_or_insert_with(location, || {
                self.locations.push(location);
                self.locations.len() as u32 - 1
            });
        }
    }

    /// Moves the new stacks to the last chunk, or to a new chunk if they do not fit.
    fn store_new_stacks(&mut self) {
        let new = &mut self.new;
        let has_room = |chunk: &mut StackChunk| {
            chunk.location_numbers.len() + new.location_numbers.len() <= LOCATIONS_PER_CHUNK
        };
        let mut chunk = self.chunks.pop_if(has_room).unwrap_or_else(|| {
            if let Some(full) = self.chunks.last_mut() {
                full.stacks.shrink_to_fit();
            }
            StackChunk::new()
        });
        chunk.stacks.append(&mut new.stacks);
        chunk.location_numbers.extend_from_slice(&new.location_numbers);
        self.chunks.push(chunk);
        new.locations.clear();
    }
}
