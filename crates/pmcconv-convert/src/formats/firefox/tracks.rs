//! Filling the viewer's tracks: one for each process, thread and counter.

use super::marker::TextMarker;
use crate::units::seconds;
use foldhash::HashMap;
use fxprof_processed_profile::{
    self as fx, CategoryColor, CategoryHandle, CpuDelta, MarkerTiming, ProcessHandle, SamplingInterval,
    StringHandle, ThreadHandle, Timestamp,
};
use pmcconv_model::{Counter, Frame, FrameId, Mark, ProcessId, Profile, ThreadId, printable};

pub(super) const NANOSECONDS_PER_MILLISECOND: f64 = 1e6;

/// The viewer draws a counter of this category as the sum of its amounts, and any other as their rate.
const SUMMED_CATEGORY: &str = "Memory";

/// The sampling interval is estimated from the first this many gaps between samples.
const MAX_GAPS: usize = 100_000;

/// What the format keeps of a sample, besides its time.
pub(super) struct ThreadSample {
    pub thread: ThreadId,
    pub weight: u64,
    pub stack: Box<[FrameId]>,
}

#[derive(Clone, Copy)]
struct ProcessTrack {
    handle: ProcessHandle,
    /// A marker must belong to a thread, so this one shows the process's marks.
    first_thread: ThreadHandle,
}

/// A thread that is renamed gets a new [`ThreadId`], but keeps this key and so its track.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct ThreadTrackKey {
    process: ProcessId,
    tid: Option<u32>,
}

#[derive(Clone, Copy)]
struct ThreadTrack {
    handle: ThreadHandle,
    /// The thread whose name the track has.
    named_after: ThreadId,
    last_sample_time: i64,
}

/// A Firefox profile that is being filled.
pub(super) struct Tracks<'a> {
    profile: &'a Profile,
    output: fx::Profile,
    user_category: CategoryHandle,
    kernel_category: CategoryHandle,
    processes: HashMap<ProcessId, ProcessTrack>,
    /// This track holds what belongs to no sampled process.
    system: Option<ProcessTrack>,
    threads: HashMap<ThreadTrackKey, ThreadTrack>,
    /// The labels of the frames met so far, by [`FrameId`].
    frame_labels: Vec<StringHandle>,
    /// Times from one sample of a thread to its next.
    gaps: Vec<i64>,
    has_clipped_weights: bool,
}

impl<'a> Tracks<'a> {
    pub fn new(profile: &'a Profile, title: &str) -> Self {
        let start = profile.started.map_or(0.0, |started| started as f64 + profile.span.start as f64);
        let start = fx::ReferenceTimestamp::from_millis_since_unix_epoch(start / NANOSECONDS_PER_MILLISECOND);
        let mut output = fx::Profile::new(title, start, SamplingInterval::from_millis(1));
        output.set_symbolicated(true);
        Self {
            profile,
            user_category: output.add_category("User", CategoryColor::Yellow),
            kernel_category: output.add_category("Kernel", CategoryColor::Orange),
            output,
            processes: HashMap::default(),
            system: None,
            threads: HashMap::default(),
            frame_labels: Vec::new(),
            gaps: Vec::new(),
            has_clipped_weights: false,
        }
    }

    /// Adds a sample. Samples must come in time order, and `frames` are all those met so far.
    pub fn add_sample(&mut self, time: i64, sample: &ThreadSample, frames: &[Frame]) {
        let thread = self.advance_thread(sample.thread, time);
        for frame in &frames[self.frame_labels.len()..] {
            self.frame_labels.push(self.output.intern_string(&frame.label));
        }
        let stack = sample.stack.iter().map(|frame| {
            let is_kernel = frames[frame.index()].is_kernel;
            let category = if is_kernel { self.kernel_category } else { self.user_category };
            fx::FrameInfo {
                frame: fx::Frame::Label(self.frame_labels[frame.index()]),
                category_pair: category.into(),
                flags: fx::FrameFlags::empty(),
            }
        });
        let stack = self.output.intern_stack_frames(thread, stack);
        let weight = i32::try_from(sample.weight);
        self.has_clipped_weights |= weight.is_err();
        self.output.add_sample(
            thread,
            self.timestamp(time),
            stack,
            CpuDelta::ZERO,
            weight.unwrap_or(i32::MAX),
        );
    }

    /// Tells whether a sample weighed more than the format can hold.
    pub fn has_clipped_weights(&self) -> bool {
        self.has_clipped_weights
    }

    /// Adds the marks and counters, and gives the median gap between samples as the sampling interval.
    pub fn finish(mut self) -> fx::Profile {
        for mark in &self.profile.marks {
            self.add_mark(mark);
        }
        for counter in &self.profile.counters {
            self.add_counter(counter);
        }
        self.gaps.sort_unstable();
        if let Some(&median) = self.gaps.get(self.gaps.len() / 2) {
            self.output.set_interval(SamplingInterval::from_nanos(median.max(1) as u64));
        }
        self.output
    }

    fn timestamp(&self, time: i64) -> Timestamp {
        let since_start = time.saturating_sub(self.profile.span.start).max(0);
        Timestamp::from_nanos_since_reference(since_start as u64)
    }

    /// Brings a thread's track up to a sample at `time`, and returns it.
    fn advance_thread(&mut self, id: ThreadId, time: i64) -> ThreadHandle {
        let thread = &self.profile.threads[id.index()];
        let key = ThreadTrackKey { process: thread.process, tid: thread.tid };
        let known = self.threads.get(&key).copied();
        let handle = match known {
            Some(track) => track.handle,
            None => self.add_thread(id),
        };
        if known.is_none_or(|track| track.named_after != id) {
            let name = match thread.tid {
                Some(_) => thread.label(),
                None => self.profile.process_of(id).label().into(),
            };
            self.output.set_thread_name(handle, &printable(&name));
        }
        if let Some(track) = known
            && self.gaps.len() < MAX_GAPS
        {
            self.gaps.push(time - track.last_sample_time);
        }
        self.threads.insert(key, ThreadTrack { handle, named_after: id, last_sample_time: time });
        handle
    }

    /// Adds a track for a thread, and for its process if that has none.
    fn add_thread(&mut self, id: ThreadId) -> ThreadHandle {
        let thread = &self.profile.threads[id.index()];
        let process = self.profile.process_of(id);
        let pid = process.pid as u32;
        let start = self.timestamp(process.start.unwrap_or(self.profile.span.start));
        let process_handle = match self.processes.get(&thread.process) {
            Some(track) => track.handle,
            None => self.output.add_process(&printable(process.label()), pid, start),
        };
        if let Some(end) = process.end {
            self.output.set_process_end_time(process_handle, self.timestamp(end));
        }
        let is_main = false;
        let handle = self.output.add_thread(process_handle, thread.tid.unwrap_or(pid), start, is_main);
        let track = ProcessTrack { handle: process_handle, first_thread: handle };
        self.processes.entry(thread.process).or_insert(track);
        handle
    }

    fn system_track(&mut self) -> ProcessTrack {
        /// The made-up process and its thread both have this id.
        const SYSTEM_ID: u32 = 0;
        let start = self.timestamp(self.profile.span.start);
        *self.system.get_or_insert_with(|| {
            let handle = self.output.add_process("system", SYSTEM_ID, start);
            let is_main = true;
            ProcessTrack { handle, first_thread: self.output.add_thread(handle, SYSTEM_ID, start, is_main) }
        })
    }

    fn add_mark(&mut self, mark: &Mark) {
        let track = match mark.process.and_then(|process| self.processes.get(&process)) {
            Some(&track) => track,
            None => self.system_track(),
        };
        let start = self.timestamp(mark.time);
        let timing = match mark.duration {
            0 => MarkerTiming::Instant(start),
            duration => MarkerTiming::Interval(start, self.timestamp(mark.time.saturating_add(duration))),
        };
        let name = self.output.intern_string(&printable(&mark.name));
        let text = self.output.intern_string(&printable(&mark.message));
        self.output.add_marker(track.first_thread, timing, TextMarker { name, text });
    }

    fn add_counter(&mut self, counter: &Counter) {
        let process = self.system_track().handle;
        let handle = self.output.add_counter(
            process,
            &printable(&counter.name),
            &printable(&counter.category),
            &printable(&counter.description),
        );
        let mut previous_time = self.profile.span.start;
        let mut previous_value = 0.0;
        for &(time, value) in &counter.points {
            // The format holds amounts and not levels. These are the amounts that the viewer draws as `value`.
            let amount = if counter.category == SUMMED_CATEGORY {
                value - previous_value
            } else {
                value * seconds(time.saturating_sub(previous_time))
            };
            let operations = 0;
            self.output.add_counter_sample(handle, self.timestamp(time), amount, operations);
            previous_time = time;
            previous_value = value;
        }
    }
}
