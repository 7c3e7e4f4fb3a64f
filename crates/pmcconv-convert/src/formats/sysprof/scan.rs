//! The first pass over a capture. It keeps everything but the stacks, which it only counts.

use super::error::to_model_error;
use super::stack::CapturedStack;
use crate::history::linux::{Mmap, ProcessChange, TimedChange};
use crate::history::{RawTime, ThreadKey, ThreadSpans, TimeSpan};
use crate::input::blocks::Blocks;
use crate::input::damage::Damage;
use crate::input::store::Store;
use crate::input::stray_times::{Evidence, StrayTimes, TimeWatch};
use crate::input::strings::{StringId, StringInterner};
use crate::limits;
use foldhash::HashMap;
use pmcconv_model::{Counter, Error, Mark};
use std::collections::BTreeMap;
use std::sync::Arc;
use sysprof_capture::{
    Body, CounterDefinition, CounterKind, Fault, Files, Frame, FrameType, Header, RawFrame, Reader,
};

const MOST_FACTS: usize = 1000;
/// Sums of times stay far from overflow, whatever a file says.
const LONGEST_MARK: i64 = i64::MAX / 4;
/// Linux cuts a process's own name to this many bytes.
const LONGEST_PROCESS_NAME: usize = 15;

/// What the first pass finds.
pub(super) struct CaptureScan {
    pub header: Header,
    pub files: Files,
    pub damage: Damage,
    pub blocks: Blocks,
    pub thread_spans: ThreadSpans,
    pub samples: u64,
    pub allocations: u64,
    pub allocated_bytes: u64,
    /// These are in time order. Every process frame is taken for a renaming, and every fork for a
    /// new process.
    pub changes: Vec<TimedChange>,
    pub strings: StringInterner,
    /// The jitmap's names, by address.
    pub jitmap: BTreeMap<u64, StringId>,
    /// The counters, by id.
    pub counters: BTreeMap<u32, Counter>,
    pub marks: Vec<CapturedMark>,
    /// The keys and values of the metadata frames.
    pub facts: Vec<(String, String)>,
    /// The sum of the losses that Sysprof logged.
    pub lost_samples: u64,
    /// The times that were corrected. Every other field has the corrected ones.
    pub stray_times: StrayTimes,
    /// The time of the first sample in the file.
    pub first_sample_time: Option<RawTime>,
    /// The time of the last chunk of an embedded file.
    pub last_chunk_time: Option<RawTime>,
    time_watch: TimeWatch,
    counter_kinds: HashMap<u32, CounterKind>,
    /// A value can come before its counter's definition, so all wait here until the end.
    counter_values: Vec<PendingValue>,
}

/// A mark or a log line whose process has not been looked up yet.
pub(super) struct CapturedMark {
    pub pid: i32,
    pub mark: Mark,
}

struct PendingValue {
    counter_id: u32,
    time: RawTime,
    bits: u64,
}

impl CaptureScan {
    pub fn of(store: &Store) -> Result<Self, Error> {
        let mut scan = Self::walk(store, StrayTimes::default())?;
        let Header { start, end, .. } = scan.header;
        let declared = (start < end).then_some(TimeSpan { earliest: start, latest: end });
        let strays = std::mem::take(&mut scan.time_watch).finish(&Evidence { declared, witnesses: &[] });
        if strays.is_empty() {
            return Ok(scan);
        }
        // A stray shows only at the end, when it has already gone into every table.
        drop(scan);
        Self::walk(store, strays)
    }

    fn walk(store: &Store, stray_times: StrayTimes) -> Result<Self, Error> {
        let mut reader = Reader::new(store.reader(0)).map_err(to_model_error)?;
        let mut scan = Self::new(reader.header().clone(), stray_times);
        while let Some(frame) = reader.next_frame() {
            match frame {
                Ok(frame) => scan.add(&frame)?,
                Err(error) => scan.add_damage(error)?,
            }
        }
        scan.give_counters_their_values();
        scan.changes.sort_by_key(|timed| timed.time);
        Ok(scan)
    }

    /// Returns an embedded file, unpacked.
    pub fn extract(&self, store: &Store, path: &[u8]) -> Result<Option<Vec<u8>>, Error> {
        // A file that is not compressed costs no more memory than the capture's own size.
        let limit =
            if self.has_uncompressed(path) { limits::EMBEDDED_LEN } else { limits::EMBEDDED_UNPACKED_LEN };
        let read_at = |offset, buffer: &mut [u8]| store.read_exact_at(offset, buffer);
        self.files.extract(path, limit, read_at).map_err(to_model_error)
    }

    /// Tells whether a file is embedded under this very path, and not as `PATH.gz`.
    pub fn has_uncompressed(&self, path: &[u8]) -> bool {
        self.files.find(path).is_some_and(|file| file.path == path)
    }

    fn new(header: Header, stray_times: StrayTimes) -> Self {
        Self {
            header,
            files: Files::default(),
            damage: Damage::default(),
            blocks: Blocks::default(),
            thread_spans: ThreadSpans::default(),
            samples: 0,
            allocations: 0,
            allocated_bytes: 0,
            changes: Vec::new(),
            strings: StringInterner::default(),
            jitmap: BTreeMap::new(),
            counters: BTreeMap::new(),
            marks: Vec::new(),
            facts: Vec::new(),
            lost_samples: 0,
            stray_times,
            first_sample_time: None,
            last_chunk_time: None,
            time_watch: TimeWatch::default(),
            counter_kinds: HashMap::default(),
            counter_values: Vec::new(),
        }
    }

    #[inline]
    fn add(&mut self, raw: &RawFrame<'_>) -> Result<(), Error> {
        let Some(stack) = CapturedStack::of(raw) else {
            return self.add_without_stack(raw);
        };
        match stack.allocated_bytes {
            Some(bytes) => {
                self.allocations += 1;
                self.allocated_bytes = self.allocated_bytes.saturating_add(bytes);
            }
            None => self.samples += 1,
        }
        let time = self.stray_times.correct(stack.time);
        self.time_watch.add(time);
        self.first_sample_time.get_or_insert(time);
        self.blocks.add(raw.offset(), raw.bytes().len(), time, true);
        self.thread_spans.add(ThreadKey::new(stack.pid, Some(stack.tid)), time);
        self.thread_spans.check_size()
    }

    #[inline(never)]
    fn add_without_stack(&mut self, raw: &RawFrame<'_>) -> Result<(), Error> {
        let time = self.stray_times.correct(raw.time());
        match self.files.add(raw).and_then(|()| raw.decode()) {
            Ok(frame) => self.add_decoded(Frame { time, ..frame }),
            Err(error) => return self.add_damage(error),
        }
        // Chunks, metadata, jitmaps and indexes often have times from before or after the recording.
        match raw.frame_type() {
            FrameType::FILE_CHUNK => self.last_chunk_time = Some(time),
            FrameType::METADATA | FrameType::JITMAP => {}
            _ if raw.is_index() => {}
            _ => {
                self.time_watch.add(time);
                self.blocks.add(raw.offset(), raw.bytes().len(), time, false);
            }
        }
        self.check_limits()
    }

    /// The scan goes on past a bad frame, but not past a failure to read.
    fn add_damage(&mut self, error: sysprof_capture::Error) -> Result<(), Error> {
        if matches!(error.fault, Fault::Io(_)) {
            return Err(to_model_error(error));
        }
        self.damage.add(&error, error.skipped);
        Ok(())
    }

    fn add_decoded(&mut self, frame: Frame<'_>) {
        let Frame { time, pid, body, .. } = frame;
        match body {
            Body::Process { command } => {
                let name = self.strings.add(program_name(command));
                self.add_change(time, ProcessChange::Rename { pid, name });
            }
            Body::Fork { child } => self.add_change(time, ProcessChange::Fork { parent: pid, child }),
            Body::Exit => self.add_change(time, ProcessChange::Exit { pid }),
            Body::Map { start, end, offset: file_offset, inode, path, build_id } => {
                let path = self.strings.add(path);
                let build_id = build_id.and_then(from_hex).map(|id| self.strings.add(&id));
                let mmap = Mmap { pid, start, end, file_offset, inode, path, build_id, is_data: false };
                self.add_change(time, ProcessChange::Mmap(mmap));
            }
            Body::Jitmap(symbols) => {
                for symbol in symbols {
                    self.jitmap.insert(symbol.address, self.strings.add(symbol.name));
                }
            }
            Body::CounterDefine(definitions) => {
                for definition in definitions {
                    self.define_counter(definition);
                }
            }
            Body::CounterSet(values) => {
                for (counter_id, bits) in values {
                    self.counter_values.push(PendingValue { counter_id, time, bits });
                }
            }
            Body::Mark { duration, group, name, message } => {
                let mut mark = Mark::new(time, self.intern(group), self.intern(name), self.intern(message));
                mark.duration = duration.clamp(0, LONGEST_MARK);
                self.marks.push(CapturedMark { pid, mark });
            }
            Body::Log { severity, domain, message } => {
                self.lost_samples = self.lost_samples.saturating_add(logged_loss(message).unwrap_or(0));
                let mut mark =
                    Mark::new(time, self.intern(domain), self.intern(b"log"), self.intern(message));
                mark.severity = Some(severity);
                self.marks.push(CapturedMark { pid, mark });
            }
            Body::Metadata { key, value } if self.facts.len() < MOST_FACTS => {
                self.facts.push((String::from_utf8_lossy(key).into(), String::from_utf8_lossy(value).into()));
            }
            _ => {}
        }
    }

    fn add_change(&mut self, time: RawTime, change: ProcessChange) {
        self.changes.push(TimedChange { time, change });
    }

    fn intern(&mut self, bytes: &[u8]) -> Arc<str> {
        let id = self.strings.add(bytes);
        self.strings.text(id)
    }

    fn define_counter(&mut self, definition: CounterDefinition<'_>) {
        let counter = Counter::new(
            String::from_utf8_lossy(definition.category),
            String::from_utf8_lossy(definition.name),
            String::from_utf8_lossy(definition.description),
        );
        self.counters.insert(definition.id, counter);
        self.counter_kinds.insert(definition.id, definition.kind);
    }

    fn give_counters_their_values(&mut self) {
        let mut values = std::mem::take(&mut self.counter_values);
        values.sort_by_key(|value| value.time);
        for PendingValue { counter_id, time, bits } in values {
            if let Some(counter) = self.counters.get_mut(&counter_id)
                && let Some(kind) = self.counter_kinds.get(&counter_id)
                && kind.value(bits).is_finite()
            {
                counter.points.push((time, kind.value(bits)));
            }
        }
    }

    fn check_limits(&self) -> Result<(), Error> {
        // A change counts double, since it takes more memory than the others.
        limits::RECORDS.check(2 * self.changes.len() + self.counter_values.len() + self.jitmap.len())?;
        limits::MARKS.check(self.marks.len())?;
        limits::COUNTERS.check(self.counters.len())?;
        limits::EMBEDDED_FILES.check(self.files.list().len())?;
        self.strings.check_size()
    }
}

/// A process frame holds either a whole command line or a process's own name, which may have spaces.
fn program_name(command: &[u8]) -> &[u8] {
    let first_word = command.split(|&byte| byte == b' ').next().unwrap_or_default();
    let is_path = matches!(first_word, [b'/', ..] | [b'.', b'/', ..] | [b'.', b'.', b'/', ..]);
    if is_path {
        return first_word.rsplit(|&byte| byte == b'/').next().unwrap_or(first_word);
    }
    let has_options = command[first_word.len()..].starts_with(b" -");
    if has_options || command.len() > LONGEST_PROCESS_NAME { first_word } else { command }
}

/// Sysprof has no frame for a loss, and logs a line such as `Lost 30 samples`.
fn logged_loss(message: &[u8]) -> Option<u64> {
    let count = message.trim_ascii_end().strip_prefix(b"Lost ")?.strip_suffix(b" samples")?;
    std::str::from_utf8(count).ok()?.parse().ok()
}

fn from_hex(digits: &[u8]) -> Option<Vec<u8>> {
    let to_byte = |pair| u8::from_str_radix(std::str::from_utf8(pair).ok()?, 16).ok();
    digits.chunks_exact(2).map(to_byte).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_line_loses_its_folder_and_arguments() {
        assert_eq!(program_name(b"/usr/bin/make all"), b"make");
        assert_eq!(program_name(b"../a.out"), b"a.out");
        assert_eq!(program_name(b"ls -l"), b"ls");
        assert_eq!(program_name(b"python3 some_long_script.py"), b"python3");
    }

    #[test]
    fn a_process_name_keeps_its_spaces_and_slashes() {
        assert_eq!(program_name(b"Web Content"), b"Web Content");
        assert_eq!(program_name(b"kworker/0:1"), b"kworker/0:1");
    }
}
