//! Sorting samples and marks into the viewer's tracks, of which each thread has one.

use crate::formats::stack_set::StackId;
use foldhash::HashMap;
use pmcconv_model::{Mark, ProcessId, Profile, ThreadId, printable};
use std::sync::Arc;

/// The sampling interval is estimated from the first this many gaps between samples.
const MAX_GAPS: usize = 100_000;
/// This is the interval in nanoseconds if no thread has two samples.
const DEFAULT_INTERVAL: u64 = 1_000_000;
/// The made-up process of the system's track and its thread both have this id.
const SYSTEM_ID: u32 = 0;
const SYSTEM_NAME: &str = "system";

/// A sample on its way to its track.
#[derive(Clone, Copy)]
pub(super) struct ThreadSample {
    pub thread: ThreadId,
    pub stack: StackId,
    pub weight: u64,
}

pub(super) struct TrackSample {
    pub time: Elapsed,
    pub stack: StackId,
    pub weight: i32,
}

/// Nanoseconds since the start of the profile.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Elapsed(pub u64);

impl Elapsed {
    pub fn at(time: i64, profile: &Profile) -> Self {
        Self(time.saturating_sub(profile.span.start).max(0) as u64)
    }
}

pub(super) struct TrackProcess {
    pub pid: String,
    pub name: String,
    pub start: Elapsed,
    pub end: Option<Elapsed>,
}

pub(super) struct Track<'a> {
    pub process: Arc<TrackProcess>,
    pub tid: String,
    pub name: String,
    /// The system's track holds the counters, and the marks that belong to no sampled process.
    pub is_system: bool,
    /// These are in time order.
    pub samples: Vec<TrackSample>,
    pub marks: Vec<&'a Mark>,
    /// The thread whose name the track has.
    named_after: Option<ThreadId>,
}

impl Track<'_> {
    fn new(process: Arc<TrackProcess>, tid: String) -> Self {
        Self {
            process,
            tid,
            name: String::new(),
            is_system: false,
            samples: Vec::new(),
            marks: Vec::new(),
            named_after: None,
        }
    }

    fn sort_key(&self) -> impl Ord {
        (self.process.start, &self.process.pid, &self.name, &self.tid)
    }
}

pub(super) struct Tracks<'a> {
    /// The tracks of a process lie together, and the processes are in the order of their starts.
    pub list: Vec<Track<'a>>,
    /// The median of the nanoseconds from one sample of a thread to its next.
    pub interval: u64,
}

/// A thread that is renamed gets a new [`ThreadId`], but keeps this key and so its track.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct TrackKey {
    process: ProcessId,
    tid: Option<u32>,
}

/// The viewer tells processes and threads apart by their ids, so the second use of 7 is spelt `7.1`.
#[derive(Default)]
struct UniqueIds {
    uses: HashMap<u32, u32>,
}

impl UniqueIds {
    fn spell(&mut self, id: u32) -> String {
        let uses = self.uses.entry(id).or_default();
        let text = if *uses == 0 { id.to_string() } else { format!("{id}.{uses}") };
        *uses += 1;
        text
    }
}

pub(super) struct TracksBuilder<'a> {
    profile: &'a Profile,
    tracks: Vec<Track<'a>>,
    thread_tracks: HashMap<TrackKey, usize>,
    /// A marker must belong to a thread, so a process's first track shows its marks.
    first_tracks: HashMap<ProcessId, usize>,
    system_track: Option<usize>,
    pids: UniqueIds,
    tids: UniqueIds,
    /// Times from one sample of a thread to its next.
    gaps: Vec<u64>,
    has_clipped_weights: bool,
}

impl<'a> TracksBuilder<'a> {
    pub fn new(profile: &'a Profile) -> Self {
        Self {
            profile,
            tracks: Vec::new(),
            thread_tracks: HashMap::default(),
            first_tracks: HashMap::default(),
            system_track: None,
            pids: UniqueIds::default(),
            tids: UniqueIds::default(),
            gaps: Vec::new(),
            has_clipped_weights: false,
        }
    }

    /// Adds a sample. Samples must come in time order.
    pub fn add_sample(&mut self, time: i64, sample: ThreadSample) {
        let time = Elapsed::at(time, self.profile);
        let index = self.thread_track(sample.thread);
        let track = &mut self.tracks[index];
        if track.named_after != Some(sample.thread) {
            track.named_after = Some(sample.thread);
            track.name = track_name(self.profile, sample.thread);
        }
        if self.gaps.len() < MAX_GAPS
            && let Some(previous) = track.samples.last()
        {
            self.gaps.push(time.0.saturating_sub(previous.time.0));
        }
        let weight = i32::try_from(sample.weight);
        self.has_clipped_weights |= weight.is_err();
        track.samples.push(TrackSample { time, stack: sample.stack, weight: weight.unwrap_or(i32::MAX) });
    }

    /// Tells whether a sample weighed more than the format can hold.
    pub fn has_clipped_weights(&self) -> bool {
        self.has_clipped_weights
    }

    /// Adds the marks, and a track for the counters.
    pub fn finish(mut self) -> Tracks<'a> {
        for mark in &self.profile.marks {
            let of_process = mark.process.and_then(|process| self.first_tracks.get(&process).copied());
            let index = of_process.unwrap_or_else(|| self.system_track());
            self.tracks[index].marks.push(mark);
        }
        if !self.profile.counters.is_empty() {
            self.system_track();
        }
        self.tracks.sort_by(|left, right| left.sort_key().cmp(&right.sort_key()));
        self.gaps.sort_unstable();
        let median = self.gaps.get(self.gaps.len() / 2);
        Tracks { list: self.tracks, interval: median.map_or(DEFAULT_INTERVAL, |&gap| gap.max(1)) }
    }

    /// Returns the index of a thread's track, which it adds if there is none.
    fn thread_track(&mut self, id: ThreadId) -> usize {
        let thread = &self.profile.threads[id.index()];
        let key = TrackKey { process: thread.process, tid: thread.tid };
        if let Some(&index) = self.thread_tracks.get(&key) {
            return index;
        }
        let process = match self.first_tracks.get(&thread.process) {
            Some(&first) => Arc::clone(&self.tracks[first].process),
            None => Arc::new(self.new_process(id)),
        };
        let tid = thread.tid.unwrap_or(self.profile.process_of(id).pid as u32);
        let index = self.tracks.len();
        self.tracks.push(Track::new(process, self.tids.spell(tid)));
        self.thread_tracks.insert(key, index);
        self.first_tracks.entry(thread.process).or_insert(index);
        index
    }

    fn new_process(&mut self, thread: ThreadId) -> TrackProcess {
        let profile = self.profile;
        let process = profile.process_of(thread);
        TrackProcess {
            pid: self.pids.spell(process.pid as u32),
            name: printable(process.label()).into(),
            start: Elapsed::at(process.start.unwrap_or(profile.span.start), profile),
            end: process.end.map(|end| Elapsed::at(end, profile)),
        }
    }

    /// Returns the index of the system's track, which it adds if there is none.
    fn system_track(&mut self) -> usize {
        *self.system_track.get_or_insert_with(|| {
            let pid = self.pids.spell(SYSTEM_ID);
            let process = TrackProcess { pid, name: SYSTEM_NAME.into(), start: Elapsed(0), end: None };
            let track = Track::new(Arc::new(process), self.tids.spell(SYSTEM_ID));
            self.tracks.push(Track { name: SYSTEM_NAME.into(), is_system: true, ..track });
            self.tracks.len() - 1
        })
    }
}

fn track_name(profile: &Profile, id: ThreadId) -> String {
    let thread = &profile.threads[id.index()];
    match thread.tid {
        Some(_) => printable(&thread.label()).into(),
        None => printable(profile.process_of(id).label()).into(),
    }
}
