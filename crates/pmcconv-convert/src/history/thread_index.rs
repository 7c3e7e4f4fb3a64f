//! From a sample's pid, tid and time to its thread.
//!
//! A pid and tid stand for a new thread of the profile in each lifetime of the process, and under each name
//! that the thread is given.

use super::replay::History;
use super::revisions::count_until;
use super::thread_spans::{ThreadKey, ThreadSpan, ThreadSpans};
use super::time::{ALWAYS, RawTime};
use crate::limits;
use foldhash::HashMap;
use pmcconv_model::{Error, Process, ProcessId, Profile, Thread, ThreadId};
use rayon::prelude::*;
use smallvec::SmallVec;
use std::ops::Range;
use std::sync::Arc;

/// A time in which a pid and tid meant one thread. It lasts until the next interval begins.
#[derive(Clone, Copy)]
pub(crate) struct ThreadInterval {
    from: RawTime,
    pub thread: ThreadId,
    pub process: ProcessId,
}

/// All the intervals of one pid and tid.
pub(crate) struct ThreadIntervals<'a> {
    first: ThreadInterval,
    later: &'a [ThreadInterval],
}

impl ThreadIntervals<'_> {
    #[inline(always)]
    pub fn at(&self, time: RawTime) -> ThreadInterval {
        let begun = self.later.partition_point(|interval| interval.from <= time);
        *self.later[..begun].last().unwrap_or(&self.first)
    }
}

/// [`ThreadIntervals`] as the index stores them. The first is usually the only one, so it is kept at hand.
struct StoredIntervals {
    first: ThreadInterval,
    later: Range<u32>,
}

#[derive(Default)]
pub(crate) struct ThreadIndex {
    by_key: HashMap<ThreadKey, StoredIntervals>,
    intervals: Vec<ThreadInterval>,
}

impl ThreadIndex {
    /// Makes the index, and fills the profile's processes and threads.
    ///
    /// `names_threads` says that the input would have told of any thread that is not named after its process.
    /// `to_nanoseconds` turns the input's times into the profile's.
    pub fn new(
        history: &mut History,
        thread_spans: &ThreadSpans,
        names_threads: bool,
        to_nanoseconds: impl Fn(RawTime) -> i64,
        profile: &mut Profile,
    ) -> Result<Self, Error> {
        // Threads are numbered in this order, which must not depend on that of a hash table.
        let mut sampled_threads: Vec<_> = thread_spans.iter().collect();
        sampled_threads.par_sort_unstable_by_key(|sampled| sampled.key);
        let lifetimes: Vec<_> =
            sampled_threads.par_iter().map(|&sampled| known_lifetimes(history, sampled)).collect();

        let mut index = Self::default();
        index.by_key.reserve(sampled_threads.len());
        for (sampled, mut possible) in sampled_threads.into_iter().zip(lifetimes) {
            add_unrecorded_lifetime(history, sampled, &mut possible);
            let first = index.intervals.len();
            for process in possible {
                index.add_intervals(history, process, sampled, names_threads, &mut profile.threads);
                limits::THREADS.check(profile.threads.len())?;
            }
            let later = first as u32 + 1..index.intervals.len() as u32;
            index.by_key.insert(sampled.key, StoredIntervals { first: index.intervals[first], later });
        }
        profile.processes.extend(history.lifetimes.iter().map(|lifetime| {
            let mut process = Process::new(lifetime.pid, lifetime.name.clone());
            if !lifetime.was_running() {
                process.start = Some(to_nanoseconds(lifetime.start));
            }
            process.end = lifetime.end.map(&to_nanoseconds);
            process
        }));
        Ok(index)
    }

    /// Adds an interval and a thread for each name that `sampled` had while it was sampled in `process`.
    fn add_intervals(
        &mut self,
        history: &History,
        process: ProcessId,
        sampled: ThreadSpan,
        names_threads: bool,
        threads: &mut Vec<Thread>,
    ) {
        let lifetime = history.lifetime(process);
        let tid = sampled.key.tid();
        let mut add = |from: RawTime, name: Option<&Arc<str>>| {
            self.intervals.push(ThreadInterval { from, thread: ThreadId::at(threads.len()), process });
            let mut thread = Thread::new(process, tid, name.cloned());
            thread.is_idle = lifetime.is_idle;
            threads.push(thread);
        };

        let from = sampled.span.earliest.max(lifetime.start);
        let until = sampled.span.latest.min(lifetime.end.unwrap_or(RawTime::MAX)).max(from);
        let names = tid.map_or(&[][..], |tid| history.names_of_thread(process, tid));
        let (earlier_names, later_names) =
            names[..count_until(names, until)].split_at(count_until(names, from));
        let first_name = match earlier_names.last() {
            Some(name) => Some(&name.value),
            None if names_threads && tid.is_some() => lifetime.name.as_ref(),
            None => None,
        };
        add(lifetime.owns_samples_from, first_name);
        for name in later_names {
            add(name.from, Some(&name.value));
        }
    }

    /// Returns `None` only for a thread that the first pass did not see.
    #[inline(always)]
    pub fn intervals(&self, key: ThreadKey) -> Option<ThreadIntervals<'_>> {
        let StoredIntervals { first, later } = self.by_key.get(&key)?;
        let later = &self.intervals[later.start as usize..later.end as usize];
        Some(ThreadIntervals { first: *first, later })
    }

    #[inline(always)]
    pub fn find(&self, key: ThreadKey, time: RawTime) -> Option<ThreadInterval> {
        Some(self.intervals(key)?.at(time))
    }
}

/// The lifetimes that a thread can have been in, in time order.
type Lifetimes = SmallVec<[ProcessId; 4]>;

/// Returns those of a pid's known lifetimes that own any time in the span of a thread's samples.
fn known_lifetimes(history: &History, sampled: ThreadSpan) -> Lifetimes {
    let all = history.lifetimes_of(sampled.key.pid());
    let index_at = |time: RawTime| {
        all.partition_point(|&id| history.lifetime(id).owns_samples_from <= time).saturating_sub(1)
    };
    all.get(index_at(sampled.span.earliest)..=index_at(sampled.span.latest)).unwrap_or_default().into()
}

/// Adds a lifetime to `possible` for a process that the records do not tell of, so there is always one.
fn add_unrecorded_lifetime(history: &mut History, sampled: ThreadSpan, possible: &mut Lifetimes) {
    let pid = sampled.key.pid();
    let earliest = sampled.span.earliest;
    let Some(&first) = possible.first() else {
        possible.push(history.latest_or_new(pid));
        return;
    };
    // A thread that turns up long outside a lifetime belongs to another process, whose records were lost.
    let first = history.lifetime(first);
    let slack = history.tolerance.long;
    if first.end.is_some_and(|end| earliest > end.saturating_add(slack)) {
        possible[0] = history.add_unlisted(earliest, pid);
    } else if earliest < first.start.saturating_sub(slack) {
        possible.insert(0, history.add_unlisted(ALWAYS, pid));
    }
}
