//! One sample, and the memory access that it may have caught.

use super::ids::{Cpu, EventId, ImageId, ThreadId};
use crate::engine::fingerprint::Fingerprint;
use std::num::NonZeroU32;
use std::ops::Range;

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
    /// The thread that was running.
    pub thread: ThreadId,
    /// The CPU that it ran on.
    pub cpu: Option<Cpu>,
    /// Which of the batch's accesses is its own, counted from 1.
    pub(super) access_number: Option<NonZeroU32>,
    /// Where its stack lies in the batch's locations.
    pub(super) stack: Range<u32>,
    /// The fingerprint of its callers if it was skimmed. Its stack is then only the innermost frame.
    pub(crate) skimmed_callers: Option<Fingerprint>,
}

impl Sample {
    /// A single sample, whose stack [`crate::Batch::push`] will set.
    #[inline]
    pub fn new(event: EventId, thread: ThreadId, time: i64) -> Self {
        Self {
            time,
            count: 1,
            period: 0,
            position: 0,
            event,
            thread,
            cpu: None,
            access_number: None,
            stack: 0..0,
            skimmed_callers: None,
        }
    }

    /// Where its stack lies in the batch's locations.
    #[inline]
    pub(crate) fn stack_range(&self) -> Range<usize> {
        self.stack.start as usize..self.stack.end as usize
    }

    /// Records where its stack lies, callers included.
    #[inline(always)]
    pub(super) fn set_whole_stack(&mut self, range: Range<usize>) {
        self.stack = range.start as u32..range.end as u32;
        self.skimmed_callers = None;
    }

    /// Picks its own access from those of its batch.
    #[inline]
    pub(crate) fn access<'a>(&self, accesses: &'a [Access]) -> Option<&'a Access> {
        accesses.get(self.access_number?.get() as usize - 1)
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
    /// How many cycles the access waited.
    pub latency: Option<u64>,
    /// What supplied the data, such as `L2` or `remote DRAM`.
    pub source: Option<&'static str>,
}
