//! One process, for as long as its pid, its program and its name stay the same.

use super::revisions::SpaceRevisions;
use super::time::{ALWAYS, RawTime};
use pmcconv_model::{ImageId, ProcessId};
use std::sync::Arc;

/// One process from its fork, exec or renaming to the next, or to its exit.
pub(crate) struct ProcessLifetime {
    pub(super) pid: i32,
    pub name: Option<Arc<str>>,
    pub is_idle: bool,
    /// The importer's own number for the exec that loaded its program. A fork passes it on.
    pub exec_index: Option<u32>,
    /// The importer's own number for the run of a program that it is part of. A fork passes it on.
    pub run: Option<u32>,
    /// Its program, if that is missing and may lie at any address. A fork passes it on.
    pub unplaced_program: Option<ImageId>,
    pub(super) start: RawTime,
    pub(super) end: Option<RawTime>,
    /// Its pid's samples are its own from this time on. If the pid was in use before, this is a little
    /// earlier than `start`, since the CPUs' clocks can differ.
    pub(super) owns_samples_from: RawTime,
    /// The parent's pid, if a fork began this lifetime.
    pub(super) parent: Option<i32>,
    /// The lifetime under which the names of its threads are kept. A renaming leaves them where they were.
    pub(super) thread_names_owner: ProcessId,
    /// The lifetime that an exec ended to begin this one.
    pub before_exec: Option<ProcessId>,
    /// The lifetime that an exec began when it ended this one.
    pub(super) after_exec: Option<ProcessId>,
    pub(super) spaces: SpaceRevisions,
}

impl ProcessLifetime {
    /// Returns a lifetime of which nothing else is known yet. `id` is its own.
    pub(super) fn new(id: ProcessId, pid: i32, start: RawTime) -> Self {
        Self {
            pid,
            name: None,
            is_idle: false,
            exec_index: None,
            run: None,
            unplaced_program: None,
            start,
            end: None,
            owns_samples_from: start,
            parent: None,
            thread_names_owner: id,
            before_exec: None,
            after_exec: None,
            spaces: SpaceRevisions::default(),
        }
    }

    /// Whether it was running before anything was recorded of it.
    pub fn was_running(&self) -> bool {
        self.start == ALWAYS
    }

    /// Whether a fork began it, rather than an exec or a renaming.
    pub fn is_forked(&self) -> bool {
        self.parent.is_some()
    }
}
