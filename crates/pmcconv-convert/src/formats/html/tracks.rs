//! Sorting samples into tracks and groups.
//!
//! A track is the samples that no filter of the page can tell apart, except by their times and stacks.
//! The page filters processes and threads by name, so those of one name share a track.

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use pmcconv_model::{Cpu, EventId, Profile, ThreadId, View};

/// All that decides a sample's track and group.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Origin {
    pub event: EventId,
    pub thread: ThreadId,
    pub cpu: Option<Cpu>,
    pub is_kernel: bool,
    pub is_idle: bool,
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

/// Indexes into [`Tracks::tracks`] and [`Tracks::groups`].
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub track: u32,
    pub group: u32,
}

/// The tracks and groups that have samples, in the order in which they were met.
#[derive(Default)]
pub(super) struct Tracks {
    pub tracks: IndexSet<Track, RandomState>,
    pub processes: IndexSet<String, RandomState>,
    pub threads: IndexSet<String, RandomState>,
    /// The labels of each group, outermost first.
    pub groups: IndexSet<Vec<String>, RandomState>,
    places: HashMap<Origin, Place>,
}

impl Tracks {
    #[inline]
    pub fn place(&mut self, origin: Origin, profile: &Profile, view: &View) -> Place {
        match self.places.get(&origin) {
            Some(&place) => place,
            None => self.add(origin, profile, view),
        }
    }

    fn add(&mut self, origin: Origin, profile: &Profile, view: &View) -> Place {
        let Origin { event, thread, cpu, is_kernel, is_idle } = origin;
        let labels = view.group_by.iter().map(|key| key.label(profile, thread, cpu)).collect();
        let track = Track {
            event,
            process: self.processes.insert_full(profile.process_of(thread).label().into()).0,
            thread: self.threads.insert_full(profile.threads[thread.index()].label()).0,
            cpu: if profile.holds.cpus { cpu } else { None },
            is_kernel,
            is_idle,
        };
        let place = Place {
            track: self.tracks.insert_full(track).0 as u32,
            group: self.groups.insert_full(labels).0 as u32,
        };
        self.places.insert(origin, place);
        place
    }
}
