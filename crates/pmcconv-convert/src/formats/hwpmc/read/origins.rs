//! From a sample's counter, pid and tid to its event and thread.
//!
//! That takes two hash tables, so a small cache stands in front of them. A block usually holds a few threads
//! of one CPU, and each is looked up once. But if a thread is renamed within the block's span of time, its
//! origin is not cached, and each of its samples is looked up at its own time.

use super::allocations::{Allocations, in_force};
use crate::history::{RawTime, ThreadIndex, ThreadKey, TimeSpan};
use pmcconv_model::{Cpu, EventId, ProcessId, Sample, ThreadId};
use pmclog::CounterId;

/// The counters of one CPU have ids in a row, as do the threads of one process. Multiplying by this keeps the
/// buckets of neighbouring counters apart from those of neighbouring threads.
const COUNTER_STRIDE: usize = 17;

/// What the samples of one counter and one thread have in common.
#[derive(Clone, Copy, Default)]
pub(super) struct SampleOrigin {
    event: EventId,
    period: u64,
    thread: ThreadId,
    pub process: ProcessId,
    pub has_user_stacks: bool,
}

impl SampleOrigin {
    /// Makes a sample of this origin. `offset` is that of its record.
    #[inline(always)]
    pub fn sample(&self, elapsed: i64, cpu: Option<Cpu>, offset: u64) -> Sample {
        let mut sample = Sample::new(self.event, self.thread, elapsed);
        sample.period = self.period;
        sample.cpu = cpu;
        sample.position = offset;
        sample
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct OriginKey {
    counter: CounterId,
    thread: ThreadKey,
}

#[derive(Clone, Copy, Default)]
struct CachedOrigin {
    /// An origin that does not hold throughout the cache's span has no key, so that it is never used again.
    key: Option<OriginKey>,
    origin: SampleOrigin,
}

/// Finds the origins of the samples in one span of time.
pub(super) struct OriginCache<'a> {
    allocations: &'a Allocations,
    thread_index: &'a ThreadIndex,
    span: TimeSpan,
    buckets: [CachedOrigin; ThreadKey::BUCKETS],
}

impl<'a> OriginCache<'a> {
    pub fn new(allocations: &'a Allocations, thread_index: &'a ThreadIndex, span: TimeSpan) -> Self {
        Self { allocations, thread_index, span, buckets: [CachedOrigin::default(); ThreadKey::BUCKETS] }
    }

    /// Returns `None` only for a sample that the first pass did not see.
    #[inline(always)]
    pub fn find(&mut self, counter: CounterId, thread: ThreadKey, time: RawTime) -> Option<&SampleOrigin> {
        let key = OriginKey { counter, thread };
        let bucket = (thread.bucket() + COUNTER_STRIDE * counter.0 as usize) % ThreadKey::BUCKETS;
        if self.buckets[bucket].key != Some(key) {
            self.fill_bucket(bucket, key, time)?;
        }
        Some(&self.buckets[bucket].origin)
    }

    #[inline(never)]
    fn fill_bucket(&mut self, bucket: usize, key: OriginKey, time: RawTime) -> Option<()> {
        let allocations = self.allocations.of(key.counter);
        let allocation = in_force(allocations, time)?;
        let intervals = self.thread_index.intervals(key.thread)?;
        let interval = intervals.at(time);
        let origin = SampleOrigin {
            event: allocation.event,
            period: allocation.period,
            thread: interval.thread,
            process: interval.process,
            has_user_stacks: allocation.has_user_stacks,
        };
        let holds_at = |other_time: RawTime| {
            in_force(allocations, other_time).is_some_and(|other| std::ptr::eq(other, allocation))
                && intervals.at(other_time).thread == interval.thread
        };
        let holds_throughout = holds_at(self.span.earliest) && holds_at(self.span.latest);
        self.buckets[bucket] = CachedOrigin { key: holds_throughout.then_some(key), origin };
        Some(())
    }
}
