//! One batch of a stream, on its way from locations to frames.
//!
//! Its methods are called in the order in which they stand here, once in each round.

use super::fingerprint::Partition;
use super::stack_arena::{StackArena, StackRef};
use super::stack_cache::StackCache;
use super::stack_search::{Miss, SearchContext, Selected, StackSearch};
use crate::error::Error;
use crate::profile::location::Location;
use crate::profile::sample::{Access, Sample};
use crate::query::location_frames::LocationFrames;
use crate::query::named_stack::{NamedStack, StackNamer};
use crate::query::symbolizer::Symbolizer;

/// Only one miss in this many is remembered. A common stack soon has its turn, and most rare ones never do.
const MISSES_PER_REMEMBERED: usize = 8;
/// The stacks of this many samples are fetched from memory together.
const SAMPLES_PER_FETCH: usize = 32;

/// What the view makes of a sample. The default stands for one that it drops.
#[derive(Clone, Copy, Default)]
struct Outcome {
    stack: StackRef,
    weight: u64,
}

/// A sample that the view keeps.
pub(crate) struct KeptSample<'a> {
    pub sample: &'a Sample,
    pub stack: NamedStack<'a>,
    /// The stack's number, if it is in the cache.
    pub stack_number: Option<usize>,
    pub weight: u64,
    pub is_kernel: bool,
}

/// A batch's samples and their stacks. It is reused from round to round.
#[derive(Default)]
pub(crate) struct PendingBatch {
    samples: Vec<Sample>,
    /// The outcome of each sample.
    outcomes: Vec<Outcome>,
    /// Whether each sample was taken in the kernel. Its frames cannot say, since a view may hide the leaf.
    is_kernel: Vec<bool>,
    pub accesses: Vec<Access>,

    /// The samples whose stacks are not in the cache. The remaining fields serve to name those.
    misses: Vec<Miss>,
    /// Their stacks, one after another.
    locations: Vec<Location>,
    /// Where each stack ends in `locations`.
    stack_ends: Vec<usize>,
    /// The frames of each of `locations`.
    location_frames: Vec<LocationFrames>,
    /// The indexes of the `locations` that are not in the cache either.
    uncached: Vec<u32>,
    arena: StackArena,
}

impl PendingBatch {
    /// Reads the batch at `index`, and looks up its stacks and locations in the cache.
    pub fn read(
        &mut self,
        index: usize,
        search: &mut StackSearch,
        context: &SearchContext<'_>,
        cache: &StackCache,
    ) -> Result<(), Error> {
        self.outcomes.fill(Outcome::default());
        let found = |_: &Sample, selected: Selected, &stack: &StackRef| {
            if self.outcomes.len() <= selected.index {
                self.outcomes.resize(selected.index + 1, Outcome::default());
            }
            self.outcomes[selected.index] = Outcome { stack, weight: selected.weight };
        };
        // Nothing is added up here, so all events and groups can share a stack.
        search.run(index, context, &cache.stacks, |_| Some(Partition::default()), found)?;

        self.locations.clear();
        self.stack_ends.clear();
        for miss in &search.misses {
            self.locations.extend_from_slice(search.stack(miss));
            self.stack_ends.push(self.locations.len());
        }
        cache.locations.get_all(&self.locations, &mut self.location_frames, &mut self.uncached);

        self.is_kernel.clear();
        self.is_kernel
            .extend(search.batch.samples.iter().map(|sample| search.batch.leaf(sample).is_kernel()));

        // The search gets the last round's buffers in exchange, so nothing is copied or allocated.
        std::mem::swap(&mut self.misses, &mut search.misses);
        std::mem::swap(&mut self.samples, &mut search.batch.samples);
        std::mem::swap(&mut self.accesses, &mut search.batch.accesses);
        self.outcomes.resize(self.samples.len(), Outcome::default());
        Ok(())
    }

    /// Returns the locations that the cache lacks, some perhaps several times.
    pub fn new_locations(&self) -> impl Iterator<Item = Location> {
        self.uncached.iter().map(|&index| self.locations[index as usize])
    }

    /// Names the stacks of the misses, once the cache has all of [`Self::new_locations`].
    pub fn name_new_stacks(&mut self, symbolizer: &Symbolizer<'_>, cache: &StackCache) {
        for &index in &self.uncached {
            let location = self.locations[index as usize];
            self.location_frames[index as usize] = cache.locations.get(location).unwrap_or_default();
        }
        self.arena.clear();
        let mut namer = StackNamer::default();
        let mut start = 0;
        for (Miss { selected, .. }, &end) in self.misses.iter().zip(&self.stack_ends) {
            let locations = self.locations[start..end].iter().copied();
            let location_frames = self.location_frames[start..end].iter().copied();
            if let Some(stack) = namer.name(symbolizer, locations, location_frames) {
                self.outcomes[selected.index] =
                    Outcome { stack: self.arena.push(stack), weight: selected.weight };
            }
            start = end;
        }
        namer.finish(symbolizer);
    }

    /// Visits the samples that the view keeps.
    #[inline(always)]
    pub fn for_each(&self, cache: &StackCache, mut visit: impl FnMut(KeptSample<'_>)) {
        for (index, (sample, &outcome)) in self.samples.iter().zip(&self.outcomes).enumerate() {
            if index % SAMPLES_PER_FETCH == 0 {
                for later in self.outcomes[index..].iter().take(SAMPLES_PER_FETCH) {
                    cache.arena.prefetch(later.stack);
                }
            }
            let stack_number = outcome.stack.cache_number();
            let arena = if stack_number.is_some() { &cache.arena } else { &self.arena };
            let stack = arena.get(outcome.stack);
            if !stack.frames.is_empty() {
                let is_kernel = self.is_kernel[index];
                visit(KeptSample { sample, stack, stack_number, weight: outcome.weight, is_kernel });
            }
        }
    }

    /// Adds some of the new stacks to the cache. It remembers those that the view drops too, without frames.
    pub fn remember_some_stacks(&self, cache: &mut StackCache) {
        for miss in self.misses.iter().step_by(MISSES_PER_REMEMBERED) {
            if cache.is_full() {
                return;
            }
            cache.add_stack(&miss.key, self.arena.get(self.outcomes[miss.selected.index].stack));
        }
    }
}
