//! Samples, read a batch at a time.

use crate::fingerprint::{Fingerprint, Fingerprinter};
use crate::{Cpu, Error, EventId, ImageId, Location, ThreadId};
use std::num::NonZeroU32;
use std::ops::Range;

/// Reads a profile's samples, as often as asked and on any thread.
pub trait Source: Send + Sync {
    /// How many batches there are.
    fn batch_count(&self) -> usize;

    /// A time that no sample of the batch precedes.
    fn earliest(&self, index: usize) -> i64;

    /// Adds the samples of one batch to `batch`, which is empty.
    fn read(&self, index: usize, batch: &mut Batch) -> Result<(), Error>;

    /// Like [`Self::read`], but free to use [`Batch::push_skimmed`]. Most stacks were met before, and
    /// their callers then need never be located.
    fn skim(&self, index: usize, batch: &mut Batch) -> Result<(), Error> {
        self.read(index, batch)
    }

    /// Follows [`Self::skim`] if some stacks are needed after all. It must call [`Batch::locate_wanted`].
    fn complete(&self, _index: usize, _batch: &mut Batch) {}
}

/// One sample, or several alike from a format that only keeps counts.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sample {
    /// Nanoseconds from the start of the recording.
    pub time: i64,
    /// How many samples it stands for.
    pub count: u64,
    /// How many events each stands for, or 0 if unknown.
    pub period: u64,
    /// Its byte offset in the input.
    pub position: u64,
    /// What was sampled.
    pub event: EventId,
    /// Who was running.
    pub thread: ThreadId,
    /// Where.
    pub cpu: Option<Cpu>,
    /// One more than its index.
    access: Option<NonZeroU32>,
    stack: Range<u32>,
    /// If it was skimmed, so that its stack is only the innermost frame.
    pub(crate) callers: Option<Fingerprint>,
}

impl Sample {
    /// A single sample, whose stack [`Batch::push`] will set.
    #[inline]
    pub fn new(event: EventId, thread: ThreadId, time: i64) -> Self {
        let (cpu, access, callers) = (None, None, None);
        Self { time, count: 1, period: 0, position: 0, event, thread, cpu, access, stack: 0..0, callers }
    }

    #[inline]
    pub(crate) fn stack(&self) -> Range<usize> {
        self.stack.start as usize..self.stack.end as usize
    }

    #[inline]
    pub(crate) fn access<'a>(&self, accesses: &'a [Access]) -> Option<&'a Access> {
        accesses.get(self.access?.get() as usize - 1)
    }
}

/// A sampled load or store.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Access {
    /// The data's virtual address.
    pub address: Option<u64>,
    /// The mapping that the data lies in.
    pub area: Option<ImageId>,
    /// Cycles waited.
    pub latency: Option<u64>,
    /// What supplied the data, such as `L2` or `remote DRAM`.
    pub source: Option<&'static str>,
}

/// Some samples with their stacks. It is reused, so that reading allocates nothing.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    /// The stacks one after another, each innermost first. Append a stack, then call [`Self::push`].
    pub locations: Vec<Location>,
    /// Room for a source's own use, kept between reads.
    pub scratch: Vec<u8>,
    pub(crate) samples: Vec<Sample>,
    pub(crate) accesses: Vec<Access>,
    /// The skimmed samples whose stacks are needed.
    pub(crate) wanted: Vec<usize>,
    pub(crate) fingerprinter: Fingerprinter,
}

impl Batch {
    /// Adds a sample whose stack is the locations appended since the last one. An empty stack gets
    /// one unknown frame, so that the sample shows in every output.
    #[inline(always)]
    pub fn push(&mut self, mut sample: Sample, access: Option<Access>) {
        let start = self.samples.last().map_or(0, |last| last.stack.end);
        if self.locations.len() == start as usize {
            self.locations.push(Location::UNKNOWN);
        }
        sample.stack = start..self.locations.len() as u32;
        if let Some(access) = access {
            self.accesses.push(access);
            sample.access = NonZeroU32::new(self.accesses.len() as u32);
        }
        self.samples.push(sample);
    }

    /// Adds a sample with its innermost frame, and its callers as the input has them. In any one `space`
    /// of a source, the same words must always mean the same locations. Only for [`Source::skim`].
    #[inline(always)]
    pub fn push_skimmed(&mut self, sample: Sample, leaf: Location, space: u32, callers: &[[u8; 8]]) {
        let start = self.locations.len() as u32;
        self.locations.push(leaf);
        let callers = Some(self.fingerprinter.of_addresses(space, callers));
        self.samples.push(Sample { stack: start..start + 1, callers, ..sample });
    }

    /// Has `locate` append the whole stack of each skimmed sample that is needed. It is also given
    /// [`Self::scratch`].
    pub fn locate_wanted(&mut self, mut locate: impl FnMut(&Sample, &[u8], &mut Vec<Location>)) {
        for index in self.wanted.drain(..) {
            let (sample, start) = (&mut self.samples[index], self.locations.len());
            locate(sample, &self.scratch, &mut self.locations);
            if self.locations.len() > start {
                (sample.stack, sample.callers) = (start as u32..self.locations.len() as u32, None);
            }
        }
    }

    /// The samples, each with its stack, innermost first.
    pub fn stacks(&self) -> impl ExactSizeIterator<Item = (&Sample, &[Location])> {
        self.samples.iter().map(|sample| (sample, &self.locations[sample.stack()]))
    }

    /// Replaces its contents with a batch of `source`.
    pub fn refill(&mut self, source: &dyn Source, index: usize) -> Result<(), Error> {
        self.clear();
        source.read(index, self)
    }

    pub(crate) fn clear(&mut self) {
        self.locations.clear();
        self.samples.clear();
        self.accesses.clear();
    }
}

/// Samples held in memory, for formats that have already added them up and keep no times.
#[derive(Debug, Default)]
pub struct Stored {
    batches: Vec<Batch>,
}

impl Stored {
    const LOCATIONS_IN_BATCH: usize = 1 << 15;

    /// Adds a sample with its stack, innermost first.
    pub fn push(&mut self, sample: Sample, stack: impl IntoIterator<Item = Location>) {
        let open = self.batches.pop_if(|last| last.locations.len() < Self::LOCATIONS_IN_BATCH);
        let mut batch = open.unwrap_or_default();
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

    fn earliest(&self, _: usize) -> i64 {
        0
    }

    fn read(&self, index: usize, batch: &mut Batch) -> Result<(), Error> {
        batch.locations.extend_from_slice(&self.batches[index].locations);
        batch.samples.extend_from_slice(&self.batches[index].samples);
        Ok(())
    }
}
