//! From a sample's pid, tid and moment to its thread.

use super::{ALWAYS, History, Moment, Sightings, ThreadKey};
use crate::limits;
use foldhash::HashMap;
use pmcconv_model::{Error, Process, ProcessId, Profile, Thread, ThreadId};
use rayon::slice::ParallelSliceMut;
use std::ops::Range;

/// A stretch in which a pid and tid meant one thread.
#[derive(Clone, Copy)]
pub(crate) struct Stint {
    from: Moment,
    pub thread: ThreadId,
    pub process: ProcessId,
}

#[derive(Default)]
pub(crate) struct Roster {
    /// The first stint, which is usually the only one, and where the others lie.
    by_key: HashMap<ThreadKey, (Stint, Range<u32>)>,
    stints: Vec<Stint>,
}

impl Roster {
    /// Fills the profile's processes and threads. `names_threads` says that the input would have
    /// told of any thread that is not named after its process.
    pub fn new(
        history: &mut History,
        sightings: &Sightings,
        names_threads: bool,
        time: impl Fn(Moment) -> i64,
        profile: &mut Profile,
    ) -> Result<Self, Error> {
        let mut sightings: Vec<_> = sightings.iter().collect();
        sightings.par_sort_unstable();
        let mut roster = Self::default();
        roster.by_key.reserve(sightings.len());
        for (key, (first, last)) in sightings {
            let first_stint = roster.stints.len() as u32;
            for process in history.lives_between(key.pid(), first, last) {
                let life = history.life(process);
                let given = key.tid().and_then(|tid| history.thread_names.get(&(life.threads_of, tid)));
                let given = given.map_or(&[][..], Vec::as_slice);
                let (from, until) = (life.start.max(first), life.end.map_or(last, |end| end.min(last)));
                let passed = |moment: Moment| given.partition_point(|&(at, _)| at <= moment);
                let inherited = life.name.as_ref().filter(|_| names_threads && key.tid().is_some());
                let at_first = given[..passed(from)].last().map(|(_, name)| name).or(inherited);
                let later =
                    given[passed(from)..passed(until.max(from))].iter().map(|(at, name)| (*at, Some(name)));
                for (from, name) in std::iter::once((life.claims_from, at_first)).chain(later) {
                    roster.stints.push(Stint { from, thread: ThreadId::at(profile.threads.len()), process });
                    let mut thread = Thread::new(process, key.tid(), name.cloned());
                    thread.is_idle = life.is_idle;
                    profile.threads.push(thread);
                }
                limits::THREADS.check(profile.threads.len())?;
            }
            roster.by_key.insert(
                key,
                (roster.stints[first_stint as usize], first_stint + 1..roster.stints.len() as u32),
            );
        }
        profile.processes.extend(history.lives.iter().map(|life| {
            let mut process = Process::new(life.pid, life.name.clone());
            (process.start, process.end) =
                ((life.start != ALWAYS).then(|| time(life.start)), life.end.map(&time));
            process
        }));
        Ok(roster)
    }

    /// `None` only for a thread that the first pass did not see.
    #[inline(always)]
    pub fn stints(&self, key: ThreadKey) -> Option<Stints<'_>> {
        let (first, later) = self.by_key.get(&key)?;
        Some(Stints { first: *first, later: &self.stints[later.start as usize..later.end as usize] })
    }

    #[inline(always)]
    pub fn find(&self, key: ThreadKey, moment: Moment) -> Option<Stint> {
        Some(self.stints(key)?.at(moment))
    }
}

/// All that a pid and tid meant.
pub(crate) struct Stints<'a> {
    first: Stint,
    later: &'a [Stint],
}

impl Stints<'_> {
    #[inline(always)]
    pub fn at(&self, moment: Moment) -> Stint {
        *self.later[..self.later.partition_point(|stint| stint.from <= moment)].last().unwrap_or(&self.first)
    }
}

impl History {
    /// The lives that a thread seen from `first` to `last` can have been in. There is always one.
    fn lives_between(&mut self, pid: i32, first: Moment, last: Moment) -> Vec<ProcessId> {
        let lives = self.by_pid.get(&pid).map_or(&[][..], |lives| lives);
        let begun = |moment: Moment| lives.partition_point(|&id| self.life(id).claims_from <= moment).max(1);
        let Some(lives) = lives.get(begun(first) - 1..begun(last)) else {
            return vec![self.begin(ALWAYS, pid)];
        };
        let (mut lives, earliest) = (lives.to_vec(), self.life(lives[0]));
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
