//! The locations that one worker met, by its own numbers for them.
//!
//! Each worker sorts its own locations. The locations of all workers then come from merging sorted
//! lists, and a worker finds the frames of its own in one walk along the merged list, with no hashing.

use crate::profile::location::Location;
use crate::query::location_frames::LocationFrames;
use rayon::prelude::*;

struct NumberedLocation {
    location: Location,
    number: u32,
}

/// A worker's locations and their frames, both indexed by its numbers.
pub(crate) struct WorkerLocations {
    locations: Vec<Location>,
    /// This is empty before [`Self::set_frames`].
    frames: Vec<LocationFrames>,
    /// This is empty after [`Self::set_frames`].
    sorted: Vec<NumberedLocation>,
}

impl WorkerLocations {
    pub(super) fn new(locations: Vec<Location>) -> Self {
        let mut sorted: Vec<_> = locations
            .iter()
            .zip(0..)
            .map(|(&location, number)| NumberedLocation { location, number })
            .collect();
        sorted.sort_unstable_by_key(|numbered| numbered.location);
        Self { locations, frames: Vec::new(), sorted }
    }

    /// Picks out its own frames, given the result of [`distinct_locations`] and the frames of each.
    pub fn set_frames(&mut self, all_locations: &[Location], all_frames: &[LocationFrames]) {
        self.frames.resize(self.locations.len(), LocationFrames::default());
        let mut index = 0;
        for NumberedLocation { location, number } in std::mem::take(&mut self.sorted) {
            while all_locations[index] != location {
                index += 1;
            }
            self.frames[number as usize] = all_frames[index];
        }
    }

    #[inline(always)]
    pub fn location(&self, number: u32) -> Location {
        self.locations[number as usize]
    }

    #[inline(always)]
    pub fn frames(&self, number: u32) -> LocationFrames {
        self.frames[number as usize]
    }
}

/// Returns the locations of all workers, sorted and each once.
pub(crate) fn distinct_locations<'a>(workers: impl Iterator<Item = &'a WorkerLocations>) -> Vec<Location> {
    let mut all: Vec<_> =
        workers.flat_map(|worker| &worker.sorted).map(|numbered| numbered.location).collect();
    // The stable sort merges runs that are already in order.
    all.par_sort();
    all.dedup();
    all
}
