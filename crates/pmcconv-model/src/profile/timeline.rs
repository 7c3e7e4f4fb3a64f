//! What a profile records over time besides samples: counters, marks and gaps.

use super::ids::{Cpu, ProcessId};
use std::ops::Range;
use std::sync::Arc;

/// A time for which a CPU's data is missing. The CPU may have been busy, so it must not be shown as idle.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Gap {
    /// The CPU.
    pub cpu: Cpu,
    /// The time that has no data.
    pub time: Range<i64>,
}

impl Gap {
    /// A gap in the data of `cpu`.
    pub fn new(cpu: Cpu, time: Range<i64>) -> Self {
        Self { cpu, time }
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
    /// Its unit, or a longer description.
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
    /// The process that it concerns.
    pub process: Option<ProcessId>,
    /// The heading under which a viewer lists it.
    pub group: Arc<str>,
    /// What happened, in a word or two.
    pub name: Arc<str>,
    /// The details of what happened.
    pub message: Arc<str>,
    /// The severity of a logged line: 4 error, 8 critical, 16 warning, 32 message, 64 info, 128 debug.
    pub severity: Option<u16>,
}

impl Mark {
    /// An instant that concerns no process.
    pub fn new(time: i64, group: Arc<str>, name: Arc<str>, message: Arc<str>) -> Self {
        Self { time, duration: 0, process: None, group, name, message, severity: None }
    }
}
