//! Where a profile's samples come from.

use super::batch::Batch;
use super::location::Location;
use super::sample::Sample;
use crate::error::Error;
use std::fmt;

/// Reads a profile's samples, as often as asked and on any thread.
pub trait Source: Send + Sync {
    /// Returns the number of batches.
    fn batch_count(&self) -> usize;

    /// Returns a time that no sample of the batch precedes.
    fn earliest(&self, index: usize) -> i64;

    /// Adds the samples of one batch to `batch`, which is empty.
    fn read(&self, index: usize, batch: &mut Batch) -> Result<(), Error>;

    /// Adds the same samples as [`Self::read`] in the same order, but may use [`Batch::push_skimmed`].
    /// Most stacks were met before, and their callers then need never be located.
    fn skim(&self, index: usize, batch: &mut Batch) -> Result<(), Error> {
        self.read(index, batch)
    }

    /// Follows [`Self::skim`], and calls [`Batch::locate_wanted`] to supply the stacks that are needed
    /// after all. If it leaves any out, the batch is read again with [`Self::read`], which is slower.
    fn complete(&self, _index: usize, _batch: &mut Batch) {}
}

impl fmt::Debug for dyn Source + '_ {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Source").field("batch_count", &self.batch_count()).finish_non_exhaustive()
    }
}

impl Batch {
    /// Replaces its contents with a batch of `source`.
    pub fn refill(&mut self, source: &dyn Source, index: usize) -> Result<(), Error> {
        self.clear();
        source.read(index, self)
    }

    /// Gives each wanted sample its whole stack, in a batch that `source` has skimmed.
    pub(crate) fn complete(&mut self, source: &dyn Source, index: usize) -> Result<(), Error> {
        source.complete(index, self);
        if self.wanted.is_empty() { Ok(()) } else { self.complete_by_reading(source, index) }
    }

    #[cold]
    fn complete_by_reading(&mut self, source: &dyn Source, index: usize) -> Result<(), Error> {
        let mut whole = Self::default();
        source.read(index, &mut whole)?;
        if !self.is_skim_of(&whole) {
            return Err(Error::Invalid(format!(
                "batch {index} lacks callers: its source does not complete the stacks that it skims, and \
                 reading it again does not give the same samples with whole stacks"
            )));
        }
        for sample in std::mem::take(&mut self.wanted) {
            let start = self.locations.len();
            self.locations.extend_from_slice(whole.stack(&whole.samples[sample]));
            self.samples[sample].set_whole_stack(start..self.locations.len());
        }
        Ok(())
    }

    /// Whether `whole` has the same samples in the same order, none of them skimmed.
    fn is_skim_of(&self, whole: &Self) -> bool {
        self.samples.len() == whole.samples.len()
            && self.samples.iter().zip(&whole.samples).all(|(skimmed, read)| {
                read.skimmed_callers.is_none()
                    && read.event == skimmed.event
                    && read.thread == skimmed.thread
                    && read.time == skimmed.time
                    && whole.leaf(read) == self.leaf(skimmed)
            })
    }
}

/// Samples held in memory, for inputs that are small or have already been added up.
#[derive(Debug, Default)]
pub struct Stored {
    batches: Vec<Batch>,
}

impl Stored {
    const LOCATIONS_IN_BATCH: usize = 1 << 15;

    /// Adds a sample with its stack, innermost first.
    pub fn push(&mut self, sample: Sample, stack: impl IntoIterator<Item = Location>) {
        let unfilled = self.batches.pop_if(|last| last.locations.len() < Self::LOCATIONS_IN_BATCH);
        let mut batch = unfilled.unwrap_or_default();
        batch.locations.extend(stack);
        batch.push(sample, None);
        if batch.locations.len() >= Self::LOCATIONS_IN_BATCH {
            batch.locations.shrink_to_fit();
        }
        self.batches.push(batch);
    }
}

impl Source for Stored {
    fn batch_count(&self) -> usize {
        self.batches.len()
    }

    fn earliest(&self, index: usize) -> i64 {
        self.batches[index].samples.iter().map(|sample| sample.time).min().unwrap_or(0)
    }

    fn read(&self, index: usize, batch: &mut Batch) -> Result<(), Error> {
        batch.locations.extend_from_slice(&self.batches[index].locations);
        batch.samples.extend_from_slice(&self.batches[index].samples);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{EventId, ThreadId};

    fn sample_at(time: i64) -> Sample {
        Sample::new(EventId(0), ThreadId(0), time)
    }

    #[test]
    fn each_stored_batch_knows_its_earliest_time() {
        let half_a_batch = vec![Location::UNKNOWN; Stored::LOCATIONS_IN_BATCH / 2];
        let mut stored = Stored::default();
        for time in [9, 7, -3, 5] {
            stored.push(sample_at(time), half_a_batch.iter().copied());
        }
        assert_eq!(stored.batch_count(), 2);
        assert_eq!([stored.earliest(0), stored.earliest(1)], [7, -3]);
    }

    #[test]
    fn a_skimmed_stack_is_never_completed_from_another_sample() {
        let mut other = Stored::default();
        other.push(sample_at(2), [Location::UNKNOWN; 2]);
        let mut batch = Batch::default();
        batch.push_skimmed(sample_at(1), Location::UNKNOWN, 0, &[[0; 8]]);
        batch.wanted.push(0);
        assert!(matches!(batch.complete(&other, 0), Err(Error::Invalid(_))));
    }
}
