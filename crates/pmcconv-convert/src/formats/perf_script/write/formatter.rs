//! The text of one sample. What depends only on a thread or on a frame is formatted once, and then copied.

use crate::formats::job::Job;
use crate::formats::perf_script::UNKNOWN;
use crate::units::file_address;
use pmcconv_model::{Cpu, Frame, FrameId, GroupBy, Profile, ThreadId, base_name, printable};
use std::fmt;
use std::io::Write;
use std::iter;
use std::ops::Range;
use std::sync::Arc;

const NANOSECONDS_PER_MICROSECOND: i64 = 1000;
const MICROSECONDS_PER_SECOND: i64 = 1_000_000;
const FRACTION_DIGITS: usize = 6;
const CPU_DIGITS: usize = 3;

/// What a heading says of a sample, besides its time.
pub(super) struct Heading {
    pub thread: ThreadId,
    pub cpu: Option<Cpu>,
    pub weight: u64,
}

/// A sample that waits for its turn.
pub(super) struct QueuedSample {
    pub heading: Heading,
    /// The stacks of a whole batch share one allocation.
    pub batch_frames: Arc<[FrameId]>,
    /// Where the stack lies in `batch_frames`, outermost first.
    pub stack: Range<usize>,
}

pub(super) struct SampleFormatter<'a> {
    profile: &'a Profile,
    /// The end of every heading, which has the event's name as one word.
    heading_end: String,
    /// The images' paths, without the blanks and brackets at which readers split a frame's line.
    paths: Vec<String>,
    /// How the headings of each thread start.
    heading_starts: TextList,
    /// The line of each frame that was met so far.
    frame_lines: TextList,
}

impl<'a> SampleFormatter<'a> {
    pub fn new(job: &Job<'a>) -> Self {
        let profile = job.profile;
        let event = job.event().map_or(String::new(), |event| event.name.replace(' ', "_"));
        let paths = profile.images.iter().map(|image| image.path_text().replace([' ', '(', ')'], "_"));
        Self {
            profile,
            heading_end: format!(" {event}:\n"),
            paths: paths.collect(),
            heading_starts: heading_starts(job),
            frame_lines: TextList::new(),
        }
    }

    /// Formats the lines of new frames. `frames` are all those met so far.
    pub fn add_frames(&mut self, frames: &[Frame]) {
        for frame in &frames[self.frame_lines.len()..] {
            let address = file_address(self.profile, frame);
            let path = frame.image.map_or("", |image| &self.paths[image.index()]);
            let path = if path.is_empty() || &*frame.label == UNKNOWN { UNKNOWN } else { path };
            // Given `[unknown]` and a path, readers make a stand-in such as `[libc.so.7]` themselves.
            let is_stand_in = frame.is_placeholder && is_stand_in_for(&frame.label, path);
            let name = if is_stand_in { UNKNOWN } else { &frame.label };
            self.frame_lines.push(format_args!("\t{address:16x} {name} ({path})\n"));
        }
    }

    pub fn format(&self, time: i64, sample: &QueuedSample, text: &mut Vec<u8>) {
        self.format_heading(time, &sample.heading, text);
        for frame in sample.batch_frames[sample.stack.clone()].iter().rev() {
            text.extend_from_slice(self.frame_lines.get(frame.index()));
        }
        text.push(b'\n');
    }

    fn format_heading(&self, time: i64, heading: &Heading, text: &mut Vec<u8>) {
        text.extend_from_slice(self.heading_starts.get(heading.thread.index()));
        if let Some(cpu) = heading.cpu {
            text.push(b'[');
            push_padded(text, cpu.0, CPU_DIGITS);
            text.extend_from_slice(b"] ");
        }
        let microseconds = (time - self.profile.span.start).max(0) / NANOSECONDS_PER_MICROSECOND;
        push_number(text, microseconds / MICROSECONDS_PER_SECOND);
        text.push(b'.');
        push_padded(text, microseconds % MICROSECONDS_PER_SECOND, FRACTION_DIGITS);
        text.extend_from_slice(b": ");
        // inferno adds up the periods, so the weight stands in the period's place.
        push_number(text, heading.weight);
        text.extend_from_slice(self.heading_end.as_bytes());
    }
}

/// Returns the name, the pid and the tid of each thread.
fn heading_starts(job: &Job<'_>) -> TextList {
    let names_threads = job.view.group_by.contains(&GroupBy::Thread);
    let mut starts = TextList::new();
    for thread in &job.profile.threads {
        let process = &job.profile.processes[thread.process.index()];
        let name = if names_threads { thread.label() } else { process.label().into() };
        let name = printable(&name);
        // Readers take a line that starts with `#` for a comment, and one that starts with a blank for a frame.
        let name = name.trim_start_matches([' ', '#']);
        let name = if name.is_empty() { UNKNOWN } else { name };
        let pid = process.pid;
        let tid = thread.tid.map_or(pid.into(), i64::from);
        starts.push(format_args!("{name} {pid}/{tid} "));
    }
    starts
}

/// Whether `label` is the name of the file at `path` in brackets. Some, such as `[vdso]`, have their own.
fn is_stand_in_for(label: &str, path: &str) -> bool {
    let brackets = ['[', ']'];
    label.starts_with('[') && label.trim_matches(brackets) == base_name(path).trim_matches(brackets)
}

fn push_number(text: &mut Vec<u8>, number: impl itoa::Integer) {
    text.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
}

/// Appends a number that is not negative, with as many zeros before it as make `width` digits.
fn push_padded(text: &mut Vec<u8>, number: impl itoa::Integer, width: usize) {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(number).as_bytes();
    text.extend(iter::repeat_n(b'0', width.saturating_sub(digits.len())));
    text.extend_from_slice(digits);
}

/// Many short texts in one allocation.
struct TextList {
    bytes: Vec<u8>,
    /// Where each text starts, and where the last one ends.
    bounds: Vec<usize>,
}

impl TextList {
    fn new() -> Self {
        Self { bytes: Vec::new(), bounds: vec![0] }
    }

    fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    fn push(&mut self, text: fmt::Arguments<'_>) {
        self.bytes.write_fmt(text).expect("writing to memory cannot fail");
        self.bounds.push(self.bytes.len());
    }

    fn get(&self, index: usize) -> &[u8] {
        &self.bytes[self.bounds[index]..self.bounds[index + 1]]
    }
}
