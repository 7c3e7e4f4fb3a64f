//! What the first pass learns from the records of one recording.

use super::clock::{self, Clock, MendedStamps, StampRuns, WallClock};
use super::header::RecordingHeader;
use super::kept_record::{EventCount, KeptRecord, RecordBody};
use super::release::MappedLibraries;
use super::sample_tally::{CpuSamples, CpuTally, SampleRun, end_run, extend_run};
use crate::formats::import_options::ImportOptions;
use crate::history::{RawTime, ThreadKey, ThreadSpans};
use crate::input::blocks::{Block, Blocks};
use crate::input::strings::StringInterner;
use crate::limits::Usage;
use foldhash::HashMap;
use pmcconv_model::Cpu;
use pmclog::{Checkpoint, CounterId, Entry, Layout, Reader, Record, Stamp};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::io::Read;

/// A process's context switches are added up in windows of 2^22 ticks, which is a few milliseconds.
const TICK_WINDOW_BITS: u32 = 22;
/// Generation A's raw times are offsets, so its windows are 2^10 bytes of the log.
const OFFSET_WINDOW_BITS: u32 = 10;

/// The layout of a recording's records, and what a reader needs to start in the middle of them.
#[derive(Clone, Copy)]
pub(super) struct Framing {
    pub layout: Layout,
    pub checkpoint: Checkpoint,
}

/// What the kernel admits to having dropped.
#[derive(Default)]
pub(super) struct Drops {
    pub reports: u64,
    pub samples: u64,
}

/// The context switches that are kept as one record.
#[derive(PartialEq, Eq, Hash)]
struct SwitchWindow {
    counter: CounterId,
    pid: i32,
    number: RawTime,
}

/// All that is kept of a recording, or of the part of one that lies in one region of the file.
#[derive(Default)]
pub(super) struct ScanResult {
    /// A part that goes on from an earlier region has none.
    pub header: Option<RecordingHeader>,
    /// This is as it was known after the last record.
    pub framing: Option<Framing>,
    pub blocks: Blocks,
    pub strings: StringInterner,
    pub thread_spans: ThreadSpans,
    /// These are complete after [`Self::finish`].
    pub sample_counts: HashMap<CounterId, u64>,
    pub has_multipart_samples: bool,
    /// The time of the close record, if there is one.
    pub closed_at: Option<RawTime>,
    /// Only generation A has these.
    pub stamps: StampRuns,
    /// The scan read the log with these laid over it, and so must every later pass.
    pub mended_stamps: MendedStamps,
    pub drops: Drops,
    pub unknown_records: u64,
    /// Each region has its own list, so that to join regions copies no record.
    kept_records: Vec<Vec<KeptRecord>>,
    cpus: CpuTally,
    sample_run: Option<SampleRun>,
    /// Each window's record has this index in the first list of `kept_records`.
    switch_windows: HashMap<SwitchWindow, usize>,
}

/// Scanning one region.
impl ScanResult {
    /// Adds the next record, which may be of any type.
    pub fn add(&mut self, entry: &Entry<'_>) {
        let time = clock::raw_time(entry);
        if let Stamp::WallClock { seconds, nanoseconds } = entry.stamp() {
            self.stamps.add(entry.offset, seconds, nanoseconds);
        }
        let is_sample = if let Some(chain) = entry.call_chain() {
            self.has_multipart_samples |= chain.is_multipart();
            self.add_sample(chain.counter, Some(Cpu(chain.cpu)), ThreadKey::new(chain.pid, chain.tid), time);
            true
        } else {
            let record = entry.record();
            self.add_other(entry, &record);
            matches!(record, Record::PcSample { .. })
        };
        self.blocks.add(entry.offset, entry.bytes.len(), time, is_sample);
    }

    /// Adds the samples of the commonest layout that come next, up to the offset `limit`. It does the same as
    /// [`Self::add`], and is the inner loop of the first pass.
    #[inline(never)]
    pub fn add_plain_samples(&mut self, reader: &mut Reader<impl Read>, limit: u64) {
        // What each sample changes is kept in locals, which can stay in registers.
        let mut open_block = self.blocks.pop();
        let mut sample_run = self.sample_run.take();
        reader.take_plain_samples(limit, |sample| {
            let time = sample.ticks as RawTime;
            self.thread_spans.add(ThreadKey::new(sample.pid, Some(sample.tid)), time);
            let run = SampleRun::of_sample(sample.counter, Some(Cpu(sample.cpu)), time);
            extend_run(&mut sample_run, run, &mut self.sample_counts, &mut self.cpus);
            let next = Block::of_record(sample.offset, sample.len, time, true);
            if !open_block.as_mut().is_some_and(|block| block.absorb(next))
                && let Some(ended) = open_block.replace(next)
            {
                self.blocks.push(ended);
            }
        });
        if let Some(block) = open_block {
            self.blocks.push(block);
        }
        self.sample_run = sample_run;
    }

    /// Returns the result once its last record has been added.
    pub fn finish(mut self) -> Self {
        end_run(self.sample_run.take(), &mut self.sample_counts, &mut self.cpus);
        self
    }

    #[inline(always)]
    fn add_sample(&mut self, counter: CounterId, cpu: Option<Cpu>, thread: ThreadKey, time: RawTime) {
        self.thread_spans.add(thread, time);
        let run = SampleRun::of_sample(counter, cpu, time);
        extend_run(&mut self.sample_run, run, &mut self.sample_counts, &mut self.cpus);
    }

    /// Adds a record that is not a call chain.
    fn add_other(&mut self, entry: &Entry<'_>, record: &Record<'_>) {
        match *record {
            Record::PcSample { counter, pid, .. } => {
                self.add_sample(counter, None, ThreadKey::new(pid, None), clock::raw_time(entry));
            }
            Record::CloseLog => self.closed_at = Some(clock::raw_time(entry)),
            Record::DropNotify(loss) => {
                self.drops.reports += 1;
                self.drops.samples += loss.map_or(0, |loss| u64::from(loss.samples));
            }
            Record::Unknown { .. } => self.unknown_records += 1,
            _ => {
                if let Some(body) = RecordBody::new(record, &mut self.strings) {
                    self.keep(KeptRecord::new(entry, body));
                }
            }
        }
    }

    fn keep(&mut self, record: KeptRecord) {
        if self.kept_records.is_empty() {
            self.kept_records.push(Vec::new());
        }
        let records = &mut self.kept_records[0];
        // A busy machine logs too many context switches to keep each of them.
        if let RecordBody::ContextSwitches(EventCount { counter, pid, value }) = record.body {
            let bits =
                if record.stored_nanoseconds.is_some() { OFFSET_WINDOW_BITS } else { TICK_WINDOW_BITS };
            let window = SwitchWindow { counter, pid, number: record.time >> bits };
            let index = *self.switch_windows.entry(window).or_insert(records.len());
            if let Some(KeptRecord { body: RecordBody::ContextSwitches(sum), .. }) = records.get_mut(index) {
                sum.value = sum.value.saturating_add(value);
                return;
            }
        }
        records.push(record);
    }
}

/// Joining regions, and using the whole.
impl ScanResult {
    /// Adds the finished result of the records that follow these.
    pub fn append(&mut self, later: Self) {
        let translate = self.strings.absorb(&later.strings);
        for mut records in later.kept_records {
            for string in records.iter_mut().filter_map(|record| record.body.string_mut()) {
                *string = translate(*string);
            }
            records.shrink_to_fit();
            self.kept_records.push(records);
        }
        self.header = self.header.take().or(later.header);
        self.framing = later.framing.or(self.framing);
        self.blocks.append(later.blocks);
        self.thread_spans.absorb(later.thread_spans);
        self.stamps.append(later.stamps);
        for (counter, samples) in later.sample_counts {
            *self.sample_counts.entry(counter).or_default() += samples;
        }
        for (cpu, taken) in later.cpus.0 {
            self.cpus.add(cpu, taken);
        }
        self.has_multipart_samples |= later.has_multipart_samples;
        self.closed_at = later.closed_at.or(self.closed_at);
        self.drops.reports += later.drops.reports;
        self.drops.samples += later.drops.samples;
        self.unknown_records += later.unknown_records;
    }

    /// Returns the samples of each CPU that has any.
    pub fn samples_by_cpu(&self) -> BTreeMap<Cpu, CpuSamples> {
        self.cpus.0.iter().map(|(&cpu, &taken)| (cpu, taken)).collect()
    }

    pub fn clock(&self, options: &ImportOptions) -> Clock {
        let clock = match &self.header {
            Some(header) if self.stamps.is_empty() => Clock::Ticks(header.tick_clock(options)),
            _ => Clock::Wall(WallClock::new(&self.stamps)),
        };
        clock.with_mended_stamps(self.mended_stamps.clone())
    }

    /// Returns the kept records in time order. Those of the same time stay in file order.
    pub fn sorted_records(&self) -> Vec<&KeptRecord> {
        let mut records: Vec<&KeptRecord> = Vec::with_capacity(self.record_count());
        records.extend(self.kept_records.iter().flatten());
        records.par_sort_by_key(|record| record.time);
        records
    }

    pub fn mapped_libraries(&self) -> MappedLibraries {
        let records =
            self.kept_records.par_iter().flat_map_iter(|records| records.iter().map(|record| record.body));
        MappedLibraries::gather(records, &self.strings)
    }

    /// Counts what is held in memory for records other than samples.
    pub fn record_count(&self) -> usize {
        self.kept_records.iter().map(Vec::len).sum::<usize>() + self.stamps.len()
    }

    pub fn usage(&self) -> Usage {
        Usage { name_bytes: self.strings.cost(), threads: self.thread_spans.count(), ..Usage::default() }
    }
}
