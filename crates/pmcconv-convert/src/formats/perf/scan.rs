//! The first pass over perf's records. It keeps everything but the samples, which it only counts.

use super::attribute::Attribute;
use super::changes::{NO_TIME, add_change};
use super::compressed;
use super::deferred::DeferredChains;
use super::fields::{Fields, WORD_LEN};
use super::group_read::RunningTotals;
use super::header::PerfHeader;
use super::periods::PeriodsByAddress;
use super::record::{
    PERF_RECORD_AUXTRACE, PERF_RECORD_CALLCHAIN_DEFERRED, PERF_RECORD_COMPRESSED, PERF_RECORD_COMPRESSED2,
    PERF_RECORD_EVENT_UPDATE, PERF_RECORD_HEADER_ATTR, PERF_RECORD_HEADER_BUILD_ID,
    PERF_RECORD_HEADER_FEATURE, PERF_RECORD_HEADER_TRACING_DATA, PerfRecord,
};
use super::resync;
use super::sample::PerfSample;
use crate::history::linux::{ProcessChange, TimedChange};
use crate::history::{RawTime, ThreadKey, ThreadSpans};
use crate::input::blocks::Blocks;
use crate::input::damage::Damage;
use crate::input::store::Store;
use crate::input::stray_times::{Evidence, StrayTimes, TimeWatch};
use crate::input::strings::StringInterner;
use crate::limits;
use foldhash::HashMap;
use linux_perf_event_reader::constants::{
    PERF_RECORD_COMM, PERF_RECORD_EXIT, PERF_RECORD_FORK, PERF_RECORD_LOST, PERF_RECORD_LOST_SAMPLES,
    PERF_RECORD_MMAP, PERF_RECORD_MMAP2, PERF_RECORD_SAMPLE, PERF_SAMPLE_PERIOD, PERF_SAMPLE_READ,
};
use linux_perf_event_reader::{CpuMode, PerfEventHeader};
use pmcconv_model::Error;
use std::ops::Range;

/// This much of the file is read at once. The longest record has 64 KiB.
const WINDOW_LEN: u64 = 256 << 10;
const PERF_EVENT_UPDATE_NAME: u64 = 2;
/// With this flag, `PERF_RECORD_LOST_SAMPLES` counts the samples that the user's own filter dropped.
const PERF_RECORD_MISC_LOST_SAMPLES_BPF: u16 = 1 << 15;

/// A run of records: those of the file itself, or those that its compressed records unpack to.
pub(super) struct RecordStream {
    pub store: Store,
    pub blocks: Blocks,
    /// The totals that a block's group reads start from, by the block's offset. With these, any block
    /// can be read on its own.
    pub totals_before_block: HashMap<u64, RunningTotals>,
}

#[derive(Clone, Default)]
pub(super) struct SampleTotals {
    pub samples: u64,
    pub period_sum: u128,
    /// This is empty if samples do not give their periods.
    pub periods: PeriodsByAddress,
}

/// What the first pass finds.
#[derive(Default)]
pub(super) struct PerfScan {
    pub header: PerfHeader,
    pub damage: Damage,
    pub thread_spans: ThreadSpans,
    /// These are in time order once the file has been walked.
    pub changes: Vec<TimedChange>,
    pub strings: StringInterner,
    /// This is empty until the first sample, and then has an entry for each event.
    pub event_counts: Vec<SampleTotals>,
    pub has_accesses: bool,
    pub has_cpus: bool,
    pub has_kernel_samples: bool,
    /// The records that did not fit the kernel's buffer.
    pub lost_records: u64,
    /// The samples that the kernel dropped. At its end, perf reports those of `lost_records` here again.
    pub lost_samples: u64,
    pub deferred_chains: DeferredChains,
    /// The times that were corrected. Every other field has the corrected ones.
    pub stray_times: StrayTimes,
    sample_times: TimeWatch,
    /// Where the contents of the compressed records lie.
    compressed_ranges: Vec<Range<u64>>,
    running_totals: RunningTotals,
    /// The number of totals in all [`RecordStream::totals_before_block`].
    saved_totals: usize,
    /// Each event in a group read gets a copy of the stack, so the size of groups is limited.
    longest_group: usize,
}

impl PerfScan {
    pub fn of(store: &Store) -> Result<(Self, Vec<RecordStream>), Error> {
        let mut scan = Self::new(store, StrayTimes::default())?;
        let mut streams = scan.walk_file(store)?;
        let strays = scan.find_stray_times();
        if !strays.is_empty() {
            // A stray shows only at the end, when it has already gone into every table.
            scan = Self::new(store, strays)?;
            streams = scan.walk_file(store)?;
        }
        for timed in &mut scan.changes {
            timed.time = scan.stray_times.correct(timed.time);
        }
        scan.changes.sort_by_key(|timed| timed.time);
        scan.fill_in_build_ids();
        Ok((scan, streams))
    }

    fn new(store: &Store, stray_times: StrayTimes) -> Result<Self, Error> {
        let mut damage = Damage::default();
        let header = PerfHeader::read(store, &mut damage)?;
        Ok(Self { header, damage, stray_times, ..Self::default() })
    }

    /// Samples and changes are judged apart, since a process can end long after its last sample.
    fn find_stray_times(&mut self) -> StrayTimes {
        let times = self.changes.iter().map(|timed| timed.time);
        let change_times: Vec<RawTime> = times.filter(|&time| time != NO_TIME).collect();
        let evidence = Evidence { declared: None, witnesses: &change_times };
        let mut strays = std::mem::take(&mut self.sample_times).finish(&evidence);

        let mut watch = TimeWatch::default();
        change_times.iter().for_each(|&time| watch.add(time));
        strays.absorb(watch.finish_with_absurd_only());
        strays
    }

    /// Walks the file's records, and then those inside its compressed records.
    fn walk_file(&mut self, store: &Store) -> Result<Vec<RecordStream>, Error> {
        let mut streams = vec![self.walk(store, self.header.records.clone())?];
        if !self.compressed_ranges.is_empty() {
            let ranges = std::mem::take(&mut self.compressed_ranges);
            let unpacked = compressed::unpack(store, ranges, &mut self.damage)?;
            streams.push(self.walk(&unpacked, 0..unpacked.len())?);
        }
        Ok(streams)
    }

    fn walk(&mut self, store: &Store, range: Range<u64>) -> Result<RecordStream, Error> {
        let mut stream = RecordStream {
            store: store.clone(),
            blocks: Blocks::default(),
            totals_before_block: HashMap::default(),
        };
        let mut buffer = Vec::new();
        let mut offset = range.start;
        while offset < range.end {
            let bytes_left = range.end - offset;
            let window = store.read(offset, bytes_left.min(WINDOW_LEN) as usize, &mut buffer)?;
            let window = self.header.fields(window);
            let mut next_offset = self.walk_window(window, offset..range.end, &mut stream)?;
            if next_offset == offset {
                let PerfHeader { is_big_endian, attributes, .. } = &self.header;
                next_offset = resync::next_run(store, offset + 1..range.end, *is_big_endian, attributes)?;
                let fault = format!("at byte {offset}: a record is cut off or corrupt");
                self.damage.add(fault, next_offset - offset);
            }
            offset = next_offset;
            self.check_limits()?;
        }
        Ok(stream)
    }

    /// Adds the records of a window, up to one that is cut off or has a false length, and returns the
    /// offset after them. `rest` reaches from the window's start to the end of all records.
    fn walk_window(
        &mut self,
        mut window: Fields<'_>,
        rest: Range<u64>,
        stream: &mut RecordStream,
    ) -> Result<u64, Error> {
        let mut offset = rest.start;
        while let Some(record) = PerfRecord::first_of(window) {
            let trailing_len = trailing_data_len(record);
            let len = u64::from(record.len).saturating_add(trailing_len.unwrap_or(0));
            let has_true_len = match trailing_len {
                Some(_) => len <= rest.end - offset,
                None => self.add(record, offset, stream)?,
            };
            if !has_true_len {
                break;
            }
            offset += len;
            if window.take(len).is_none() {
                break;
            }
        }
        Ok(offset)
    }

    /// Returns false, and adds nothing, if the record's length has swallowed other records.
    #[inline]
    fn add(&mut self, record: PerfRecord<'_>, offset: u64, stream: &mut RecordStream) -> Result<bool, Error> {
        let attributes = &self.header.attributes;
        if record.record_type == PERF_RECORD_SAMPLE {
            match PerfSample::parse(record.body, attributes) {
                Some(sample) if resync::holds_records(sample.unread, attributes) => return Ok(false),
                Some(mut sample) => {
                    sample.time = self.stray_times.correct(sample.time);
                    self.add_sample(&sample, record, offset, stream);
                }
                None => self.add_malformed("sample", record, offset),
            }
        } else if !resync::is_container(record) && resync::holds_records(record.body, attributes) {
            return Ok(false);
        } else if self.add_other(record, offset)? {
            stream.blocks.bridge(offset, record.len.into());
        } else {
            self.add_malformed("record", record, offset);
        }
        Ok(true)
    }

    fn add_malformed(&mut self, kind: &str, record: PerfRecord<'_>, offset: u64) {
        self.damage
            .add(format!("at byte {offset}: a {kind} does not fit its description"), record.len.into());
    }

    #[inline]
    fn add_sample(
        &mut self,
        sample: &PerfSample<'_>,
        record: PerfRecord<'_>,
        offset: u64,
        stream: &mut RecordStream,
    ) {
        self.thread_spans.add(ThreadKey::new(sample.pid, sample.tid), sample.time);
        stream.blocks.add(offset, record.len.into(), sample.time, true);
        self.sample_times.add(sample.time);
        self.deferred_chains.add_sample(sample.call_chain);
        self.has_accesses |= sample.has_access();
        self.has_cpus |= sample.cpu.is_some();
        self.has_kernel_samples |= CpuMode::from_misc(record.misc) == CpuMode::Kernel;
        if !sample.readings.is_empty() {
            self.longest_group = self.longest_group.max(sample.readings.len());
            self.save_totals_for_block(sample, stream);
        }
        let attributes = &self.header.attributes;
        self.event_counts.resize(attributes.list.len(), SampleTotals::default());
        sample.for_each_event(attributes, &mut self.running_totals, |event, period| {
            let count = &mut self.event_counts[event.index()];
            count.samples += 1;
            count.period_sum += u128::from(period);
            if attributes.list[event.index()].samples_have(PERF_SAMPLE_PERIOD | PERF_SAMPLE_READ) {
                count.periods.add(sample.ip.unwrap_or(0), period);
            }
        });
    }

    /// Saves the earlier total of each counter that the current block reads for the first time.
    fn save_totals_for_block(&mut self, sample: &PerfSample<'_>, stream: &mut RecordStream) {
        let Some(block) = stream.blocks.last() else {
            return;
        };
        let saved = stream.totals_before_block.entry(block.offset).or_default();
        for reading in &sample.readings {
            saved.entry(reading.counter).or_insert_with(|| {
                self.saved_totals += 1;
                self.running_totals.get(&reading.counter).copied().unwrap_or(0)
            });
        }
    }

    /// Adds a record that is not a sample, and returns whether it was well formed.
    fn add_other(&mut self, record: PerfRecord<'_>, offset: u64) -> Result<bool, Error> {
        let body = record.body;
        let parsed = match record.record_type {
            PERF_RECORD_HEADER_ATTR => return self.add_attribute(body),
            PERF_RECORD_MMAP | PERF_RECORD_MMAP2 | PERF_RECORD_COMM | PERF_RECORD_EXIT | PERF_RECORD_FORK => {
                add_change(record, &self.header.attributes, &mut self.strings, &mut self.changes)
            }
            PERF_RECORD_LOST => self.add_lost_records(body),
            PERF_RECORD_CALLCHAIN_DEFERRED => self.deferred_chains.add_record(body),
            PERF_RECORD_LOST_SAMPLES if record.misc & PERF_RECORD_MISC_LOST_SAMPLES_BPF != 0 => Some(()),
            PERF_RECORD_LOST_SAMPLES => self.add_lost_samples(body),
            PERF_RECORD_HEADER_BUILD_ID => self.header.features.add_build_id(record.misc, body),
            PERF_RECORD_HEADER_FEATURE => self.add_feature(body),
            PERF_RECORD_EVENT_UPDATE => self.update_event(body),
            PERF_RECORD_COMPRESSED | PERF_RECORD_COMPRESSED2 => self.add_compressed(record, offset),
            _ => Some(()),
        };
        Ok(parsed.is_some())
    }

    /// An attribute that comes after a sample is refused, since it would change how that sample is read.
    fn add_attribute(&mut self, mut body: Fields<'_>) -> Result<bool, Error> {
        if self.event_counts.is_empty()
            && let Some(attribute) = Attribute::parse(&mut body)
        {
            self.header.attributes.add(attribute, body)?;
            return Ok(true);
        }
        Ok(false)
    }

    fn add_lost_records(&mut self, mut body: Fields<'_>) -> Option<()> {
        let _event_id = body.u64()?;
        self.lost_records = self.lost_records.saturating_add(body.u64()?);
        Some(())
    }

    fn add_lost_samples(&mut self, mut body: Fields<'_>) -> Option<()> {
        self.lost_samples = self.lost_samples.saturating_add(body.u64()?);
        Some(())
    }

    fn add_feature(&mut self, mut body: Fields<'_>) -> Option<()> {
        let feature = body.u64()?;
        self.header.features.add(feature, body, &mut self.header.attributes);
        Some(())
    }

    fn update_event(&mut self, mut body: Fields<'_>) -> Option<()> {
        let update_type = body.u64()?;
        let id = body.u64()?;
        let attributes = &mut self.header.attributes;
        if update_type == PERF_EVENT_UPDATE_NAME
            && let Some(event) = attributes.event(Some(id))
        {
            attributes.list[event.index()].name = Some(String::from_utf8_lossy(body.until_nul()).into());
        }
        Some(())
    }

    fn add_compressed(&mut self, record: PerfRecord<'_>, offset: u64) -> Option<()> {
        let mut contents = offset + PerfEventHeader::STRUCT_SIZE as u64..offset + u64::from(record.len);
        // The second kind of record is padded, so it begins with the true length.
        if record.record_type == PERF_RECORD_COMPRESSED2 {
            let len = record.body.peek_word(0)?;
            contents.start += WORD_LEN;
            contents.end = contents.end.min(contents.start.saturating_add(len));
        }
        self.compressed_ranges.push(contents);
        Some(())
    }

    /// Gives each mapping without a build id the one that the header lists for its path.
    fn fill_in_build_ids(&mut self) {
        for timed in &mut self.changes {
            if let ProcessChange::Mmap(mmap) = &mut timed.change
                && mmap.build_id.is_none()
                && let Some(build_id) = self.header.features.build_ids.get(self.strings.bytes(mmap.path))
            {
                mmap.build_id = Some(self.strings.add(build_id));
            }
        }
    }

    fn check_limits(&self) -> Result<(), Error> {
        limits::GROUP_LEN.check(self.longest_group)?;
        self.strings.check_size()?;
        self.thread_spans.check_size()?;
        limits::RECORDS.check(self.deferred_chains.cookie_count())?;
        // Changes and totals count double, since they take more memory than a range.
        limits::RECORDS.check(2 * (self.changes.len() + self.saved_totals) + self.compressed_ranges.len())
    }
}

/// Two types of record are followed by data that their own length leaves out. Neither is of use here.
/// Returns the length of that data, or `None` for any other type.
#[inline]
fn trailing_data_len(record: PerfRecord<'_>) -> Option<u64> {
    let mut body = record.body;
    match record.record_type {
        PERF_RECORD_HEADER_TRACING_DATA => {
            Some(u64::from(body.u32().unwrap_or(0)).next_multiple_of(WORD_LEN))
        }
        PERF_RECORD_AUXTRACE => Some(body.u64().unwrap_or(0)),
        _ => None,
    }
}
