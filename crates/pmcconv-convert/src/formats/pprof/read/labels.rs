//! Finding a sample's process, thread and CPU in its labels.

use super::tables::{Strings, Tables};
use crate::builder::new_sample::NewSample;
use crate::builder::profile_builder::ProfileBuilder;
use crate::formats::pprof::proto;
use crate::input::damage::Damage;
use foldhash::HashMap;
use pmcconv_model::{Cpu, Diagnostic, Error, Process, ProcessId, Thread, ThreadId};
use std::collections::BTreeSet;
use std::sync::Arc;

/// The model gives every process an id. No real process has this one.
const UNKNOWN_PID: i32 = -1;
/// A note names no more labels than this.
const KEYS_LISTED: usize = 8;

/// What a label says of its sample.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Meaning {
    ProcessName,
    Pid,
    ThreadName,
    Tid,
    Cpu,
}

impl Meaning {
    /// The format fixes no keys. These are the ones that pmcconv and well-known profilers write.
    fn of(key: &[u8]) -> Option<Self> {
        Some(match key {
            b"comm" | b"process" | b"process_name" | b"process.executable.name" => Self::ProcessName,
            b"pid" | b"process_id" | b"process.pid" => Self::Pid,
            b"thread_comm" | b"thread" | b"thread_name" | b"thread name" | b"thread.name" => Self::ThreadName,
            b"tid" | b"thread_id" | b"thread id" | b"thread.id" => Self::Tid,
            b"cpu" | b"cpu.logical_number" => Self::Cpu,
            _ => return None,
        })
    }
}

/// Where a sample was taken, as far as its labels say.
#[derive(Clone, Copy)]
pub(super) struct Origin {
    thread: Option<ThreadId>,
    cpu: Option<Cpu>,
}

impl Origin {
    pub fn apply_to(self, mut sample: NewSample) -> NewSample {
        if let Some(thread) = self.thread {
            sample = sample.thread(thread);
        }
        if let Some(cpu) = self.cpu {
            sample = sample.cpu(cpu);
        }
        sample
    }
}

/// What tells processes apart. The name is the index of a string.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct ProcessKey {
    pid: Option<i32>,
    name: Option<u64>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct ThreadKey {
    process: ProcessKey,
    tid: Option<u32>,
    name: Option<u64>,
}

pub(super) struct Labels<'a> {
    strings: &'a Strings,
    /// If any sample says what ran, all get a thread.
    has_threads: bool,
    processes: HashMap<ProcessKey, ProcessId>,
    threads: HashMap<ThreadKey, ThreadId>,
    unused_keys: BTreeSet<u64>,
}

impl<'a> Labels<'a> {
    pub fn new(tables: &'a Tables) -> Self {
        let strings = &tables.strings;
        let mut meanings = tables.label_keys.iter().filter_map(|&key| Meaning::of(strings.bytes(key)?));
        Self {
            strings,
            has_threads: meanings.any(|meaning| meaning != Meaning::Cpu),
            processes: HashMap::default(),
            threads: HashMap::default(),
            unused_keys: BTreeSet::new(),
        }
    }

    pub fn origin(
        &mut self,
        labels: &[proto::Label],
        builder: &mut ProfileBuilder,
        damage: &mut Damage,
    ) -> Result<Origin, Error> {
        let mut key = ThreadKey::default();
        let mut cpu = None;
        for label in labels {
            let name = (label.str != 0).then_some(label.str);
            let is_used = match (Meaning::of(self.strings.bytes_or_empty(label.key, damage)), name) {
                (Some(Meaning::ProcessName), Some(_)) => fill(&mut key.process.name, name),
                (Some(Meaning::ThreadName), Some(_)) => fill(&mut key.name, name),
                // A label without a value is how the format spells an empty name.
                (Some(Meaning::ProcessName | Meaning::ThreadName), None) if label.num == 0 => true,
                (Some(Meaning::Pid | Meaning::ProcessName), _) => {
                    fill(&mut key.process.pid, self.number(label))
                }
                (Some(Meaning::Tid | Meaning::ThreadName), _) => fill(&mut key.tid, self.number(label)),
                (Some(Meaning::Cpu), _) => fill(&mut cpu, self.number(label).map(Cpu)),
                (None, _) => false,
            };
            if !is_used {
                self.unused_keys.insert(label.key);
            }
        }
        let thread = if self.has_threads { Some(self.thread(key, builder, damage)?) } else { None };
        Ok(Origin { thread, cpu })
    }

    /// Returns a note that names the labels for which the model has no place.
    pub fn unused_note(&self) -> Option<Diagnostic> {
        let keys: BTreeSet<_> = self.unused_keys.iter().filter_map(|&key| self.strings.text(key)).collect();
        let mut listed: Vec<_> = keys.iter().take(KEYS_LISTED).map(|key| key.to_string()).collect();
        if keys.len() > KEYS_LISTED {
            listed.push(format!("{} more", keys.len() - KEYS_LISTED));
        }
        (!listed.is_empty()).then(|| {
            Diagnostic::note(format!(
                "samples that differ only in these labels are added together: {}; `pprof -proto -tagroot KEY` \
                 makes frames of a label",
                listed.join(", ")
            ))
        })
    }

    /// Returns a label's number, if it has one that fits. Go's programs can only give it as a string.
    fn number<T: TryFrom<i64>>(&self, label: &proto::Label) -> Option<T> {
        let number = if label.str == 0 { label.num } else { self.strings.text(label.str)?.parse().ok()? };
        T::try_from(number).ok()
    }

    fn thread(
        &mut self,
        key: ThreadKey,
        builder: &mut ProfileBuilder,
        damage: &mut Damage,
    ) -> Result<ThreadId, Error> {
        if let Some(&thread) = self.threads.get(&key) {
            return Ok(thread);
        }
        let process = match self.processes.get(&key.process) {
            Some(&process) => process,
            None => {
                let pid = key.process.pid.unwrap_or(UNKNOWN_PID);
                builder.add_process(Process::new(pid, self.name(key.process.name, damage)))?
            }
        };
        self.processes.insert(key.process, process);
        let thread = builder.add_thread(Thread::new(process, key.tid, self.name(key.name, damage)))?;
        self.threads.insert(key, thread);
        Ok(thread)
    }

    fn name(&self, index: Option<u64>, damage: &mut Damage) -> Option<Arc<str>> {
        let name = self.strings.bytes_or_empty(index?, damage);
        (!name.is_empty()).then(|| String::from_utf8_lossy(name).into())
    }
}

/// Puts a value in a slot that is empty. Returns whether there is a value, and the slot now holds it.
fn fill<T: Copy + PartialEq>(slot: &mut Option<T>, value: Option<T>) -> bool {
    value.is_some_and(|value| *slot.get_or_insert(value) == value)
}
