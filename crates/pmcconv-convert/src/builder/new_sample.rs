//! What is known of a sample, apart from its stack.

use pmcconv_model::{Cpu, EventId, ThreadId};
use std::time::Duration;

/// A sample for [`crate::ProfileBuilder::add_sample`]. What is not set stays unknown, and no output
/// invents it.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct NewSample {
    pub(super) event: EventId,
    pub(super) count: u64,
    pub(super) time: Option<Duration>,
    pub(super) thread: Option<ThreadId>,
    pub(super) cpu: Option<Cpu>,
    /// As in the model, 0 means that it is unknown.
    pub(super) period: u64,
}

impl NewSample {
    /// Starts a single sample of `event`.
    pub fn of(event: EventId) -> Self {
        Self { event, count: 1, time: None, thread: None, cpu: None, period: 0 }
    }

    /// Makes it stand for `count` samples that are alike.
    pub fn count(self, count: u64) -> Self {
        Self { count, ..self }
    }

    /// Sets when it was taken, from the start of the recording.
    pub fn time(self, time: Duration) -> Self {
        Self { time: Some(time), ..self }
    }

    /// Sets the thread that was running.
    pub fn thread(self, thread: ThreadId) -> Self {
        Self { thread: Some(thread), ..self }
    }

    /// Sets the CPU that it was taken on.
    pub fn cpu(self, cpu: Cpu) -> Self {
        Self { cpu: Some(cpu), ..self }
    }

    /// Sets how many events, such as cycles, each sample stands for.
    pub fn period(self, period: u64) -> Self {
        Self { period, ..self }
    }
}
