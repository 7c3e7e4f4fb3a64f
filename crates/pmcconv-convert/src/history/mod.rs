//! Who was running and what was mapped, at every moment of a recording.
//!
//! An importer sorts its records by time and tells a [`History`] of each. A [`ThreadIndex`] then gives a
//! sample its thread, and a [`Locator`] its frames, as they were at the sample's own moment.

mod address_spaces;
pub(crate) mod linux;
mod locator;
mod lookup;
mod thread_index;
mod thread_spans;

pub(crate) use address_spaces::{Mapping, Space};
pub(crate) use locator::{Locator, drop_junk_root};
pub(crate) use lookup::Side;
pub(crate) use thread_index::ThreadIndex;
pub(crate) use thread_spans::{ThreadKey, ThreadSpans};

use crate::limits::{self, Usage};
use address_spaces::AddressSpaces;
use foldhash::HashMap;
use pmcconv_model::{Error, ImageId, ProcessId};
use smallvec::SmallVec;
use std::ops::Range;
use std::sync::Arc;

/// A point on the input's own clock, which need only order its records.
pub(crate) type RawTime = i64;

/// For moments that are nanoseconds. It is kept far from overflow, whatever a file says.
pub(crate) fn since(origin: RawTime, moment: RawTime) -> i64 {
    moment.saturating_sub(origin).clamp(i64::MIN / 4, i64::MAX / 4)
}

/// Stands for the kernel where a pid is asked for.
pub(crate) const KERNEL_PID: i32 = -1;
const ALWAYS: RawTime = RawTime::MIN;

/// How far a record's stamp can be from what it reports.
#[derive(Clone, Copy)]
pub(crate) struct Tolerance {
    /// For clock skew and late stamps: a few clock ticks.
    pub short: RawTime,
    /// For the opening list of mappings and for a process to finish exiting: a second.
    pub long: RawTime,
}

impl Tolerance {
    pub const NANOSECONDS: Self = Self { short: 10_000_000, long: 1_000_000_000 };
}

/// An address space over time.
#[derive(Default)]
struct States(Vec<(RawTime, Space)>);

impl States {
    fn current(&self) -> Space {
        self.0.last().map_or(Space::EMPTY, |&(_, space)| space)
    }

    #[inline]
    fn at(&self, moment: RawTime) -> Space {
        let passed = match self.0.last() {
            Some(&(last, space)) if last <= moment => return space,
            _ => self.0.partition_point(|&(from, _)| from <= moment),
        };
        self.0[..passed].last().map_or(Space::EMPTY, |&(_, space)| space)
    }

    fn set(&mut self, moment: RawTime, space: Space) {
        if space != self.current() {
            self.0.pop_if(|last| last.0 == moment);
            self.0.push((moment, space));
        }
    }
}

/// One process from its fork, exec or renaming to the next, or to its exit.
pub(crate) struct ProcessLifetime {
    pid: i32,
    pub name: Option<Arc<str>>,
    pub is_idle: bool,
    /// The importer's own number for the exec that loaded its program. A fork passes it on.
    pub exec: Option<u32>,
    /// A missing program that may lie anywhere. A fork passes it on.
    pub unplaced: Option<ImageId>,
    start: RawTime,
    end: Option<RawTime>,
    /// Samples from here on are its own. After a pid's earlier exit this is a little before `start`,
    /// since the CPUs' clocks can differ.
    claims_from: RawTime,
    /// If a fork began it.
    parent: Option<i32>,
    /// The life in which its threads got their names. A renaming keeps it.
    threads_of: ProcessId,
    before_exec: Option<ProcessId>,
    after_exec: Option<ProcessId>,
    states: States,
}

impl ProcessLifetime {
    /// Whether it was running before anything was recorded of it.
    pub fn was_running(&self) -> bool {
        self.start == ALWAYS
    }

    /// Whether it is still what a fork made.
    pub fn is_forked(&self) -> bool {
        self.parent.is_some()
    }
}

type ThreadNames = Vec<(RawTime, Arc<str>)>;

pub(crate) struct History {
    tolerance: Tolerance,
    lives: Vec<ProcessLifetime>,
    /// In time order.
    by_pid: HashMap<i32, SmallVec<[ProcessId; 4]>>,
    thread_names: HashMap<(ProcessId, u32), ThreadNames>,
    kernel: States,
    spaces: AddressSpaces,
    records: u32,
}

/// The methods that take a moment must be called in time order.
impl History {
    pub fn new(tolerance: Tolerance) -> Self {
        let (lives, by_pid, thread_names, kernel, spaces) = Default::default();
        Self { tolerance, lives, by_pid, thread_names, kernel, spaces, records: 0 }
    }

    pub fn usage(&self) -> Usage {
        let (processes, threads, mappings) = (self.lives.len(), self.thread_names.len(), self.spaces.size());
        Usage { processes, threads, mappings, ..Usage::default() }
    }

    /// To be called between records. Each limit can be met in little memory, but not all at once. So the
    /// tables grow here, where a lack of memory is an error and not an abort. `besides` shares the limits.
    pub fn make_room(&mut self, besides: Usage) -> Result<(), Error> {
        const PROBE_EVERY: u32 = 1 << 16;
        /// For all the small lists, until the next probe.
        const SPARE_BYTES: usize = 48 << 20;
        besides.plus(self.usage())?;
        self.records += 1;
        let spare = if self.records.is_multiple_of(PROBE_EVERY) { SPARE_BYTES } else { 0 };
        let mut probe = Vec::<u8>::new();
        let grown = self
            .lives
            .try_reserve(4)
            .and_then(|()| self.by_pid.try_reserve(2))
            .and_then(|()| self.thread_names.try_reserve(1))
            .and_then(|()| self.spaces.make_room())
            .and_then(|()| probe.try_reserve(spare));
        std::hint::black_box(probe);
        grown.map_err(limits::out_of_memory)
    }

    pub fn lifetime(&self, id: ProcessId) -> &ProcessLifetime {
        &self.lives[id.index()]
    }

    pub fn lifetime_mut(&mut self, id: ProcessId) -> &mut ProcessLifetime {
        &mut self.lives[id.index()]
    }

    /// The life that `pid` is in, unless it has exited or is not known.
    pub fn running(&self, pid: i32) -> Option<ProcessId> {
        self.by_pid.get(&pid)?.last().copied().filter(|&id| self.lifetime(id).end.is_none())
    }

    /// The life that `pid` is in or last was in.
    pub fn latest(&self, pid: i32) -> Option<ProcessId> {
        self.by_pid.get(&pid)?.last().copied()
    }

    /// The life that `pid` was in at some moment, or else the nearest.
    pub fn lifetime_at(&self, pid: i32, moment: RawTime) -> Option<ProcessId> {
        let lives = self.by_pid.get(&pid)?;
        lives.get(lives.partition_point(|&id| self.lifetime(id).start <= moment).saturating_sub(1)).copied()
    }

    /// The life that `pid` is in. If it has none, it was running all along or its fork was lost.
    pub fn current(&mut self, moment: RawTime, pid: i32) -> ProcessId {
        match self.latest(pid) {
            Some(id) if self.lifetime(id).end.is_none() => id,
            Some(_) => self.begin(moment, pid),
            None => self.begin(ALWAYS, pid),
        }
    }

    /// Starts a life of which nothing is known yet.
    pub fn begin(&mut self, start: RawTime, pid: i32) -> ProcessId {
        let id = self.add_life(start, pid);
        let lives = self.by_pid.entry(pid).or_default();
        if let Some(last) = lives.last() {
            let gap = start.saturating_sub(*self.lives[last.index()].end.get_or_insert(start));
            self.lives[id.index()].claims_from = start.saturating_sub(self.tolerance.short.min(gap / 2));
        }
        lives.push(id);
        id
    }

    fn add_life(&mut self, start: RawTime, pid: i32) -> ProcessId {
        let id = ProcessId::at(self.lives.len());
        let (name, is_idle, exec, unplaced, end, parent, before_exec, after_exec, states) =
            Default::default();
        let threads_of = id;
        let life = ProcessLifetime {
            pid,
            name,
            is_idle,
            exec,
            unplaced,
            start,
            end,
            claims_from: start,
            parent,
            threads_of,
            before_exec,
            after_exec,
            states,
        };
        self.lives.push(life);
        id
    }

    fn begin_as_copy(&mut self, moment: RawTime, pid: i32, original: ProcessId) -> ProcessId {
        let ProcessLifetime { ref name, exec, unplaced, ref states, .. } = *self.lifetime(original);
        let (name, space) = (name.clone(), states.current());
        let id = self.begin(moment, pid);
        let life = self.lifetime_mut(id);
        (life.name, life.exec, life.unplaced) = (name, exec, unplaced);
        life.states.set(ALWAYS, space);
        id
    }

    pub fn fork(&mut self, moment: RawTime, parent: i32, child: i32) {
        let original = self.latest(parent).unwrap_or_else(|| self.current(moment, parent));
        // With several counters, each reports the fork.
        let repeats = |life: &ProcessLifetime| {
            life.parent == Some(parent)
                && moment.saturating_sub(life.start) < self.tolerance.short
                && life.states.current() == self.lifetime(original).states.current()
        };
        if self.running(child).is_some_and(|id| repeats(self.lifetime(id))) {
            return;
        }
        let id = self.begin_as_copy(moment, child, original);
        self.lifetime_mut(id).parent = Some(parent);
    }

    /// Starts a life with nothing mapped.
    pub fn exec(&mut self, moment: RawTime, pid: i32, name: Option<Arc<str>>) -> ProcessId {
        let before = self.current(moment, pid);
        let id = self.begin(moment, pid);
        self.lifetime_mut(before).after_exec = Some(id);
        let life = self.lifetime_mut(id);
        (life.name, life.before_exec) = (name, Some(before));
        id
    }

    /// Names a process that has no name, or else goes on under the new one.
    pub fn rename(&mut self, moment: RawTime, pid: i32, name: Arc<str>) {
        let mut id = self.current(moment, pid);
        if self.lifetime(id).name.as_ref().is_some_and(|old| *old != name) {
            let threads_of = self.lifetime(id).threads_of;
            id = self.begin_as_copy(moment, pid, id);
            self.lifetime_mut(id).threads_of = threads_of;
        }
        self.lifetime_mut(id).name = Some(name);
    }

    /// The mappings stay, since samples can follow.
    pub fn exit(&mut self, moment: RawTime, pid: i32) {
        let id = self.latest(pid).unwrap_or_else(|| self.current(moment, pid));
        self.lifetime_mut(id).end.get_or_insert(moment);
    }

    pub fn name_thread(&mut self, moment: RawTime, pid: i32, tid: u32, name: Arc<str>) {
        let id = self.current(moment, pid);
        let (threads_of, was_running) = (self.lifetime(id).threads_of, self.lifetime(id).was_running());
        let names = self.thread_names.entry((threads_of, tid)).or_default();
        if names.last().is_none_or(|(_, last)| *last != name) {
            // The opening list gives names that were there before.
            names.push((if names.is_empty() && was_running { ALWAYS } else { moment }, name));
        }
    }

    /// The name that a thread has now, which is its process's unless it was given another.
    pub fn thread_name(&self, pid: i32, tid: u32) -> Option<Arc<str>> {
        let life = self.lifetime(self.latest(pid)?);
        let given = self.thread_names.get(&(life.threads_of, tid)).and_then(|names| names.last());
        given.map(|(_, name)| name.clone()).or_else(|| life.name.clone())
    }

    /// What is mapped at an address now.
    pub fn mapping_at(&self, pid: i32, address: u64) -> Option<&Mapping> {
        let states = if pid == KERNEL_PID { &self.kernel } else { &self.lifetime(self.running(pid)?).states };
        self.spaces.find(states.current(), address)
    }

    pub fn map(&mut self, moment: RawTime, pid: i32, mapping: Mapping) {
        let mapping = Mapping { location: mapping.location.in_kernel(pid == KERNEL_PID), ..mapping };
        self.change(moment, pid, |spaces, space| spaces.map(space, mapping));
    }

    pub fn unmap(&mut self, moment: RawTime, pid: i32, range: Range<u64>) {
        self.change(moment, pid, |spaces, space| spaces.unmap(space, range));
    }

    fn change(&mut self, moment: RawTime, pid: i32, change: impl FnOnce(&mut AddressSpaces, Space) -> Space) {
        let life = (pid != KERNEL_PID).then(|| self.current(moment, pid));
        let states = life.map_or(&mut self.kernel, |id| &mut self.lives[id.index()].states);
        states.set(moment, change(&mut self.spaces, states.current()));
    }
}
