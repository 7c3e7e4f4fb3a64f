//! The second pass over a capture, which turns the stacks of one block into samples.

use crate::formats::sysprof::scan::CaptureScan;
use crate::formats::sysprof::stack::CapturedStack;
use crate::history::{RawTime, since};
use crate::input::blocks::Block;
use crate::input::store::Store;
use crate::input::stray_times::StrayTimes;
use pmcconv_model::{Batch, Cpu, Error, EventId, Location, Sample, Source, ThreadId};
use sysprof_capture::{ByteOrder, Cursor};

pub(super) const SAMPLES: EventId = EventId(0);
const ALLOCATIONS: EventId = EventId(1);
const ALLOCATED_BYTES: EventId = EventId(2);

/// A sample has this period if the capture gives none.
const NO_PERIOD: u64 = 0;

/// A way to tell whose a stack is, and what its addresses mean.
pub(super) trait Resolver: Send + Sync + 'static {
    /// Appends a stack's locations and returns its thread, or `None` if the first pass did not see it.
    fn resolve(&self, stack: &CapturedStack<'_>, locations: &mut Vec<Location>) -> Option<ThreadId>;
}

pub(super) struct CaptureSource<R> {
    store: Store,
    blocks: Vec<Block>,
    byte_order: ByteOrder,
    /// The time in the capture that is the profile's time 0.
    origin: RawTime,
    /// The period of every sample frame.
    period: u64,
    stray_times: StrayTimes,
    resolver: R,
}

impl<R: Resolver> CaptureSource<R> {
    pub fn new(store: &Store, scan: &CaptureScan, origin: RawTime, period: Option<u64>, resolver: R) -> Self {
        Self {
            store: store.clone(),
            blocks: scan.blocks.with_samples(),
            byte_order: scan.header.byte_order,
            origin,
            period: period.unwrap_or(NO_PERIOD),
            stray_times: scan.stray_times.clone(),
            resolver,
        }
    }
}

impl<R: Resolver> Source for CaptureSource<R> {
    fn batch_count(&self) -> usize {
        self.blocks.len()
    }

    fn earliest(&self, index: usize) -> i64 {
        since(self.origin, self.blocks[index].earliest)
    }

    fn read(&self, index: usize, batch: &mut Batch) -> Result<(), Error> {
        let block = &self.blocks[index];
        let mut buffer = std::mem::take(&mut batch.scratch);
        let bytes = self.store.read(block.offset, block.len, &mut buffer)?;
        let mut stacks_read = 0;
        for frame in Cursor::new(bytes, self.byte_order, block.offset).flatten() {
            let Some(mut stack) = CapturedStack::of(&frame) else {
                continue;
            };
            stack.time = self.stray_times.correct(stack.time);
            let mut add_sample = |event, period| {
                let Some(thread) = self.resolver.resolve(&stack, &mut batch.locations) else {
                    return false;
                };
                let mut sample = Sample::new(event, thread, since(self.origin, stack.time));
                sample.cpu = frame.cpu().try_into().ok().map(Cpu);
                sample.period = period;
                sample.position = frame.offset();
                batch.push(sample, None);
                true
            };
            let is_added = match stack.allocated_bytes {
                None => add_sample(SAMPLES, self.period),
                Some(size) => add_sample(ALLOCATIONS, NO_PERIOD) && add_sample(ALLOCATED_BYTES, size),
            };
            stacks_read += u32::from(is_added);
        }
        batch.scratch = buffer;
        block.confirm(stacks_read)
    }
}
