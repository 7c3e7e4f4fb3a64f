//! A profile, with the tables that its samples refer to.

use super::event::Event;
use super::ids::{Cpu, ThreadId};
use super::image::Image;
use super::process::{Process, Thread};
use super::source::{Source, Stored};
use super::timeline::{Counter, Gap, Mark};
use crate::diagnostic::Diagnostic;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// One recording, or several merged. Its times are nanoseconds from the start of the recording.
#[derive(Debug)]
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
    /// The times at which merged recordings follow one another, in rising order.
    pub seams: Vec<i64>,
    /// The frequency that all times assume, if the input gives none for its clock.
    pub assumed_clock_hz: Option<u64>,
    /// The CPUs' nominal frequency, if the input tells it.
    pub cpu_hz: Option<u64>,
    /// Which fields of the samples mean something.
    pub holds: Holds,
    /// The events, in the order in which they were set up.
    pub events: Vec<Event>,
    /// The processes, one for each lifetime. An exec or a reused pid starts another.
    pub processes: Vec<Process>,
    /// The threads, one for each name that a thread had in a process.
    pub threads: Vec<Thread>,
    /// The files that code ran from.
    pub images: Vec<Image>,
    /// Values over time.
    pub counters: Vec<Counter>,
    /// Things that happened.
    pub marks: Vec<Mark>,
    /// The CPUs on which a counter was set up, if the input says. Some may have no samples.
    pub counted_cpus: BTreeSet<Cpu>,
    /// The times for which a CPU's data is missing.
    pub gaps: Vec<Gap>,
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
            seams: Vec::new(),
            assumed_clock_hz: None,
            cpu_hz: None,
            holds: Holds::default(),
            events: Vec::new(),
            processes: Vec::new(),
            threads: Vec::new(),
            images: Vec::new(),
            counters: Vec::new(),
            marks: Vec::new(),
            counted_cpus: BTreeSet::new(),
            gaps: Vec::new(),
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
    /// Whether a sample has the time at which it was taken.
    pub times: bool,
    /// Whether a sample has its process and thread.
    pub processes: bool,
    /// Whether a sample has its CPU.
    pub cpus: bool,
    /// Whether some samples have a memory access.
    pub accesses: bool,
}
