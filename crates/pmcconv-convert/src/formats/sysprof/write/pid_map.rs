//! The pids and tids that stand for a profile's processes and threads in a capture.
//!
//! In the format a pid has one name, and a thread has none. So of several lifetimes with one pid, all
//! but one get an unused pid. A thread that is not named after its process gets an outermost frame
//! that shows its name.

use crate::formats::sysprof::{addresses, side_file};
use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use pmcconv_model::{ProcessId, Profile};
use std::sync::Arc;

/// A frame that concerns no process has this pid.
pub(super) const NO_PID: i32 = -1;
/// A frame that concerns no CPU has this number.
pub(super) const NO_CPU: i16 = -1;

/// The bundle repeats each name for each process. With more than this, user code goes in the jitmap.
const MOST_BUNDLED_PROCESSES: usize = 4096;
/// This is above the pids of FreeBSD and Linux.
const FIRST_INVENTED_PID: i32 = 5_000_000;

/// How a thread of the profile appears in the capture.
#[derive(Clone, Copy)]
pub(super) struct MappedThread {
    pub process: ProcessId,
    pub pid: i32,
    pub tid: i32,
    /// The address of the outermost frame that shows its name, if it needs one.
    pub name_address: Option<u64>,
}

#[derive(Default)]
pub(super) struct PidMap {
    /// The capture's pid for each process. One with neither threads nor marks is left out.
    pub pids: Vec<Option<i32>>,
    /// These are in the order of the profile's threads.
    pub threads: Vec<MappedThread>,
    /// These are in the order of their addresses.
    pub thread_names: IndexSet<Arc<str>, RandomState>,
    /// Whether user code is named once for all processes, in the jitmap.
    pub uses_jitmap: bool,
}

impl PidMap {
    pub fn new(profile: &Profile) -> Self {
        let pids = assign_pids(profile);
        let mut threads = Vec::with_capacity(profile.threads.len());
        let mut thread_names = IndexSet::default();
        for thread in &profile.threads {
            let process = thread.process;
            let pid = pids[process.index()].unwrap_or_default();
            let name_address = match &thread.name {
                Some(name) if thread.name != profile.processes[process.index()].name => {
                    let (number, _) = thread_names.insert_full(name.clone());
                    Some(addresses::of_thread_name(number))
                }
                _ => None,
            };
            let tid = thread.tid.map_or(pid, |tid| tid as i32);
            threads.push(MappedThread { process, pid, tid, name_address });
        }
        let uses_jitmap = pids.iter().flatten().count() > MOST_BUNDLED_PROCESSES;
        Self { pids, threads, thread_names, uses_jitmap }
    }

    pub fn side_file_processes(&self, profile: &Profile) -> Vec<side_file::Process> {
        let processes = profile.processes.iter().zip(&self.pids).filter_map(|(process, &capture_pid)| {
            Some(side_file::Process {
                capture_pid: capture_pid?,
                pid: process.pid,
                name: process.name.as_deref().map(String::from),
                start: process.start,
                end: process.end,
            })
        });
        processes.collect()
    }

    pub fn side_file_threads(&self, profile: &Profile) -> Vec<side_file::Thread> {
        let threads = profile.threads.iter().zip(&self.threads).map(|(thread, mapped)| side_file::Thread {
            capture_pid: mapped.pid,
            tid: thread.tid,
            name: thread.name.as_deref().map(String::from),
            is_idle: thread.is_idle,
            address: mapped.name_address,
        });
        threads.collect()
    }
}

/// How much a lifetime deserves to keep its real pid. The fields are compared in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Claim {
    has_threads: bool,
    duration: i64,
}

/// Returns the claim of each process, or `None` for one that the capture does not need.
fn claims(profile: &Profile) -> Vec<Option<Claim>> {
    let duration_of = |id: ProcessId| {
        let process = &profile.processes[id.index()];
        let start = process.start.unwrap_or(profile.span.start);
        process.end.unwrap_or(profile.span.end).saturating_sub(start)
    };
    let mut claims = vec![None; profile.processes.len()];
    for id in profile.marks.iter().filter_map(|mark| mark.process) {
        claims[id.index()] = Some(Claim { has_threads: false, duration: duration_of(id) });
    }
    for id in profile.threads.iter().map(|thread| thread.process) {
        claims[id.index()] = Some(Claim { has_threads: true, duration: duration_of(id) });
    }
    claims
}

fn assign_pids(profile: &Profile) -> Vec<Option<i32>> {
    let claims = claims(profile);
    // For each real pid, this has the index of the first process with the strongest claim.
    let mut keepers = HashMap::<i32, usize>::default();
    for (index, process) in profile.processes.iter().enumerate() {
        if claims[index].is_some() {
            let keeper = keepers.entry(process.pid).or_insert(index);
            if claims[index] > claims[*keeper] {
                *keeper = index;
            }
        }
    }
    let mut unused_pids = (FIRST_INVENTED_PID..).filter(|pid| !keepers.contains_key(pid));
    let pids = profile.processes.iter().enumerate().map(|(index, process)| match claims[index] {
        Some(_) if process.pid >= 0 && keepers[&process.pid] == index => Some(process.pid),
        Some(_) => unused_pids.next(),
        None => None,
    });
    pids.collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use pmcconv_model::{Process, Thread};

    #[test]
    fn the_longest_lifetime_with_threads_keeps_a_reused_pid() {
        let mut profile = Profile::new("test");
        for duration in [10, 20, 30] {
            let mut process = Process::new(701, Some("sh".into()));
            process.end = Some(duration);
            profile.processes.push(process);
        }
        profile.threads.push(Thread::new(ProcessId(0), None, Some("sh".into())));
        profile.threads.push(Thread::new(ProcessId(1), Some(9), Some("worker".into())));

        let map = PidMap::new(&profile);
        assert_eq!(map.pids, [Some(FIRST_INVENTED_PID), Some(701), None]);
        assert_eq!(map.threads[0].tid, FIRST_INVENTED_PID);
        assert_eq!(map.threads[0].name_address, None);
        assert_eq!(map.threads[1].name_address, Some(addresses::THREAD_BASE));
    }
}
