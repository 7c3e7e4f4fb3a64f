//! Gathering lines into samples. A sample ends at an empty line or at the next heading.

use super::frame_line::{FrameLine, SourceNote};
use super::heading::{Heading, Ids};
use super::layout::{Layout, LineKind};
use crate::input::damage::Damage;
use crate::input::lines::Line;
use crate::limits;
use pmcconv_model::{Cpu, Error};
use std::collections::BTreeMap;
use std::time::Duration;

/// The keys of `--header` that are kept, each with the name that perf.data's reader gives the fact.
const FACT_KEYS: [(&str, &str); 5] = [
    ("hostname", "hostname"),
    ("os release", "os release"),
    ("perf version", "version"),
    ("arch", "architecture"),
    ("cpudesc", "cpu model"),
];

/// What ran when a sample was taken.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Task {
    pub command: Option<String>,
    pub ids: Option<Ids>,
}

pub(super) struct TextSample {
    pub task: Task,
    pub cpu: Option<Cpu>,
    pub time: Option<Duration>,
    pub period: Option<u64>,
    pub event: Option<String>,
    /// The innermost frame comes first.
    pub frames: Vec<TextFrame>,
    line_number: u64,
    has_call_chain: bool,
    /// The bytes of all the lines of its call chain.
    chain_len: usize,
}

#[derive(Default)]
pub(super) struct TextFrame {
    pub address: u64,
    pub function: Option<String>,
    pub file: Option<String>,
    pub is_inlined: bool,
    pub source: Option<Source>,
}

pub(super) struct Source {
    pub path: String,
    pub number: u32,
}

impl From<FrameLine<'_>> for TextFrame {
    fn from(line: FrameLine<'_>) -> Self {
        Self {
            address: line.address,
            function: line.function.map(String::from),
            file: line.file.map(String::from),
            is_inlined: line.is_inlined,
            source: None,
        }
    }
}

impl TextSample {
    fn new(heading: Heading<'_>, line_number: u64) -> Self {
        Self {
            task: Task { command: heading.command.map(String::from), ids: heading.ids },
            cpu: heading.cpu,
            time: heading.time,
            period: heading.period,
            event: heading.event.map(String::from),
            frames: heading.frame.map(TextFrame::from).into_iter().collect(),
            line_number,
            has_call_chain: false,
            chain_len: 0,
        }
    }

    fn add_to_chain(&mut self, frame: TextFrame) -> Result<(), Error> {
        if !self.has_call_chain {
            // Before a call chain, what looks like a frame in the heading is the address of the data.
            self.frames.clear();
            self.has_call_chain = true;
        }
        self.frames.push(frame);
        limits::STACK_DEPTH.check(self.frames.len())
    }
}

/// What the text holds besides samples.
#[derive(Default)]
pub(super) struct Findings {
    pub damage: Damage,
    pub facts: BTreeMap<&'static str, String>,
    pub lost_samples: u64,
    pub has_records: bool,
}

pub(super) struct SampleReader {
    layout: Layout,
    open: Option<TextSample>,
    previous_line_number: u64,
    /// Whether the frames that come now have no heading, and a warning has said so.
    is_skipping_frames: bool,
    /// Whether any frame so far had a file, so that a last line without one must have been cut off.
    has_file_column: bool,
    pub findings: Findings,
}

impl SampleReader {
    pub fn new(layout: Layout) -> Self {
        Self {
            layout,
            open: None,
            previous_line_number: 0,
            is_skipping_frames: false,
            has_file_column: false,
            findings: Findings::default(),
        }
    }

    /// Reads a line. Returns the sample before it, if that is now complete.
    pub fn add(&mut self, line: &Line<'_>) -> Result<Option<TextSample>, Error> {
        let text = String::from_utf8_lossy(line.text);
        let kind = self.layout.kind_of(&text);
        let follows_empty_line = line.number > self.previous_line_number + 1;
        self.previous_line_number = line.number;
        let ends_sample = follows_empty_line
            || matches!(kind, LineKind::Heading(_) | LineKind::Record(_))
            || self.follows_whole_heading(&kind);
        let complete = if ends_sample { self.close() } else { None };
        if !line.is_ended && self.is_cut_off(&kind) {
            self.open = None;
            let fault = format_args!("line {} is cut off, and its sample is left out", line.number);
            self.findings.damage.add(fault, 0);
            return Ok(complete);
        }
        if let Some(sample) = &mut self.open {
            sample.chain_len += text.len();
            limits::NAME_BYTES.check(sample.chain_len)?;
        }
        match kind {
            LineKind::Heading(heading) => {
                self.has_file_column |= heading.frame.is_some_and(|frame| frame.has_file_column);
                self.open = Some(TextSample::new(heading, line.number));
            }
            LineKind::Frame(frame) => self.add_frame(frame, line.number)?,
            LineKind::Source(source) => self.add_source(&source, line.number),
            LineKind::Comment(comment) => self.add_comment(comment),
            LineKind::Record(record) => self.add_record(record),
            LineKind::Extra => {}
            LineKind::Unreadable => self.add_unreadable(line)?,
        }
        Ok(complete)
    }

    /// Ends the sample that is being read, and returns it.
    pub fn close(&mut self) -> Option<TextSample> {
        self.is_skipping_frames = false;
        let sample = self.open.take()?;
        if self.layout == Layout::Bare && sample.frames.is_empty() {
            self.findings.damage.add_line(sample.line_number, "is not part of a sample");
            return None;
        }
        Some(sample)
    }

    /// Whether a line that cannot be read follows a sample that was all on one line.
    fn follows_whole_heading(&self, kind: &LineKind<'_>) -> bool {
        let is_whole = |sample: &TextSample| !sample.has_call_chain && !sample.frames.is_empty();
        matches!(kind, LineKind::Unreadable) && self.open.as_ref().is_some_and(is_whole)
    }

    /// Whether a last line that has no line ending also lacks something else.
    fn is_cut_off(&self, kind: &LineKind<'_>) -> bool {
        match kind {
            LineKind::Heading(heading) => {
                self.has_file_column && !heading.frame.is_some_and(|frame| frame.has_file_column)
            }
            LineKind::Frame(frame) => self.has_file_column && !frame.has_file_column,
            LineKind::Unreadable => true,
            _ => false,
        }
    }

    fn add_frame(&mut self, frame: FrameLine<'_>, line_number: u64) -> Result<(), Error> {
        self.has_file_column |= frame.has_file_column;
        if self.open.is_none() && self.layout == Layout::Bare {
            self.open = Some(TextSample::new(Heading::default(), line_number));
        }
        match &mut self.open {
            Some(sample) => sample.add_to_chain(frame.into())?,
            None => self.skip_frames(line_number, "begins a stack that has no heading"),
        }
        Ok(())
    }

    fn add_source(&mut self, note: &SourceNote<'_>, line_number: u64) {
        let Some(frame) = self.open.as_mut().and_then(|sample| sample.frames.last_mut()) else {
            return self.skip_frames(line_number, "is not part of a sample");
        };
        frame.is_inlined |= note.is_inlined;
        frame.source = note.number.map(|number| Source { path: note.path.into(), number });
    }

    fn skip_frames(&mut self, line_number: u64, fault: &str) {
        if !self.is_skipping_frames {
            self.findings.damage.add_line(line_number, fault);
        }
        self.is_skipping_frames = true;
    }

    fn add_unreadable(&mut self, line: &Line<'_>) -> Result<(), Error> {
        let is_indented = line.text.first().is_some_and(u8::is_ascii_whitespace);
        if is_indented && let Some(sample) = &mut self.open {
            // Leaving the frame out would show a call that was never made.
            let fault = format_args!("line {} is not a frame, and is shown as [unknown]", line.number);
            self.findings.damage.add(fault, 0);
            return sample.add_to_chain(TextFrame::default());
        }
        self.findings.damage.add_line(line.number, "is neither a sample's heading nor a frame");
        Ok(())
    }

    fn add_comment(&mut self, comment: &str) {
        let Some((key, value)) = comment.split_once(':') else { return };
        if let Some((_, fact)) = FACT_KEYS.iter().find(|(known, _)| *known == key.trim()) {
            self.findings.facts.entry(fact).or_insert_with(|| value.trim().into());
        }
    }

    fn add_record(&mut self, record: &str) {
        self.findings.has_records = true;
        if let Some(count) = record.strip_prefix("LOST lost ").and_then(|count| count.parse().ok()) {
            self.findings.lost_samples = self.findings.lost_samples.saturating_add(count);
        }
    }
}
