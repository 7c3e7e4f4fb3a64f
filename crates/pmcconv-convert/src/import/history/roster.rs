//! From a sample's pid, tid and moment to its thread.

use super::{ALWAYS, History, Moment};
use crate::limits;
use foldhash::HashMap;
use pmcconv_model::{Error, Process, ProcessId, Profile, Thread, ThreadId};
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ThreadKey(u64);

impl ThreadKey {
    const NO_TID: u32 = u32::MAX;

    #[inline]
    pub fn new(pid: i32, tid: Option<u32>) -> Self {
        Self(u64::from(pid as u32) << 32 | u64::from(tid.unwrap_or(Self::NO_TID)))
    }

    fn pid(self) -> i32 {
        (self.0 >> 32) as i32
    }

    fn tid(self) -> Option<u32> {
        Some(self.0 as u32).filter(|&tid| tid != Self::NO_TID)
    }
}

/// The first and last sample of each thread, noted by the first pass.
#[derive(Default)]
pub(crate) struct Sightings(HashMap<ThreadKey, (Moment, Moment)>);

impl Sightings {
    #[inline(always)]
    pub fn add(&mut self, key: ThreadKey, moment: Moment) {
        match self.0.get_mut(&key) {
            Some((first, last)) => (*first, *last) = (moment.min(*first), moment.max(*last)),
            None => drop(self.0.insert(key, (moment, moment))),
        }
    }

    pub fn absorb(&mut self, other: Self) {
        for (key, (first, last)) in other.0 {
            self.add(key, first);
            self.add(key, last);
        }
    }

    pub fn threads(&self) -> impl Iterator<Item = (i32, Option<u32>)> {
        self.0.keys().map(|key| (key.pid(), key.tid()))
    }

    pub fn check_size(&self) -> Result<(), Error> {
        limits::THREADS.check(self.0.len())
    }
}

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
        let mut sightings: Vec<_> = sightings.0.iter().map(|(&key, &seen)| (key, seen)).collect();
        sightings.sort_unstable();
        let mut roster = Self::default();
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
    pub fn find(&self, key: ThreadKey, moment: Moment) -> Option<Stint> {
        let (first, later) = self.by_key.get(&key)?;
        if later.is_empty() {
            return Some(*first);
        }
        let later = &self.stints[later.start as usize..later.end as usize];
        Some(*later[..later.partition_point(|stint| stint.from <= moment)].last().unwrap_or(first))
    }
}

impl History {
    /// The lives that a thread seen from `first` to `last` can have been in. There is always one.
    fn lives_between(&mut self, pid: i32, first: Moment, last: Moment) -> Vec<ProcessId> {
        let lives = self.by_pid.get(&pid).map_or(&[][..], Vec::as_slice);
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
