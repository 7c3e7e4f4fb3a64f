//! What a stream remembers from its earlier rounds: every location, and a bounded number of stacks.
//!
//! A sample whose stack is here costs one lookup. Any other sample costs a lookup for each of its
//! locations, and only a location that is not here either goes to the symbols.

use super::location_map::LocationMap;
use super::stack_arena::{StackArena, StackRef};
use super::stack_index::{StackIndex, StackKey};
use crate::profile::location::Location;
use crate::query::location_frames::LocationFrames;
use crate::query::named_stack::NamedStack;

/// The cache stops taking stacks at either of these limits, so that its memory stays bounded.
const MAX_STACKS: usize = 1 << 18;
const MAX_FRAMES: usize = 1 << 23;
/// The slots of this many locations are fetched from memory together.
const LOCATIONS_PER_FETCH: usize = 64;

/// The cache changes only between the parallel steps of a round, so all threads can share it.
#[derive(Default)]
pub(crate) struct StackCache {
    pub(super) locations: LocationMap<LocationFrames>,
    pub(super) stacks: StackIndex<StackRef>,
    pub(super) arena: StackArena,
}

impl StackCache {
    /// Adds new and distinct locations, each with its frames.
    pub fn add_locations(&mut self, locations: &[Location], frames: &[LocationFrames]) {
        for (locations, frames) in
            locations.chunks(LOCATIONS_PER_FETCH).zip(frames.chunks(LOCATIONS_PER_FETCH))
        {
            self.locations.prefetch(locations);
            for (&location, &frames) in locations.iter().zip(frames) {
                self.locations.insert(location, frames);
            }
        }
    }

    pub(super) fn is_full(&self) -> bool {
        self.stacks.len() >= MAX_STACKS || self.arena.frame_count() >= MAX_FRAMES
    }

    /// Gives a stack the next number, unless it is here already.
    pub(super) fn add_stack(&mut self, key: &StackKey, stack: NamedStack<'_>) {
        let number = self.stacks.len();
        self.stacks.get_or_insert_with(key, || self.arena.push(stack).with_cache_number(number));
    }
}
