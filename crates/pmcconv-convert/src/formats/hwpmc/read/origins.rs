//! From a sample's counter, pid and tid to its event and thread, with a small cache in front.

use super::events::{Allocations, in_force};
use crate::history::{RawTime, ThreadIndex, ThreadKey};
use pmcconv_model::{Cpu, EventId, ProcessId, Sample, ThreadId};
use pmclog::CounterId;
use std::ops::RangeInclusive;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Origin {
    event: EventId,
    period: u64,
    thread: ThreadId,
    pub process: ProcessId,
    pub has_user_stacks: bool,
}

impl Origin {
    #[inline(always)]
    pub fn sample(&self, time: i64, cpu: Option<Cpu>, position: u64) -> Sample {
        let mut sample = Sample::new(self.event, self.thread, time);
        (sample.period, sample.cpu, sample.position) = (self.period, cpu, position);
        sample
    }
}

/// The origins of the samples in one stretch of time.
pub(super) struct Origins<'a> {
    allocations: &'a Allocations,
    thread_index: &'a ThreadIndex,
    moments: RangeInclusive<RawTime>,
    /// An origin has its key only if it holds throughout `moments`.
    recent: [(Option<(CounterId, ThreadKey)>, Origin); ThreadKey::BUCKETS],
}

impl<'a> Origins<'a> {
    pub fn new(
        allocations: &'a Allocations,
        thread_index: &'a ThreadIndex,
        moments: RangeInclusive<RawTime>,
    ) -> Self {
        Self { allocations, thread_index, moments, recent: [Default::default(); ThreadKey::BUCKETS] }
    }

    /// `None` only for a sample that the first pass did not see.
    #[inline(always)]
    pub fn find(&mut self, counter: CounterId, thread: ThreadKey, moment: RawTime) -> Option<&Origin> {
        // Counters of one CPU differ in their lowest byte.
        let bucket = (thread.bucket() + 17 * counter.0 as usize) % ThreadKey::BUCKETS;
        if self.recent[bucket].0 != Some((counter, thread)) {
            self.look_up(counter, thread, moment, bucket)?;
        }
        Some(&self.recent[bucket].1)
    }

    #[inline(never)]
    fn look_up(&mut self, counter: CounterId, key: ThreadKey, moment: RawTime, bucket: usize) -> Option<()> {
        let (allocations, intervals) = (self.allocations.of(counter), self.thread_index.intervals(key)?);
        let (allocation, interval) = (in_force(allocations, moment)?, intervals.at(moment));
        let holds_at = |&end: &RawTime| {
            in_force(allocations, end).is_some_and(|other| std::ptr::eq(other, allocation))
                && intervals.at(end).thread == interval.thread
        };
        let lasts = holds_at(self.moments.start()) && holds_at(self.moments.end());
        let origin = Origin {
            event: allocation.event,
            period: allocation.period,
            thread: interval.thread,
            process: interval.process,
            has_user_stacks: allocation.has_user_stacks,
        };
        self.recent[bucket] = (lasts.then_some((counter, key)), origin);
        Some(())
    }
}
