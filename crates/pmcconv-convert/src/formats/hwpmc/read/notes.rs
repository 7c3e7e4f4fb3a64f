//! What the first pass keeps of the records of one recording.

use super::clock::{self, Stretches};
use crate::history::{RawTime, ThreadKey, ThreadSpans};
use crate::input::blocks::{Block, Blocks};
use crate::input::strings::{StringId, StringInterner};
use crate::limits::Usage;
use foldhash::HashMap;
use pmclog::{Checkpoint, CounterId, Entry, ExecAddress, Layout, Reader, Record, Stamp, Version};
use std::io::Read;

/// A record that is not a sample, made small.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Change {
    Allocate {
        counter: CounterId,
        event: u32,
        flags: u32,
        rate: u64,
        name: Option<StringId>,
    },
    Attach {
        pid: i32,
        path: StringId,
    },
    Entry {
        pid: i32,
        counter: CounterId,
        entry: u64,
        path: StringId,
    },
    Bases {
        pid: i32,
        counter: CounterId,
        interpreter: u64,
        program: u64,
        path: StringId,
    },
    Fork {
        parent: i32,
        child: i32,
    },
    Exit {
        pid: i32,
    },
    MapIn {
        pid: i32,
        start: u64,
        page_shift: u8,
        path: StringId,
    },
    MapOut {
        pid: i32,
        start: u64,
        end: u64,
    },
    Process {
        pid: i32,
        is_kernel: bool,
        name: StringId,
    },
    Thread {
        pid: i32,
        tid: u32,
        name: StringId,
    },
    UserData(u32),
    /// The counts of a process's time slices in a short stretch, added up.
    Slices {
        counter: CounterId,
        pid: i32,
        value: u64,
    },
    Total {
        counter: CounterId,
        pid: i32,
        value: u64,
    },
}

#[derive(Clone, Copy)]
pub(super) struct Note {
    pub moment: RawTime,
    pub nanoseconds: Option<u32>,
    pub change: Change,
}

/// What INITIALIZE says.
pub(crate) struct RecordingHeader {
    pub moment: RawTime,
    pub version: Version,
    pub cpu_type: u32,
    pub cpu_id: String,
    pub tick_hz: u64,
    pub date: Option<i64>,
}

impl RecordingHeader {
    pub fn new(entry: &Entry<'_>, record: &pmclog::Initialize<'_>) -> Self {
        let date = record.seconds.checked_mul(1_000_000_000).filter(|&date| date > 0);
        Self {
            moment: clock::moment(entry),
            version: record.version,
            cpu_type: record.cpu_type,
            cpu_id: String::from_utf8_lossy(record.cpu_id).into(),
            tick_hz: record.tick_hz,
            date: date.and_then(|date| date.checked_add(record.nanoseconds.into())),
        }
    }
}

#[derive(Default)]
pub(crate) struct ScanResult {
    /// `None` if these notes go on from earlier ones.
    pub opening: Option<RecordingHeader>,
    /// As known after the last record.
    pub layout: Option<(Layout, Checkpoint)>,
    pub blocks: Blocks,
    pub(super) facts: Vec<(&'static str, String)>,
    /// In pieces, so that growing never copies them.
    pub(super) changes: Vec<Vec<Note>>,
    pub(super) texts: StringInterner,
    pub(super) thread_spans: ThreadSpans,
    pub(super) stretches: Stretches,
    pub(super) samples: HashMap<CounterId, u64>,
    pub(super) has_parts: bool,
    pub(super) is_closed: bool,
    /// How many drop records there are, and the samples that they own up to.
    pub(super) drops: (u64, u64),
    pub(super) unknown_records: u64,
    /// Samples in a row are nearly always of one counter.
    run: Option<(CounterId, u64)>,
    open_slices: HashMap<(CounterId, i32, RawTime), usize>,
}

/// `run` counts the samples in a row that are of one counter.
#[inline(always)]
fn count_sample(
    run: &mut Option<(CounterId, u64)>,
    counter: CounterId,
    totals: &mut HashMap<CounterId, u64>,
) {
    match run {
        Some((current, samples)) if *current == counter => *samples += 1,
        _ => end_run(run.replace((counter, 1)), totals),
    }
}

#[inline(never)]
fn end_run(run: Option<(CounterId, u64)>, totals: &mut HashMap<CounterId, u64>) {
    if let Some((counter, samples)) = run {
        *totals.entry(counter).or_default() += samples;
    }
}

impl ScanResult {
    pub(super) fn add(&mut self, entry: &Entry<'_>) {
        let moment = clock::moment(entry);
        if let Stamp::WallClock { seconds, nanoseconds } = entry.stamp() {
            self.stretches.add(entry.offset, seconds, nanoseconds);
        }
        let is_sample = match entry.call_chain() {
            Some(chain) => {
                self.has_parts |= chain.is_multipart();
                self.add_sample(chain.counter, ThreadKey::new(chain.pid, chain.tid), moment)
            }
            None => self.add_other(entry, moment),
        };
        self.blocks.add(entry.offset, entry.bytes.len(), moment, is_sample);
    }

    #[inline(never)]
    pub(super) fn add_plain_samples(&mut self, reader: &mut Reader<impl Read>, limit: u64) {
        // What each sample changes is kept in locals, which can stay in registers.
        let (mut block, mut run) = (self.blocks.0.pop(), self.run.take());
        reader.take_plain_samples(limit, |sample| {
            let moment = sample.ticks as RawTime;
            self.thread_spans.add(ThreadKey::new(sample.pid, Some(sample.tid)), moment);
            count_sample(&mut run, sample.counter, &mut self.samples);
            let next = Block::of_record(sample.offset, sample.len, moment, true);
            if !block.as_mut().is_some_and(|block| block.absorb(next)) {
                self.blocks.0.extend(block.replace(next));
            }
        });
        self.blocks.0.extend(block);
        self.run = run;
    }

    #[inline(always)]
    fn add_sample(&mut self, counter: CounterId, thread: ThreadKey, moment: RawTime) -> bool {
        self.thread_spans.add(thread, moment);
        count_sample(&mut self.run, counter, &mut self.samples);
        true
    }

    pub(super) fn end_run(&mut self) {
        end_run(self.run.take(), &mut self.samples);
    }

    /// Returns whether it is a sample after all.
    fn add_other(&mut self, entry: &Entry<'_>, moment: RawTime) -> bool {
        let texts = &mut self.texts;
        let change = match entry.record() {
            Record::PcSample { counter, pid, .. } => {
                return self.add_sample(counter, ThreadKey::new(pid, None), moment);
            }
            Record::Allocate(pmclog::Allocate { counter, event, flags, rate, name }) => {
                Change::Allocate { counter, event, flags, rate, name: name.map(|name| texts.add(name)) }
            }
            Record::Attach { pid, path, .. } => Change::Attach { pid, path: texts.add(path) },
            Record::Exec { counter, pid, address: ExecAddress::Entry(entry), path } => {
                Change::Entry { pid, counter, entry, path: texts.add(path) }
            }
            Record::Exec { counter, pid, address: ExecAddress::Bases { interpreter, program }, path } => {
                Change::Bases { pid, counter, interpreter, program, path: texts.add(path) }
            }
            Record::Fork { parent, child } => Change::Fork { parent, child },
            Record::Exit { pid } => Change::Exit { pid },
            Record::MapIn { pid, start, page_shift, path } => Change::MapIn {
                pid,
                start,
                page_shift: page_shift.try_into().unwrap_or(0),
                path: texts.add(path),
            },
            Record::MapOut { pid, start, end } => Change::MapOut { pid, start, end },
            Record::ProcessCreate { pid, flags, name } => {
                Change::Process { pid, is_kernel: flags & 4 != 0, name: texts.add(name) }
            }
            Record::ThreadCreate { tid, pid, name, .. } => Change::Thread { pid, tid, name: texts.add(name) },
            Record::UserData(value) => Change::UserData(value),
            Record::ContextSwitch { counter, pid, value, .. } => Change::Slices { counter, pid, value },
            Record::ProcessTotal { counter, pid, value } => Change::Total { counter, pid, value },
            other => {
                self.count(&other);
                return false;
            }
        };
        self.keep(Note { moment, nanoseconds: clock::stored_nanoseconds(entry), change });
        false
    }

    fn count(&mut self, record: &Record<'_>) {
        match record {
            Record::CloseLog => self.is_closed = true,
            Record::DropNotify(loss) => {
                self.drops.0 += 1;
                self.drops.1 += loss.map_or(0, |loss| u64::from(loss.samples));
            }
            Record::Unknown { .. } => self.unknown_records += 1,
            _ => {}
        }
    }

    fn keep(&mut self, note: Note) {
        if self.changes.is_empty() {
            self.changes.push(Vec::new());
        }
        let changes = &mut self.changes[0];
        if let Change::Slices { counter, pid, value } = note.change {
            // There is one for each context switch. Some milliseconds' worth are kept as one.
            let stretch = note.moment >> if note.nanoseconds.is_some() { 10 } else { 22 };
            let index = *self.open_slices.entry((counter, pid, stretch)).or_insert(changes.len());
            if let Some(Note { change: Change::Slices { value: sum, .. }, .. }) = changes.get_mut(index) {
                *sum = sum.saturating_add(value);
                return;
            }
        }
        changes.push(note);
    }

    /// Adds the notes on the records that follow these.
    pub(super) fn append(&mut self, mut later: Self) {
        let translated = self.texts.absorb(&later.texts);
        for note in later.changes.iter_mut().flatten() {
            use Change::*;
            if let Allocate { name: Some(text), .. }
            | Attach { path: text, .. }
            | Entry { path: text, .. }
            | Bases { path: text, .. }
            | MapIn { path: text, .. }
            | Process { name: text, .. }
            | Thread { name: text, .. } = &mut note.change
            {
                *text = translated(*text);
            }
        }
        later.changes.iter_mut().for_each(Vec::shrink_to_fit);
        self.changes.append(&mut later.changes);
        self.opening = self.opening.take().or(later.opening);
        self.facts.append(&mut later.facts);
        self.layout = later.layout.or(self.layout);
        self.blocks.0.append(&mut later.blocks.0);
        self.thread_spans.absorb(later.thread_spans);
        later.stretches.0.into_iter().for_each(|stretch| self.stretches.extend(stretch));
        later
            .samples
            .into_iter()
            .for_each(|(counter, samples)| *self.samples.entry(counter).or_default() += samples);
        self.has_parts |= later.has_parts;
        self.is_closed |= later.is_closed;
        self.drops = (self.drops.0 + later.drops.0, self.drops.1 + later.drops.1);
        self.unknown_records += later.unknown_records;
    }

    pub(super) fn record_count(&self) -> usize {
        self.changes.iter().map(Vec::len).sum::<usize>() + self.stretches.0.len()
    }

    pub(super) fn usage(&self) -> Usage {
        Usage { name_bytes: self.texts.cost(), threads: self.thread_spans.count(), ..Usage::default() }
    }
}
