//! Working out what a recorded capture's process and fork frames stand for.
//!
//! A process frame may report an exec, a renaming, or in Sysprof 3 the renaming of a thread. A fork
//! frame may report a new process or a new thread. The frames themselves do not say which.

use crate::formats::sysprof::scan::CaptureScan;
use crate::history::linux::ProcessChange;
use foldhash::{HashMap, HashSet};

/// An exec is followed at once by the maps of the program, its linker and the vDSO. So the vDSO comes
/// after fewer maps than this.
const MAPS_OF_AN_EXEC: usize = 6;

/// Turns the renamings that are execs into execs, and drops the changes that concern only a thread.
pub(super) fn tell_execs_and_threads_apart(scan: &mut CaptureScan) {
    let processes = pids_of_processes(scan);
    let execs = indexes_of_execs(scan);
    let mut introduced = HashSet::default();
    let mut has_threads = HashSet::default();
    let mut next_index = 0;
    scan.changes.retain_mut(|timed| {
        let index = next_index;
        next_index += 1;
        match timed.change {
            ProcessChange::Fork { parent, child } if !processes.contains(&child) => {
                has_threads.insert(parent);
                false
            }
            ProcessChange::Fork { child, .. } => {
                introduced.insert(child);
                has_threads.remove(&child);
                true
            }
            // The first frame about a process only gives its name.
            ProcessChange::Rename { pid, .. } if !introduced.contains(&pid) => {
                introduced.insert(pid);
                true
            }
            ProcessChange::Rename { pid, name } if execs.contains(&index) => {
                has_threads.remove(&pid);
                timed.change = ProcessChange::Exec { pid, name };
                true
            }
            // Once a process has threads, a new name most likely belongs to one of those.
            ProcessChange::Rename { pid, .. } => !has_threads.contains(&pid),
            _ => true,
        }
    });
}

/// An id is a process's, and not just a thread's, if it has samples, a name or a child.
fn pids_of_processes(scan: &CaptureScan) -> HashSet<i32> {
    let sampled = scan.thread_spans.keys().map(|thread| thread.pid());
    let reported = scan.changes.iter().filter_map(|timed| match timed.change {
        ProcessChange::Rename { pid, .. } => Some(pid),
        ProcessChange::Fork { parent, .. } => Some(parent),
        _ => None,
    });
    sampled.chain(reported).collect()
}

/// Finds the renamings after which the process soon maps the vDSO.
fn indexes_of_execs(scan: &CaptureScan) -> HashSet<usize> {
    let mut execs = HashSet::default();
    // The walk goes backwards, so this counts the maps between here and each pid's next vDSO.
    let mut maps_until_vdso = HashMap::default();
    for (index, timed) in scan.changes.iter().enumerate().rev() {
        match timed.change {
            ProcessChange::Mmap(mmap) if scan.strings.bytes(mmap.path) == b"[vdso]" => {
                maps_until_vdso.insert(mmap.pid, 0);
            }
            ProcessChange::Mmap(mmap) => {
                maps_until_vdso.entry(mmap.pid).and_modify(|maps| *maps += 1);
            }
            ProcessChange::Rename { pid, .. } => {
                let maps = maps_until_vdso.remove(&pid);
                if maps.is_some_and(|maps| maps < MAPS_OF_AN_EXEC) {
                    execs.insert(index);
                }
            }
            _ => {}
        }
    }
    execs
}
