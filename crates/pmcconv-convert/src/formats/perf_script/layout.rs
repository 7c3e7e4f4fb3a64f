//! Which fields a file's headings have, and so what each of its lines is.

use super::frame_line::{FrameLine, SourceNote, is_trailing_field};
use super::heading::Heading;
use std::time::Duration;

const RECORD_PREFIX: &str = "PERF_RECORD_";

/// The field by which a file's headings are known.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Layout {
    Time,
    Event,
    /// Headings have neither, or there are none.
    Bare,
}

pub(super) enum LineKind<'a> {
    Heading(Heading<'a>),
    Frame(FrameLine<'a>),
    Source(SourceNote<'a>),
    /// A line of `--header`, after its `#`.
    Comment(&'a str),
    /// A record other than a sample, after `PERF_RECORD_`.
    Record(&'a str),
    /// Something that perf prints on request and that a profile has no place for, such as registers.
    Extra,
    Unreadable,
}

impl Layout {
    pub fn kind_of(self, line: &str) -> LineKind<'_> {
        if let Some(kind) = kind_in_any_layout(line) {
            return kind;
        }
        if let Some(heading) = self.heading(line) {
            return LineKind::Heading(heading);
        }
        if let Some(source) = SourceNote::parse(line) {
            return LineKind::Source(source);
        }
        // Mail and editors turn the tab before a frame into blanks, or drop it.
        match FrameLine::parse(line) {
            Some(frame) if line.starts_with(' ') || frame.has_file_column => LineKind::Frame(frame),
            _ => LineKind::Unreadable,
        }
    }

    fn heading(self, line: &str) -> Option<Heading<'_>> {
        match self {
            Self::Time => Heading::around_time(line),
            Self::Event => Heading::around_event(line),
            Self::Bare => {
                // Only a heading that holds its frame is indented.
                let heading = Heading::bare(line);
                (heading.frame.is_some() || !line.starts_with([' ', '\t'])).then_some(heading)
            }
        }
    }
}

fn kind_in_any_layout(line: &str) -> Option<LineKind<'_>> {
    if line.starts_with('\t')
        && let Some(frame) = FrameLine::parse(line)
    {
        return Some(LineKind::Frame(frame));
    }
    if let Some(comment) = line.strip_prefix('#') {
        return Some(LineKind::Comment(comment));
    }
    if let Some((before, record)) = line.split_once(RECORD_PREFIX)
        && (before.is_empty() || before.ends_with(' '))
    {
        return Some(LineKind::Record(record));
    }
    let is_source_code = line.starts_with('|');
    let is_list_of_namespaces = line.starts_with("\t\t[");
    (is_source_code || is_list_of_namespaces || is_trailing_field(line)).then_some(LineKind::Extra)
}

/// What must be known of the whole text before its first sample can be stored.
#[derive(Default)]
pub(super) struct Survey {
    with_time: u64,
    with_event: u64,
    with_neither: u64,
    earliest: Option<Duration>,
}

impl Survey {
    pub fn add(&mut self, line: &[u8]) {
        if line.starts_with(b"\t") {
            return;
        }
        let line = String::from_utf8_lossy(line);
        if kind_in_any_layout(&line).is_some() {
            return;
        }
        if let Some(time) = Heading::around_time(&line).and_then(|heading| heading.time) {
            self.with_time += 1;
            self.earliest = Some(self.earliest.map_or(time, |earliest| earliest.min(time)));
        } else if Heading::around_event(&line).is_some() {
            self.with_event += 1;
        } else if FrameLine::parse(&line).is_none() && SourceNote::parse(&line).is_none() {
            self.with_neither += 1;
        }
    }

    /// Other text seldom looks like a time, but a command or a message can look like an event.
    pub fn layout(&self) -> Layout {
        if self.with_time > 0 {
            Layout::Time
        } else if self.with_event > self.with_neither {
            Layout::Event
        } else {
            Layout::Bare
        }
    }

    /// Returns the time at which the recording starts. perf counts from when the machine was booted, so
    /// times that begin within a second of 0 already count from the start.
    pub fn origin(&self) -> Duration {
        self.earliest.filter(|earliest| earliest.as_secs() > 0).unwrap_or_default()
    }
}
