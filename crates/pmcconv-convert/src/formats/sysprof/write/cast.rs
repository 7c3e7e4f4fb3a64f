//! The pids and thread frames that stand for a profile's processes and threads in a capture.
//!
//! A pid has one name in the format, and threads have none. So each further life of a pid gets an
//! unused one, and a thread that is not named after its process gets an outermost frame.

use crate::formats::sysprof::side_file::{self, STEP, THREAD_BASE};
use foldhash::{HashMap, HashSet};
use pmcconv_model::{ProcessId, Profile};
use std::sync::Arc;

/// The bundle repeats each name for each process. With more than this, user code goes in the jitmap.
const MOST_BUNDLED_PROCESSES: usize = 4096;
/// Above the pids of FreeBSD and Linux.
const FIRST_INVENTED_PID: i32 = 5_000_000;

#[derive(Clone, Copy)]
pub(super) struct Role {
    pub process: ProcessId,
    pub pid: i32,
    pub tid: i32,
    pub name_address: Option<u64>,
}

pub(super) struct PidMap {
    /// By process. Those with neither threads nor marks are left out.
    pub pids: Vec<Option<i32>>,
    /// By thread.
    pub roles: Vec<Role>,
    /// In the order of their addresses.
    pub thread_names: Vec<Arc<str>>,
    /// Whether user code is named once for all processes.
    pub uses_jitmap: bool,
}

impl PidMap {
    pub fn new(profile: &Profile) -> Self {
        let mut ranks = vec![None; profile.processes.len()];
        let marked = profile.marks.iter().filter_map(|mark| Some((mark.process?, false)));
        for (id, has_threads) in marked.chain(profile.threads.iter().map(|thread| (thread.process, true))) {
            let process = &profile.processes[id.index()];
            let lifetime = process
                .end
                .unwrap_or(profile.span.end)
                .saturating_sub(process.start.unwrap_or(profile.span.start));
            ranks[id.index()] = Some((has_threads, lifetime));
        }
        // The longest life with samples keeps the real pid.
        let mut owners = HashMap::<i32, usize>::default();
        for (index, process) in
            profile.processes.iter().enumerate().filter(|&(index, _)| ranks[index].is_some())
        {
            let owner = owners.entry(process.pid).or_insert(index);
            *owner = if ranks[index] > ranks[*owner] { index } else { *owner };
        }
        let real: HashSet<_> = owners.keys().copied().collect();
        let mut invented = (FIRST_INVENTED_PID..).filter(|pid| !real.contains(pid));
        let pids = profile.processes.iter().enumerate().map(|(index, process)| match ranks[index] {
            Some(_) if process.pid >= 0 && owners[&process.pid] == index => Some(process.pid),
            Some(_) => invented.next(),
            None => None,
        });
        let pids: Vec<_> = pids.collect();

        let (mut thread_names, mut numbers) = (Vec::new(), HashMap::default());
        let roles = profile.threads.iter().map(|thread| {
            let pid = pids[thread.process.index()].unwrap_or_default();
            let own_name = thread
                .name
                .as_ref()
                .filter(|_| thread.name != profile.processes[thread.process.index()].name);
            let number = own_name.map(|name| {
                *numbers.entry(name).or_insert_with(|| {
                    thread_names.push(name.clone());
                    thread_names.len() as u64 - 1
                })
            });
            Role {
                process: thread.process,
                pid,
                tid: thread.tid.map_or(pid, |tid| tid as i32),
                name_address: number.map(|n| THREAD_BASE + n * STEP),
            }
        });
        let uses_jitmap = pids.iter().flatten().count() > MOST_BUNDLED_PROCESSES;
        Self { roles: roles.collect(), pids, thread_names, uses_jitmap }
    }

    pub fn pid_of(&self, process: Option<ProcessId>) -> i32 {
        process.and_then(|process| self.pids[process.index()]).unwrap_or(-1)
    }

    pub fn describe(&self, profile: &Profile, side: &mut side_file::SideFile) {
        let text = |name: &Option<Arc<str>>| name.as_deref().map(String::from);
        let processes = profile.processes.iter().zip(&self.pids).filter_map(|(process, &capture_pid)| {
            let (pid, start, end) = (process.pid, process.start, process.end);
            Some(side_file::Process { capture_pid: capture_pid?, pid, name: text(&process.name), start, end })
        });
        side.processes = processes.collect();
        let threads = profile.threads.iter().zip(&self.roles).map(|(thread, role)| side_file::Thread {
            capture_pid: role.pid,
            tid: thread.tid,
            name: text(&thread.name),
            is_idle: thread.is_idle,
            address: role.name_address,
        });
        side.threads = threads.collect();
    }
}
