//! Joining lines into the entries of aggregations.
//!
//! dtrace prints an entry's keys in order, and then its value. A stack begins by ending the current
//! line, and has a line for each frame. So `@[execname, pid, stack(), ustack()]` gives:
//!
//! ```text
//!   nginx                     812
//!               kernel`sys_read+0x1f
//!
//!               libc.so.7`_read+0xa
//!                17
//! ```
//!
//! Only the lines around it show that 812 is a key and 17 a value, so a line that ends in a number waits
//! for the next one.

use super::frame::Frame;
use super::syntax::{LineKind, indent_of, is_number, reports_loss, split_keys};
use super::unit::looks_like_heading;
use crate::input::damage::Damage;
use crate::input::lines::{Line, for_each_line, parse_count};
use crate::input::store::Store;
use crate::limits;
use pmcconv_model::Error;
use std::mem::take;

/// dtrace prints a key of 32 bits, such as a pid, in this many columns. A value has more.
const PID_WIDTH: usize = 9;

/// One tuple of keys, with its value.
#[derive(Default)]
pub(super) struct Entry {
    /// The number of its first line, or 0 while it has none.
    pub line: u64,
    /// The last line of other text since the entry before.
    pub heading: Option<String>,
    /// The keys that are not stacks.
    pub keys: Vec<String>,
    /// How many of those share the line of the value.
    pub trailing_keys: usize,
    /// The stacks that are not empty, each with its innermost frame first.
    pub stacks: Vec<Vec<String>>,
    pub value: u64,
}

/// What the text holds besides its entries.
#[derive(Default)]
pub(super) struct Leftovers {
    pub damage: Damage,
    pub histograms: u64,
    /// The first of dtrace's messages about drops and errors.
    pub first_loss: Option<String>,
    pub losses: u64,
}

/// Calls `visit` with each whole entry.
pub(super) fn for_each_entry(
    store: &Store,
    visit: impl FnMut(Entry) -> Result<(), Error>,
) -> Result<Leftovers, Error> {
    let mut reader = EntryReader {
        visit,
        entry: Entry::default(),
        entry_lines: 0,
        last_frame_line: 0,
        waiting: None,
        last_value: None,
        leftovers: Leftovers::default(),
    };
    for_each_line(store.reader(0), |line| reader.read_line(&line))?;
    reader.finish()
}

/// A line whose meaning depends on the next one.
struct WaitingLine {
    text: String,
    number: u64,
    is_ended: bool,
}

impl WaitingLine {
    fn is_pid(&self) -> bool {
        is_number(self.text.trim_ascii()) && self.text.len() == PID_WIDTH
    }

    fn is_bare_value(&self) -> bool {
        is_number(self.text.trim_ascii()) && !self.is_pid()
    }
}

/// The line after a [`WaitingLine`].
#[derive(Clone, Copy)]
struct NextLine<'a> {
    kind: LineKind<'a>,
    /// Whether no blank line lies between the two.
    is_adjacent: bool,
}

/// The line that ended an entry.
#[derive(Clone, Copy)]
struct ValueLine {
    number: u64,
    width: usize,
    value: u64,
    /// Whether the entry was this line alone, as those of an aggregation without stacks are.
    is_whole_entry: bool,
}

struct EntryReader<V> {
    visit: V,
    entry: Entry,
    entry_lines: usize,
    last_frame_line: u64,
    waiting: Option<WaitingLine>,
    last_value: Option<ValueLine>,
    leftovers: Leftovers,
}

impl<V: FnMut(Entry) -> Result<(), Error>> EntryReader<V> {
    fn read_line(&mut self, line: &Line<'_>) -> Result<(), Error> {
        if line.is_comment() {
            return Ok(());
        }
        let text = String::from_utf8_lossy(line.text);
        let kind = LineKind::of(&text);
        if let Some(waiting) = self.waiting.take() {
            self.settle(&waiting, NextLine { kind, is_adjacent: line.number == waiting.number + 1 })?;
        }
        let wait =
            |text: &str| WaitingLine { text: text.into(), number: line.number, is_ended: line.is_ended };
        match kind {
            LineKind::Frame(frame) => self.add_frame(frame, line.number)?,
            LineKind::FrameAndValue { frame, value } => {
                self.add_frame(frame, line.number)?;
                self.end_entry(value, &wait(&text))?;
            }
            LineKind::Numbered { .. } | LineKind::Text(_) => self.waiting = Some(wait(&text)),
            LineKind::Banner | LineKind::Probe("") => self.abandon_entry("has no value"),
            LineKind::Probe(printed) => {
                self.abandon_entry("has no value");
                self.entry.heading = Some(printed.into());
            }
            LineKind::Message(message) if reports_loss(message) => {
                self.leftovers.losses += 1;
                self.leftovers.first_loss.get_or_insert_with(|| message.into());
            }
            LineKind::Histogram => {
                self.leftovers.histograms += 1;
                self.take_entry();
            }
            LineKind::Message(_) | LineKind::Remark => {}
        }
        Ok(())
    }

    /// Reads a line as keys, a value or a heading, now that the next line is known.
    fn settle(&mut self, line: &WaitingLine, next: NextLine<'_>) -> Result<(), Error> {
        match LineKind::of(&line.text) {
            LineKind::Numbered { keys, number } if !self.ends_in_key(line, next) => {
                let keys = split_keys(&line.text[..indent_of(&line.text) + keys.len()]);
                self.entry.trailing_keys = keys.len();
                self.entry.keys.extend(keys.into_iter().map(String::from));
                self.end_entry(number, line)
            }
            LineKind::Text(text) if self.is_heading(line, next) => {
                // A rule under a heading does not replace it.
                if text.contains(char::is_alphanumeric) {
                    self.entry.heading = Some(text.into());
                }
                Ok(())
            }
            _ => {
                self.entry.keys.extend(split_keys(&line.text).into_iter().map(String::from));
                limits::STACK_DEPTH.check(self.entry.keys.len())?;
                self.count_line(line.number)
            }
        }
    }

    fn is_heading(&self, line: &WaitingLine, next: NextLine<'_>) -> bool {
        if self.entry_lines > 0 {
            return false;
        }
        let leads_entry = match next.kind {
            LineKind::Frame(_) | LineKind::Numbered { keys: "", .. } => true,
            LineKind::Numbered { .. } | LineKind::Histogram => indent_of(&line.text) > 0,
            _ => false,
        };
        let is_set_apart =
            indent_of(&line.text) == 0 && (!next.is_adjacent || looks_like_heading(&line.text));
        !leads_entry || is_set_apart
    }

    /// Whether the number that ends `line` is a key, and not the entry's value.
    fn ends_in_key(&self, line: &WaitingLine, next: NextLine<'_>) -> bool {
        match self.entry.stacks.last() {
            Some(stack) => self.lies_between_stacks(stack, line, next),
            None => self.entry_lines == 0 && self.begins_entry(line, next),
        }
    }

    /// Whether `line` holds keys between `stack`, which is then the kernel's, and a user's stack.
    fn lies_between_stacks(&self, stack: &[String], line: &WaitingLine, next: NextLine<'_>) -> bool {
        let is_kernel = |frame: &str| Frame::parse(frame).is_plainly_kernel();
        if !next.is_adjacent || line.is_bare_value() || !stack.iter().any(|frame| is_kernel(frame)) {
            return false;
        }
        match next.kind {
            LineKind::Frame(frame) => !is_kernel(frame),
            // The user's stack is empty, unless entries begin with keys and this line begins the next.
            LineKind::Numbered { keys, .. } => {
                self.entry.keys.is_empty() && (keys.is_empty() || line.is_pid())
            }
            _ => false,
        }
    }

    /// Whether `line` holds an entry's first keys, and is not a whole entry that has no frames.
    fn begins_entry(&self, line: &WaitingLine, next: NextLine<'_>) -> bool {
        match next.kind {
            LineKind::Histogram => true,
            LineKind::Frame(_) | LineKind::Numbered { keys: "", .. } if next.is_adjacent => true,
            // A blank line follows the keys if the first of two stacks is empty.
            LineKind::Frame(_) | LineKind::Numbered { keys: "", .. } => match self.last_value {
                Some(last) if last.number + 1 == line.number => !last.is_whole_entry,
                Some(_) if self.entry.heading.is_none() => false,
                _ => !line.is_bare_value(),
            },
            LineKind::Numbered { .. } => line.is_pid(),
            _ => false,
        }
    }

    fn add_frame(&mut self, frame: &str, line_number: u64) -> Result<(), Error> {
        limits::NAME_LEN.check(frame.len())?;
        match self.entry.stacks.last_mut() {
            Some(stack) if line_number == self.last_frame_line + 1 => stack.push(frame.into()),
            _ => self.entry.stacks.push(vec![frame.into()]),
        }
        self.last_frame_line = line_number;
        self.count_line(line_number)
    }

    fn count_line(&mut self, number: u64) -> Result<(), Error> {
        if self.entry_lines == 0 {
            self.entry.line = number;
        }
        self.entry_lines += 1;
        limits::STACK_DEPTH.check(self.entry_lines)
    }

    fn end_entry(&mut self, value: &str, line: &WaitingLine) -> Result<(), Error> {
        let is_whole_entry = self.entry_lines == 0;
        if is_whole_entry {
            self.entry.line = line.number;
        }
        let Some(value) = parse_count(value.as_bytes()) else {
            self.abandon_entry("has a negative value");
            return Ok(());
        };
        // Values are sorted and aligned, so one that has lost digits is both smaller and shorter.
        let width = line.text.len();
        if !line.is_ended && self.last_value.is_some_and(|last| value < last.value && width < last.width) {
            self.abandon_entry("is cut off");
            return Ok(());
        }
        self.last_value = Some(ValueLine { number: line.number, width, value, is_whole_entry });
        let entry = Entry { value, ..self.take_entry() };
        (self.visit)(entry)
    }

    /// Leaves out the entry that is being read, if there is one. Its heading passes to the next.
    fn abandon_entry(&mut self, fault: &str) {
        let entry = self.take_entry();
        if entry.line > 0 {
            let place = format!("the stack at line {} {fault}, and is left out", entry.line);
            self.leftovers.damage.add(place, 0);
        }
        self.entry.heading = entry.heading;
    }

    fn take_entry(&mut self) -> Entry {
        self.entry_lines = 0;
        take(&mut self.entry)
    }

    fn finish(mut self) -> Result<Leftovers, Error> {
        if let Some(waiting) = self.waiting.take() {
            let is_lone_text = matches!(LineKind::of(&waiting.text), LineKind::Text(_));
            if is_lone_text && indent_of(&waiting.text) > 0 {
                self.count_line(waiting.number)?;
            } else {
                self.settle(&waiting, NextLine { kind: LineKind::Remark, is_adjacent: false })?;
            }
        }
        self.abandon_entry("is cut off");
        Ok(self.leftovers)
    }
}
