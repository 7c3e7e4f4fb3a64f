//! From a sample's pid, tid and moment to its thread.

use super::{ALWAYS, History, RawTime, ThreadKey, ThreadSpans};
use crate::limits;
use foldhash::HashMap;
use pmcconv_model::{Error, Process, ProcessId, Profile, Thread, ThreadId};
use rayon::slice::ParallelSliceMut;
use std::ops::Range;

/// A stretch in which a pid and tid meant one thread.
#[derive(Clone, Copy)]
pub(crate) struct ThreadInterval {
    from: RawTime,
    pub thread: ThreadId,
    pub process: ProcessId,
}

#[derive(Default)]
pub(crate) struct ThreadIndex {
    /// The first interval, which is usually the only one, and where the others lie.
    by_key: HashMap<ThreadKey, (ThreadInterval, Range<u32>)>,
    intervals: Vec<ThreadInterval>,
}

impl ThreadIndex {
    /// Fills the profile's processes and threads. `names_threads` says that the input would have
    /// told of any thread that is not named after its process.
    pub fn new(
        history: &mut History,
        thread_spans: &ThreadSpans,
        names_threads: bool,
        time: impl Fn(RawTime) -> i64,
        profile: &mut Profile,
    ) -> Result<Self, Error> {
        let mut thread_spans: Vec<_> = thread_spans.iter().collect();
        thread_spans.par_sort_unstable();
        let mut thread_index = Self::default();
        thread_index.by_key.reserve(thread_spans.len());
        for (key, (first, last)) in thread_spans {
            let first_interval = thread_index.intervals.len() as u32;
            for process in history.lives_between(key.pid(), first, last) {
                let life = history.lifetime(process);
                let given = key.tid().and_then(|tid| history.thread_names.get(&(life.threads_of, tid)));
                let given = given.map_or(&[][..], Vec::as_slice);
                let (from, until) = (life.start.max(first), life.end.map_or(last, |end| end.min(last)));
                let passed = |moment: RawTime| given.partition_point(|&(at, _)| at <= moment);
                let inherited = life.name.as_ref().filter(|_| names_threads && key.tid().is_some());
                let at_first = given[..passed(from)].last().map(|(_, name)| name).or(inherited);
                let later =
                    given[passed(from)..passed(until.max(from))].iter().map(|(at, name)| (*at, Some(name)));
                for (from, name) in std::iter::once((life.claims_from, at_first)).chain(later) {
                    thread_index.intervals.push(ThreadInterval {
                        from,
                        thread: ThreadId::at(profile.threads.len()),
                        process,
                    });
                    let mut thread = Thread::new(process, key.tid(), name.cloned());
                    thread.is_idle = life.is_idle;
                    profile.threads.push(thread);
                }
                limits::THREADS.check(profile.threads.len())?;
            }
            thread_index.by_key.insert(
                key,
                (
                    thread_index.intervals[first_interval as usize],
                    first_interval + 1..thread_index.intervals.len() as u32,
                ),
            );
        }
        profile.processes.extend(history.lives.iter().map(|life| {
            let mut process = Process::new(life.pid, life.name.clone());
            (process.start, process.end) =
                ((life.start != ALWAYS).then(|| time(life.start)), life.end.map(&time));
            process
        }));
        Ok(thread_index)
    }

    /// `None` only for a thread that the first pass did not see.
    #[inline(always)]
    pub fn intervals(&self, key: ThreadKey) -> Option<ThreadIntervals<'_>> {
        let (first, later) = self.by_key.get(&key)?;
        Some(ThreadIntervals {
            first: *first,
            later: &self.intervals[later.start as usize..later.end as usize],
        })
    }

    #[inline(always)]
    pub fn find(&self, key: ThreadKey, moment: RawTime) -> Option<ThreadInterval> {
        Some(self.intervals(key)?.at(moment))
    }
}

/// All that a pid and tid meant.
pub(crate) struct ThreadIntervals<'a> {
    first: ThreadInterval,
    later: &'a [ThreadInterval],
}

impl ThreadIntervals<'_> {
    #[inline(always)]
    pub fn at(&self, moment: RawTime) -> ThreadInterval {
        *self.later[..self.later.partition_point(|interval| interval.from <= moment)]
            .last()
            .unwrap_or(&self.first)
    }
}

impl History {
    /// The lives that a thread seen from `first` to `last` can have been in. There is always one.
    fn lives_between(&mut self, pid: i32, first: RawTime, last: RawTime) -> Vec<ProcessId> {
        let lives = self.by_pid.get(&pid).map_or(&[][..], |lives| lives);
        let begun =
            |moment: RawTime| lives.partition_point(|&id| self.lifetime(id).claims_from <= moment).max(1);
        let Some(lives) = lives.get(begun(first) - 1..begun(last)) else {
            return vec![self.begin(ALWAYS, pid)];
        };
        let (mut lives, earliest) = (lives.to_vec(), self.lifetime(lives[0]));
        // A thread that turns up long outside a life is of another process, whose records were lost.
        let slack = self.tolerance.long;
        if earliest.end.is_some_and(|end| first > end.saturating_add(slack)) {
            lives[0] = self.add_life(first, pid);
        } else if first < earliest.start.saturating_sub(slack) {
            lives.insert(0, self.add_life(ALWAYS, pid));
        }
        lives
    }
}
