//! The samples that a source reads in one go.

use super::location::Location;
use super::sample::{Access, Sample};
use crate::engine::fingerprint::Fingerprinter;
use std::num::NonZeroU32;

/// Some samples with their stacks. It is reused, so that reading allocates nothing.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    /// The stacks one after another, each innermost first. Append a stack, then call [`Self::push`].
    pub locations: Vec<Location>,
    /// A buffer for a source's own use, which is kept between reads.
    pub scratch: Vec<u8>,
    pub(crate) samples: Vec<Sample>,
    pub(crate) accesses: Vec<Access>,
    /// The indexes of the skimmed samples whose whole stacks are still needed.
    pub(crate) wanted: Vec<usize>,
    pub(crate) fingerprinter: Fingerprinter,
}

impl Batch {
    /// Adds a sample whose stack is the locations appended since the last one. An empty stack gets
    /// one unknown frame, so that the sample shows in every output.
    #[inline(always)]
    pub fn push(&mut self, mut sample: Sample, access: Option<Access>) {
        let start = self.samples.last().map_or(0, |last| last.stack_range().end);
        if self.locations.len() == start {
            self.locations.push(Location::UNKNOWN);
        }
        sample.set_whole_stack(start..self.locations.len());
        if let Some(access) = access {
            self.accesses.push(access);
            sample.access_number = NonZeroU32::new(self.accesses.len() as u32);
        }
        self.samples.push(sample);
    }

    /// Adds a sample with its innermost frame, and its callers as the input has them. Only
    /// [`crate::Source::skim`] may call it. `space` is the source's own number for an address space, in
    /// which the same words must always mean the same locations.
    #[inline(always)]
    pub fn push_skimmed(&mut self, sample: Sample, leaf: Location, space: u32, callers: &[[u8; 8]]) {
        let start = self.locations.len() as u32;
        self.locations.push(leaf);
        let skimmed_callers = Some(self.fingerprinter.of_addresses(space, callers));
        self.samples.push(Sample { stack: start..start + 1, skimmed_callers, ..sample });
    }

    /// Has `locate` append the whole stack of each skimmed sample that is needed. It is also given
    /// [`Self::scratch`].
    pub fn locate_wanted(&mut self, mut locate: impl FnMut(&Sample, &[u8], &mut Vec<Location>)) {
        self.wanted.retain(|&index| {
            let sample = &mut self.samples[index];
            let start = self.locations.len();
            locate(sample, &self.scratch, &mut self.locations);
            let is_located = self.locations.len() > start;
            if is_located {
                sample.set_whole_stack(start..self.locations.len());
            }
            !is_located
        });
    }

    /// The samples, each with its stack, innermost first.
    pub fn stacks(&self) -> impl ExactSizeIterator<Item = (&Sample, &[Location])> {
        self.samples.iter().map(|sample| (sample, self.stack(sample)))
    }

    /// The stack of one of its samples, innermost first.
    #[inline(always)]
    pub(crate) fn stack(&self, sample: &Sample) -> &[Location] {
        &self.locations[sample.stack_range()]
    }

    /// The innermost location of one of its samples.
    #[inline(always)]
    pub(crate) fn leaf(&self, sample: &Sample) -> Location {
        self.locations[sample.stack_range().start]
    }

    pub(crate) fn clear(&mut self) {
        self.locations.clear();
        self.samples.clear();
        self.accesses.clear();
        self.wanted.clear();
    }
}
