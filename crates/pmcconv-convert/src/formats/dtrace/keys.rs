//! Reading the keys beside a stack as its process and thread.

use super::syntax::is_number;
use crate::builder::profile_builder::ProfileBuilder;
use foldhash::HashMap;
use pmcconv_model::{Diagnostic, Error, Process, ProcessId, Thread, ThreadId};

/// No process has this id, so it stands in where the keys hold none.
const NO_PID: i32 = -1;

/// The keys of one entry, by what they are taken for.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Owner {
    process: ProcessKeys,
    tid: Option<u32>,
    /// These are all the other keys, which together name the thread.
    rest: Vec<String>,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct ProcessKeys {
    name: Option<String>,
    pid: Option<i32>,
}

impl Owner {
    fn of(keys: &[String]) -> Self {
        let mut owner = Self::default();
        for key in keys {
            if owner.process.name.is_none() && !is_number(key) {
                owner.process.name = Some(key.clone());
            } else if let (None, Ok(pid)) = (owner.process.pid, key.parse()) {
                owner.process.pid = Some(pid);
            } else if let (None, Ok(tid)) = (owner.tid, key.parse()) {
                owner.tid = Some(tid);
            } else {
                owner.rest.push(key.clone());
            }
        }
        owner
    }

    fn thread_name(&self) -> Option<String> {
        (!self.rest.is_empty()).then(|| self.rest.join(" "))
    }

    /// Says how the keys were read, unless there is only the usual `execname`.
    fn note(&self, line: u64) -> Option<Diagnostic> {
        let guesses = [
            self.process.pid.map(|pid| format!("{pid} as the pid")),
            self.tid.map(|tid| format!("{tid} as the tid")),
            self.thread_name().map(|name| format!("`{name}` as the thread")),
        ];
        let guesses = guesses.into_iter().flatten().collect::<Vec<_>>().join(", ");
        let message = format!("DTrace does not name its keys, so they are read as at line {line}: {guesses}");
        (!guesses.is_empty()).then(|| Diagnostic::note(message))
    }
}

/// Gives each distinct list of keys a thread.
#[derive(Default)]
pub(super) struct KeyThreads {
    processes: HashMap<ProcessKeys, ProcessId>,
    threads: HashMap<Owner, ThreadId>,
    pub note: Option<Diagnostic>,
}

impl KeyThreads {
    /// Finds or adds the thread of the entry at `line`.
    pub fn thread(
        &mut self,
        builder: &mut ProfileBuilder,
        keys: &[String],
        line: u64,
    ) -> Result<ThreadId, Error> {
        let owner = Owner::of(keys);
        if let Some(&thread) = self.threads.get(&owner) {
            return Ok(thread);
        }
        if self.note.is_none() {
            self.note = owner.note(line);
        }
        let process = self.process(builder, &owner.process)?;
        let thread =
            builder.add_thread(Thread::new(process, owner.tid, owner.thread_name().map(Into::into)))?;
        self.threads.insert(owner, thread);
        Ok(thread)
    }

    fn process(&mut self, builder: &mut ProfileBuilder, keys: &ProcessKeys) -> Result<ProcessId, Error> {
        if let Some(&process) = self.processes.get(keys) {
            return Ok(process);
        }
        let name = keys.name.clone().or_else(|| keys.pid.map(|pid| format!("[pid {pid}]")));
        let process = builder.add_process(Process::new(keys.pid.unwrap_or(NO_PID), name.map(Into::into)))?;
        self.processes.insert(keys.clone(), process);
        Ok(process)
    }
}
