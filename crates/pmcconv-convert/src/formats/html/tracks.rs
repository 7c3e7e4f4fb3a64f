//! Sorting samples into tracks and groups.
//!
//! A track is the samples that no filter of the page can tell apart, except by their times and stacks.
//! The page filters processes and threads by name, so those of one name share a track.

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use pmcconv_model::{Cpu, EventId, NamedSample, Profile, ThreadId, View};
use std::sync::{Mutex, PoisonError};

/// All that decides a sample's track and group.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Origin {
    pub event: EventId,
    pub thread: ThreadId,
    pub cpu: Option<Cpu>,
    pub is_kernel: bool,
    pub is_idle: bool,
}

impl Origin {
    #[inline]
    pub fn of(named: &NamedSample<'_>) -> Self {
        let &NamedSample { sample, is_kernel, is_idle, .. } = named;
        Self { event: sample.event, thread: sample.thread, cpu: sample.cpu, is_kernel, is_idle }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Track {
    pub event: EventId,
    /// An index into [`Tracks::processes`].
    pub process: usize,
    /// An index into [`Tracks::threads`].
    pub thread: usize,
    pub cpu: Option<Cpu>,
    pub is_kernel: bool,
    pub is_idle: bool,
}

/// The tracks that have samples, in the order in which they were met.
#[derive(Default)]
pub(super) struct Tracks {
    pub tracks: IndexSet<Track, RandomState>,
    pub processes: IndexSet<String, RandomState>,
    pub threads: IndexSet<String, RandomState>,
    numbers: HashMap<Origin, u32>,
}

impl Tracks {
    /// Returns an index into [`Self::tracks`].
    pub fn number(&mut self, origin: Origin, profile: &Profile) -> u32 {
        *self.numbers.entry(origin).or_insert_with(|| {
            let Origin { event, thread, cpu, is_kernel, is_idle } = origin;
            let track = Track {
                event,
                process: self.processes.insert_full(profile.process_of(thread).label().into()).0,
                thread: self.threads.insert_full(profile.threads[thread.index()].label()).0,
                cpu: if profile.holds.cpus { cpu } else { None },
                is_kernel,
                is_idle,
            };
            self.tracks.insert_full(track).0 as u32
        })
    }
}

/// The groups that have samples. All workers add to them, so their numbers must not reach the page.
#[derive(Default)]
pub(super) struct Groups(Mutex<IndexSet<Vec<String>, RandomState>>);

impl Groups {
    pub fn number(&self, origin: Origin, profile: &Profile, view: &View) -> u32 {
        let labels = view.group_by.iter().map(|key| key.label(profile, origin.thread, origin.cpu)).collect();
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert_full(labels).0 as u32
    }

    /// Returns the labels of each group, outermost first.
    pub fn into_labels(self) -> Vec<Vec<String>> {
        Vec::from_iter(self.0.into_inner().unwrap_or_else(PoisonError::into_inner))
    }
}
