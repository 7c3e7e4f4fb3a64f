//! The history itself, and how each fork, exec, exit and mapping changes it.

use super::address_spaces::{AddressSpaces, Mapping, Space};
use super::lifetime::ProcessLifetime;
use super::revisions::{Revision, SpaceRevisions};
use super::time::{ALWAYS, RawTime, Tolerance};
use crate::limits::{self, Usage};
use foldhash::HashMap;
use pmcconv_model::{Error, ProcessId};
use smallvec::SmallVec;
use std::collections::TryReserveError;
use std::ops::Range;
use std::sync::Arc;

/// This stands for the kernel wherever a pid is asked for.
pub(crate) const KERNEL_PID: i32 = -1;

/// One record adds no more lifetimes than this, and names no more pids.
const LIFETIMES_PER_RECORD: usize = 4;
const PIDS_PER_RECORD: usize = 2;
/// The many small lists cannot be reserved one by one. So once in this many records, the history checks
/// that [`SPARE_BYTES`] could be had, which is enough for them until the next check.
const RECORDS_PER_MEMORY_CHECK: u32 = 1 << 16;
const SPARE_BYTES: usize = 48 << 20;

/// A tid within one lifetime of a process.
#[derive(PartialEq, Eq, Hash)]
struct NamedThread {
    owner: ProcessId,
    tid: u32,
}

/// The processes, thread names and address spaces of a recording. The methods that change it must be
/// called in time order.
pub(crate) struct History {
    pub(super) tolerance: Tolerance,
    /// A [`ProcessId`] is an index into this.
    pub(super) lifetimes: Vec<ProcessLifetime>,
    /// Each pid's lifetimes are in time order.
    by_pid: HashMap<i32, SmallVec<[ProcessId; 4]>>,
    thread_names: HashMap<NamedThread, Vec<Revision<Arc<str>>>>,
    pub(super) kernel: SpaceRevisions,
    pub(super) address_spaces: AddressSpaces,
    record_count: u32,
}

/// Limits and memory.
impl History {
    pub fn new(tolerance: Tolerance) -> Self {
        Self {
            tolerance,
            lifetimes: Vec::new(),
            by_pid: HashMap::default(),
            thread_names: HashMap::default(),
            kernel: SpaceRevisions::default(),
            address_spaces: AddressSpaces::default(),
            record_count: 0,
        }
    }

    pub fn usage(&self) -> Usage {
        Usage {
            processes: self.lifetimes.len(),
            threads: self.thread_names.len(),
            mappings: self.address_spaces.node_count(),
            ..Usage::default()
        }
    }

    /// Checks the limits, which `other_usage` shares, and reserves memory for one more record.
    ///
    /// Each limit can be met in little memory, but not all of them at once. So importers call this between
    /// records, and the tables grow here, where a lack of memory is an error and not an abort.
    pub fn make_room(&mut self, other_usage: Usage) -> Result<(), Error> {
        other_usage.plus(self.usage())?;
        self.record_count += 1;
        self.reserve_for_record().map_err(limits::out_of_memory)
    }

    /// Frees what was reserved for further records. In a small recording that is most of its memory.
    pub fn shrink_to_fit(&mut self) {
        self.address_spaces.shrink_to_fit();
    }

    fn reserve_for_record(&mut self) -> Result<(), TryReserveError> {
        self.lifetimes.try_reserve(LIFETIMES_PER_RECORD)?;
        self.by_pid.try_reserve(PIDS_PER_RECORD)?;
        self.thread_names.try_reserve(1)?;
        self.address_spaces.reserve_for_record()?;
        if self.record_count.is_multiple_of(RECORDS_PER_MEMORY_CHECK) {
            let mut spare = Vec::<u8>::new();
            spare.try_reserve(SPARE_BYTES)?;
            // The compiler would otherwise remove an allocation that is never used.
            std::hint::black_box(spare);
        }
        Ok(())
    }
}

/// Processes.
impl History {
    pub fn lifetime(&self, id: ProcessId) -> &ProcessLifetime {
        &self.lifetimes[id.index()]
    }

    pub fn lifetime_mut(&mut self, id: ProcessId) -> &mut ProcessLifetime {
        &mut self.lifetimes[id.index()]
    }

    /// Returns a pid's lifetimes in time order.
    pub(super) fn lifetimes_of(&self, pid: i32) -> &[ProcessId] {
        self.by_pid.get(&pid).map_or(&[], SmallVec::as_slice)
    }

    /// Returns the lifetime that `pid` is in, or was last in.
    pub fn latest(&self, pid: i32) -> Option<ProcessId> {
        self.lifetimes_of(pid).last().copied()
    }

    /// Returns the lifetime that `pid` is in, unless it has exited or is not known.
    fn running(&self, pid: i32) -> Option<ProcessId> {
        self.latest(pid).filter(|&id| self.lifetime(id).end.is_none())
    }

    /// Returns the last lifetime that `pid` had begun by `time`, or else its first.
    pub fn lifetime_at(&self, pid: i32, time: RawTime) -> Option<ProcessId> {
        let ids = self.lifetimes_of(pid);
        let begun = ids.partition_point(|&id| self.lifetime(id).start <= time);
        ids.get(begun.saturating_sub(1)).copied()
    }

    /// Returns the lifetime that `pid` is in, and begins one if there is none.
    pub fn current(&mut self, time: RawTime, pid: i32) -> ProcessId {
        match self.latest(pid) {
            Some(id) if self.lifetime(id).end.is_none() => id,
            // The fork that reused the pid was lost.
            Some(_) => self.begin(time, pid),
            None => self.begin(ALWAYS, pid),
        }
    }

    /// Returns the lifetime that `pid` is in or was last in. An unknown pid was running all along.
    pub fn latest_or_new(&mut self, pid: i32) -> ProcessId {
        self.latest(pid).unwrap_or_else(|| self.begin(ALWAYS, pid))
    }

    /// Begins a lifetime of which nothing is known yet, and ends the pid's previous one.
    pub fn begin(&mut self, start: RawTime, pid: i32) -> ProcessId {
        let id = self.add_unlisted(start, pid);
        let ids = self.by_pid.entry(pid).or_default();
        if let Some(previous) = ids.last() {
            let previous_end = *self.lifetimes[previous.index()].end.get_or_insert(start);
            let gap = start.saturating_sub(previous_end);
            let allowed_skew = self.tolerance.short.min(gap / 2);
            self.lifetimes[id.index()].owns_samples_from = start.saturating_sub(allowed_skew);
        }
        ids.push(id);
        id
    }

    /// Adds a lifetime without listing it under its pid.
    pub(super) fn add_unlisted(&mut self, start: RawTime, pid: i32) -> ProcessId {
        let id = ProcessId::at(self.lifetimes.len());
        self.lifetimes.push(ProcessLifetime::new(id, pid, start));
        id
    }

    /// Begins a lifetime with the name, program and mappings of `original`.
    fn begin_as_copy(&mut self, time: RawTime, pid: i32, original: ProcessId) -> ProcessId {
        let id = self.begin(time, pid);
        let (earlier, added) = self.lifetimes.split_at_mut(id.index());
        let original = &earlier[original.index()];
        let copy = &mut added[0];
        copy.name = original.name.clone();
        copy.exec_index = original.exec_index;
        copy.run = original.run;
        copy.unplaced_program = original.unplaced_program;
        copy.spaces.set(ALWAYS, original.spaces.current());
        id
    }

    pub fn fork(&mut self, time: RawTime, parent: i32, child: i32) {
        let original = self.latest_or_new(parent);
        // When there are several counters, each of them reports the fork.
        let is_repeat = self.running(child).is_some_and(|id| {
            let known = self.lifetime(id);
            known.parent == Some(parent)
                && time.saturating_sub(known.start) < self.tolerance.short
                && known.spaces.current() == self.lifetime(original).spaces.current()
        });
        if !is_repeat {
            let id = self.begin_as_copy(time, child, original);
            self.lifetime_mut(id).parent = Some(parent);
        }
    }

    /// Begins a lifetime with nothing mapped.
    pub fn exec(&mut self, time: RawTime, pid: i32, name: Option<Arc<str>>) -> ProcessId {
        let before = self.current(time, pid);
        let after = self.begin(time, pid);
        self.lifetime_mut(before).after_exec = Some(after);
        let lifetime = self.lifetime_mut(after);
        lifetime.name = name;
        lifetime.before_exec = Some(before);
        after
    }

    /// Names a process. One that had another name goes on in a new lifetime.
    pub fn rename(&mut self, time: RawTime, pid: i32, name: Arc<str>) {
        let mut id = self.current(time, pid);
        if self.lifetime(id).name.as_ref().is_some_and(|old| *old != name) {
            let owner = self.lifetime(id).thread_names_owner;
            id = self.begin_as_copy(time, pid, id);
            self.lifetime_mut(id).thread_names_owner = owner;
        }
        self.lifetime_mut(id).name = Some(name);
    }

    /// Ends a lifetime. Its mappings stay, since samples can follow the record of an exit.
    pub fn exit(&mut self, time: RawTime, pid: i32) {
        let id = self.latest_or_new(pid);
        self.lifetime_mut(id).end.get_or_insert(time);
    }
}

/// Thread names.
impl History {
    pub fn name_thread(&mut self, time: RawTime, pid: i32, tid: u32, name: Arc<str>) {
        let id = self.current(time, pid);
        let lifetime = &self.lifetimes[id.index()];
        let thread = NamedThread { owner: lifetime.thread_names_owner, tid };
        let names = self.thread_names.entry(thread).or_default();
        if names.last().is_none_or(|last| last.value != name) {
            // A recording opens with a list of the names that threads already had.
            let from = if names.is_empty() && lifetime.was_running() { ALWAYS } else { time };
            names.push(Revision { from, value: name });
        }
    }

    /// Returns the names that a thread was given, in time order.
    pub(super) fn names_of_thread(&self, process: ProcessId, tid: u32) -> &[Revision<Arc<str>>] {
        let thread = NamedThread { owner: self.lifetime(process).thread_names_owner, tid };
        self.thread_names.get(&thread).map_or(&[], Vec::as_slice)
    }

    /// Returns a thread's current name, which is its process's unless it was given another.
    pub fn thread_name(&self, pid: i32, tid: u32) -> Option<Arc<str>> {
        let process = self.latest(pid)?;
        match self.names_of_thread(process, tid).last() {
            Some(given) => Some(given.value.clone()),
            None => self.lifetime(process).name.clone(),
        }
    }
}

/// Mappings.
impl History {
    /// Returns what is currently mapped at an address.
    pub fn mapping_at(&self, pid: i32, address: u64) -> Option<&Mapping> {
        let spaces = if pid == KERNEL_PID { &self.kernel } else { &self.lifetime(self.running(pid)?).spaces };
        self.address_spaces.find(spaces.current(), address)
    }

    pub fn map(&mut self, time: RawTime, pid: i32, mut mapping: Mapping) {
        mapping.location = mapping.location.in_kernel(pid == KERNEL_PID);
        self.revise_space(time, pid, |address_spaces, space| address_spaces.map(space, mapping));
    }

    pub fn unmap(&mut self, time: RawTime, pid: i32, range: Range<u64>) {
        self.revise_space(time, pid, |address_spaces, space| address_spaces.unmap(space, range));
    }

    fn revise_space(
        &mut self,
        time: RawTime,
        pid: i32,
        revise: impl FnOnce(&mut AddressSpaces, Space) -> Space,
    ) {
        let spaces = if pid == KERNEL_PID {
            &mut self.kernel
        } else {
            let id = self.current(time, pid);
            &mut self.lifetimes[id.index()].spaces
        };
        let revised = revise(&mut self.address_spaces, spaces.current());
        spaces.set(time, revised);
    }
}
