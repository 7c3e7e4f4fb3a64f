//! Filling a profile from a format that keeps only stacks and their counts.

use crate::limits;
use pmcconv_model::{
    Error, EventId, Location, Process, ProcessId, Profile, Sample, Stored, Thread, ThreadId,
};

/// What a stored sample costs, in frames.
const LINE_COST: usize = size_of::<Sample>() / size_of::<Location>();

pub(crate) struct Counted {
    pub profile: Profile,
    stored: Stored,
    frames: usize,
}

impl Counted {
    pub fn new(format: &'static str) -> Self {
        let mut profile = Profile::new(format);
        // Every sample has a thread. `holds` says that this one means nothing.
        profile.processes.push(Process::new(0, None));
        profile.threads.push(Thread::new(ProcessId(0), None, None));
        Self { profile, stored: Stored::default(), frames: 0 }
    }

    /// `stack` is innermost first.
    pub fn add(
        &mut self,
        event: EventId,
        count: u64,
        stack: impl ExactSizeIterator<Item = Location>,
    ) -> Result<(), Error> {
        limits::STACK_DEPTH.check(stack.len())?;
        if count == 0 {
            return Ok(());
        }
        self.frames += stack.len() + LINE_COST;
        limits::TEXT_FRAMES.check(self.frames)?;
        let total = &mut self.profile.events[event.index()].samples;
        *total = total.saturating_add(count);
        limits::TOTAL.check(usize::try_from(*total).unwrap_or(usize::MAX))?;
        let mut sample = Sample::new(event, ThreadId(0), 0);
        sample.count = count;
        self.stored.push(sample, stack);
        Ok(())
    }

    pub fn finish(mut self) -> Profile {
        self.profile.source = Box::new(self.stored);
        self.profile
    }
}
