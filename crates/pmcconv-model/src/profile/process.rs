//! The processes and threads that were sampled.

use super::ids::ProcessId;
use crate::text::UNKNOWN_NAME;
use std::sync::Arc;

/// A process from its fork or exec to its next exec or its exit.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Process {
    /// Its process id, which other lifetimes can share.
    pub pid: i32,
    /// Its name, or `None` if the input never names it.
    pub name: Option<Arc<str>>,
    /// When it began, or `None` if it was running when the recording began.
    pub start: Option<i64>,
    /// When it ended, or `None` if it outlived the recording.
    pub end: Option<i64>,
}

impl Process {
    /// A process that ran throughout.
    pub fn new(pid: i32, name: Option<Arc<str>>) -> Self {
        Self { pid, name, start: None, end: None }
    }

    /// Its name, or `[unknown]`.
    pub fn label(&self) -> &str {
        self.name.as_deref().unwrap_or(UNKNOWN_NAME)
    }
}

/// A thread while it had one name.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Thread {
    /// The process that it belongs to.
    pub process: ProcessId,
    /// Its thread id, or `None` if the input has no thread ids.
    pub tid: Option<u32>,
    /// Its name, or `None` if the input never names it.
    pub name: Option<Arc<str>>,
    /// Whether it runs only when its CPU has nothing to do.
    pub is_idle: bool,
}

impl Thread {
    /// A thread that is not an idle thread.
    pub fn new(process: ProcessId, tid: Option<u32>, name: Option<Arc<str>>) -> Self {
        Self { process, tid, name, is_idle: false }
    }

    /// Its name, or else its id in brackets.
    pub fn label(&self) -> String {
        match (&self.name, self.tid) {
            (Some(name), _) => name.to_string(),
            (None, Some(tid)) => format!("[tid {tid}]"),
            (None, None) => UNKNOWN_NAME.into(),
        }
    }
}
