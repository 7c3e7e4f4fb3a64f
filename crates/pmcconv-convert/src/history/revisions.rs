//! A value that changes over time, such as a thread's name or what a process has mapped.

use super::address_spaces::Space;
use super::time::RawTime;

/// A value that holds from some time until the next revision.
pub(super) struct Revision<T> {
    pub from: RawTime,
    pub value: T,
}

/// Counts the revisions, which are in time order, that have been made by `time`.
#[inline]
pub(super) fn count_until<T>(revisions: &[Revision<T>], time: RawTime) -> usize {
    revisions.partition_point(|revision| revision.from <= time)
}

/// Every state of one address space. It is empty before its first revision.
#[derive(Default)]
pub(super) struct SpaceRevisions(Vec<Revision<Space>>);

impl SpaceRevisions {
    pub fn current(&self) -> Space {
        self.0.last().map_or(Space::EMPTY, |revision| revision.value)
    }

    #[inline]
    pub fn at(&self, time: RawTime) -> Space {
        // Most samples come after the last change, and need no search.
        if let Some(last) = self.0.last()
            && last.from <= time
        {
            return last.value;
        }
        self.0[..count_until(&self.0, time)].last().map_or(Space::EMPTY, |revision| revision.value)
    }

    /// Returns the time at which the first mapping was made.
    pub fn first_change(&self) -> Option<RawTime> {
        self.0.first().map(|revision| revision.from)
    }

    /// Whether the same revision is in force at both times.
    pub fn is_unchanged_between(&self, from: RawTime, until: RawTime) -> bool {
        count_until(&self.0, from) == count_until(&self.0, until)
    }

    /// Makes `space` the current state. It replaces an earlier revision of the same time.
    pub fn set(&mut self, time: RawTime, space: Space) {
        if space != self.current() {
            self.0.pop_if(|last| last.from == time);
            self.0.push(Revision { from: time, value: space });
        }
    }
}
