//! The tables of a profile. Times are nanoseconds from the start of the recording.

use crate::{Cpu, Diagnostic, ProcessId, Source, Stored, Symbols, ThreadId};
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

/// One recording, or several merged.
#[non_exhaustive]
pub struct Profile {
    /// The name of the format that it was read from.
    pub format: &'static str,
    /// What the input says of itself, as keys and values for display.
    pub facts: Vec<(String, String)>,
    /// Time 0 in nanoseconds since 1970, if known.
    pub started: Option<i64>,
    /// The time that the recording covers.
    pub span: Range<i64>,
    /// The frequency that all times assume, if the input gives none for its clock.
    pub assumed_clock_hz: Option<u64>,
    /// Which fields of the samples mean something.
    pub holds: Holds,
    /// In the order in which they were set up.
    pub events: Vec<Event>,
    /// One for each lifetime: an exec or a reused pid starts another.
    pub processes: Vec<Process>,
    /// One for each name that a thread had in a process.
    pub threads: Vec<Thread>,
    /// The files that code ran from.
    pub images: Vec<Image>,
    /// Values over time.
    pub counters: Vec<Counter>,
    /// Things that happened.
    pub marks: Vec<Mark>,
    /// The NUMA node of each CPU, where known.
    pub nodes: BTreeMap<Cpu, u32>,
    /// The paths and sizes of files that came inside the input.
    pub attachments: Vec<(String, u64)>,
    /// What was noticed while reading.
    pub diagnostics: Vec<Diagnostic>,
    /// Why there are no samples, if that is known.
    pub why_empty: Option<String>,
    /// The samples.
    pub source: Box<dyn Source>,
}

impl Profile {
    /// A profile with nothing in it.
    pub fn new(format: &'static str) -> Self {
        Self {
            format,
            facts: Vec::new(),
            started: None,
            span: 0..0,
            assumed_clock_hz: None,
            holds: Holds::default(),
            events: Vec::new(),
            processes: Vec::new(),
            threads: Vec::new(),
            images: Vec::new(),
            counters: Vec::new(),
            marks: Vec::new(),
            nodes: BTreeMap::new(),
            attachments: Vec::new(),
            diagnostics: Vec::new(),
            why_empty: None,
            source: Box::new(Stored::default()),
        }
    }

    /// Adds a fact, unless its value is empty.
    pub fn add_fact(&mut self, key: &str, value: impl ToString) {
        let value = value.to_string();
        if !value.is_empty() {
            self.facts.push((key.into(), value));
        }
    }

    /// The process that a thread belongs to.
    pub fn process_of(&self, thread: ThreadId) -> &Process {
        &self.processes[self.threads[thread.index()].process.index()]
    }

    /// The length of [`Self::span`].
    pub fn duration(&self) -> i64 {
        self.span.end.saturating_sub(self.span.start)
    }
}

/// What an input records of each sample. Nothing is invented for the rest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Holds {
    /// When it was taken.
    pub times: bool,
    /// Its process and thread.
    pub processes: bool,
    /// Its CPU.
    pub cpus: bool,
    /// For some samples, a memory access.
    pub accesses: bool,
}

/// Where an event's name came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NameOrigin {
    /// The input holds it.
    Recorded,
    /// A table gave it for the input's id.
    LookedUp,
    /// A table gave it, but may not be the table that was used for recording.
    Doubtful,
    /// None is known, so the name only shows the id.
    Unknown,
    /// The user gave it.
    Given,
}

/// Something that was sampled or counted.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Event {
    /// Unique in its profile.
    pub name: String,
    /// How far the name can be trusted.
    pub origin: NameOrigin,
    /// The input's own number for it.
    pub id: Option<u64>,
    /// What its amounts are called: `samples`, `hits`, `bytes`.
    pub unit: String,
    /// How many events a sample stands for, on average, if known.
    pub period: Option<u64>,
    /// Whether its samples always weigh their period, as an allocation weighs its size.
    pub is_sized: bool,
    /// How many samples the input has.
    pub samples: u64,
}

impl Event {
    /// An event with a recorded name and no samples yet.
    pub fn new(name: impl Into<String>) -> Self {
        let (name, origin, unit) = (name.into(), NameOrigin::Recorded, "samples".into());
        Self { name, origin, id: None, unit, period: None, is_sized: false, samples: 0 }
    }
}

/// A process from its fork or exec to its next exec or its exit.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Process {
    /// Other lifetimes can have the same.
    pub pid: i32,
    /// `None` if the input never names it.
    pub name: Option<Arc<str>>,
    /// `None` if it was running when the recording began.
    pub start: Option<i64>,
    /// `None` if it outlived the recording.
    pub end: Option<i64>,
}

impl Process {
    /// A process that ran throughout.
    pub fn new(pid: i32, name: Option<Arc<str>>) -> Self {
        Self { pid, name, start: None, end: None }
    }

    /// Its name, or `[unknown]`.
    pub fn label(&self) -> &str {
        self.name.as_deref().unwrap_or("[unknown]")
    }
}

/// A thread while it had one name.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Thread {
    /// Whose it is.
    pub process: ProcessId,
    /// `None` if the input has no thread ids.
    pub tid: Option<u32>,
    /// `None` if the input never names it.
    pub name: Option<Arc<str>>,
    /// Whether it runs only when its CPU has nothing to do.
    pub is_idle: bool,
}

impl Thread {
    /// A thread that does work.
    pub fn new(process: ProcessId, tid: Option<u32>, name: Option<Arc<str>>) -> Self {
        Self { process, tid, name, is_idle: false }
    }

    /// Its name, or else its id in brackets.
    pub fn label(&self) -> String {
        match (&self.name, self.tid) {
            (Some(name), _) => name.to_string(),
            (None, Some(tid)) => format!("[tid {tid}]"),
            (None, None) => "[unknown]".into(),
        }
    }
}

/// Whether an image's file is at hand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Presence {
    /// It was found.
    Found,
    /// It was not found, so its extent is a guess.
    Missing,
    /// A program that was not found, and may hold any unmapped address of its process.
    Unplaced,
    /// No file would help: the input has the names, or there never was a file.
    NotNeeded,
}

/// A file that code ran from.
#[derive(Clone)]
#[non_exhaustive]
pub struct Image {
    /// Its path on the recorded machine. Empty if the input does not say.
    pub path: Vec<u8>,
    /// Whether the file is at hand.
    pub presence: Presence,
    /// Where it was found on this machine.
    pub found_at: Option<std::path::PathBuf>,
    /// Whether it is the kernel or one of its modules.
    pub is_kernel: bool,
    /// The file's own address for offset 0.
    pub base: u64,
    /// The size of the file's addresses in bytes.
    pub word_size: u8,
    /// Whether the file is big-endian.
    pub is_big_endian: bool,
    /// The file's build id, or nothing.
    pub build_id: Vec<u8>,
    /// What names its offsets.
    pub symbols: Option<Arc<dyn Symbols>>,
}

impl Image {
    /// An image without symbols.
    pub fn new(path: &[u8], presence: Presence) -> Self {
        Self {
            path: path.into(),
            presence,
            found_at: None,
            is_kernel: false,
            base: 0,
            word_size: 8,
            is_big_endian: false,
            build_id: Vec::new(),
            symbols: None,
        }
    }

    /// Whether its frames would have names if the file were at hand.
    pub fn is_missing(&self) -> bool {
        matches!(self.presence, Presence::Missing | Presence::Unplaced)
    }

    /// Its path as text.
    pub fn path_text(&self) -> String {
        crate::printable(&String::from_utf8_lossy(&self.path)).into_owned()
    }

    /// The last part of its path.
    pub fn name(&self) -> String {
        crate::base_name(&self.path_text()).into()
    }
}

/// A level that changes over time.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Counter {
    /// What it is about, such as a process or a device.
    pub category: String,
    /// What it measures.
    pub name: String,
    /// Its unit, or more words.
    pub description: String,
    /// Times and values, in time order.
    pub points: Vec<(i64, f64)>,
}

impl Counter {
    /// A counter with no values yet.
    pub fn new(category: impl Into<String>, name: impl Into<String>, description: impl Into<String>) -> Self {
        Self {
            category: category.into(),
            name: name.into(),
            description: description.into(),
            points: Vec::new(),
        }
    }
}

/// Something that happened, or a line that was logged.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mark {
    /// When it began.
    pub time: i64,
    /// How long it took.
    pub duration: i64,
    /// Whom it concerns.
    pub process: Option<ProcessId>,
    /// Its family.
    pub group: Arc<str>,
    /// Its kind.
    pub name: Arc<str>,
    /// The particulars.
    pub message: Arc<str>,
    /// For a logged line: 4 error, 8 critical, 16 warning, 32 message, 64 info, 128 debug.
    pub severity: Option<u16>,
}

impl Mark {
    /// An instant that concerns no process.
    pub fn new(time: i64, group: Arc<str>, name: Arc<str>, message: Arc<str>) -> Self {
        Self { time, duration: 0, process: None, group, name, message, severity: None }
    }
}
