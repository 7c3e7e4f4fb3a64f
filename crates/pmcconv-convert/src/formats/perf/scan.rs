//! The first pass over perf's records.

use super::attribute::Attribute;
use super::fields::Fields;
use super::header::Header;
use super::sample::SampleBody;
use crate::history::linux::{Change, Map};
use crate::history::{KERNEL_PID, RawTime, ThreadKey, ThreadSpans};
use crate::input::blocks::Blocks;
use crate::input::damage::Damage;
use crate::input::store::Store;
use crate::input::strings::StringInterner;
use crate::limits;
use foldhash::HashMap;
use linux_perf_event_reader::{
    CpuMode, EventRecord, Mmap2FileId, PerfEventHeader, RawData, RawEventRecord, RecordType,
};
use pmcconv_model::Error;
use std::ops::Range;

pub(super) const SAMPLE: u32 = 9;
const MMAP: u32 = 1;
const LOST: u32 = 2;
const COMM: u32 = 3;
const EXIT: u32 = 4;
const FORK: u32 = 7;
const MMAP_2: u32 = 10;
const LOST_SAMPLES: u32 = 13;
const ATTRIBUTE: u32 = 64;
const TRACING_DATA: u32 = 66;
const BUILD_ID: u32 = 67;
const AUX_TRACE: u32 = 71;
const EVENT_UPDATE: u32 = 78;
const FEATURE: u32 = 80;
const COMPRESSED: u32 = 81;
const COMPRESSED_2: u32 = 83;
const HIGHEST_TYPE: u32 = 255;

const MISC_DATA_OR_MADE_UP: u16 = 1 << 13;
const MISC_BUILD_ID: u16 = 1 << 14;
const UPDATE_NAME: u64 = 2;
const WINDOW_LEN: usize = 256 << 10;

/// The first record of `bytes`, with its length.
#[inline]
pub(super) fn frame(bytes: Fields<'_>) -> Option<(PerfEventHeader, Fields<'_>)> {
    let header = match bytes.is_big_endian {
        true => PerfEventHeader::parse::<_, byteorder::BigEndian>(bytes.rest),
        false => PerfEventHeader::parse::<_, byteorder::LittleEndian>(bytes.rest),
    };
    let header = header.ok().filter(|header| (1..=HIGHEST_TYPE).contains(&header.type_))?;
    Some((
        header,
        Fields { rest: bytes.rest.get(PerfEventHeader::STRUCT_SIZE..header.size.into())?, ..bytes },
    ))
}

/// The running total of one event, by [`SampleBody::reading_key`].
pub(super) type Totals = HashMap<(u64, Option<u32>), u64>;

/// The records of one store: the file, or what its compressed records unpack to.
#[derive(Default)]
pub(super) struct Part {
    pub blocks: Blocks,
    /// By a block's offset: the totals before it, of the events that it reads.
    pub totals_before: HashMap<u64, Totals>,
}

#[derive(Default)]
pub(super) struct Scan {
    pub header: Header,
    pub damage: Damage,
    pub thread_spans: ThreadSpans,
    pub changes: Vec<(RawTime, Change)>,
    pub texts: StringInterner,
    /// By event: samples, and the sum of their periods.
    pub counts: Vec<(u64, u128)>,
    pub has_accesses: bool,
    pub has_cpus: bool,
    pub has_kernel: bool,
    /// Records that did not fit the buffer, and samples that were dropped otherwise.
    pub lost: (u64, u64),
    /// Where the pieces of the zstd stream lie.
    pub packed: Vec<Range<u64>>,
    totals: Totals,
    kept_totals: usize,
    /// Each event that is read with a sample gets a copy of its stack.
    longest_group: usize,
}

impl Scan {
    pub fn new(header: Header, damage: Damage) -> Self {
        Self { header, damage, ..Self::default() }
    }

    pub fn walk(&mut self, store: &Store, range: Range<u64>) -> Result<Part, Error> {
        let (mut part, mut offset, mut buffer) = (Part::default(), range.start, Vec::new());
        while offset < range.end {
            let window = store.read(
                offset,
                WINDOW_LEN.min((range.end - offset).try_into().unwrap_or(WINDOW_LEN)),
                &mut buffer,
            )?;
            let (mut rest, window_start) = (self.header.fields(window), offset);
            while let Some((header, body)) = frame(rest) {
                let payload = self.add(&header, body, offset, &mut part)?;
                let len = payload.saturating_add(header.size.into());
                offset = offset.saturating_add(len);
                if rest.take(len).is_none() {
                    break;
                }
            }
            if offset == window_start {
                // Records have no magic number to find the next one by.
                self.damage
                    .add(format!("at byte {offset}: a record is cut off or corrupt"), range.end - offset);
                break;
            }
            limits::GROUP_LEN.check(self.longest_group)?;
            self.texts.check_size()?;
            self.thread_spans.check_size()?;
            limits::RECORDS.check(2 * self.changes.len() + self.packed.len() + 2 * self.kept_totals)?;
        }
        Ok(part)
    }

    /// Returns how many bytes follow the record and belong to it.
    #[inline]
    fn add(
        &mut self,
        header: &PerfEventHeader,
        mut body: Fields<'_>,
        offset: u64,
        part: &mut Part,
    ) -> Result<u64, Error> {
        let end = offset + u64::from(header.size);
        let understood = match header.type_ {
            SAMPLE => self.add_sample(header, body, offset, part),
            MMAP | MMAP_2 | COMM | EXIT | FORK => self.add_change(header, body),
            LOST => body.u64().and(body.u64()).map(|lost| self.lost.0 = self.lost.0.saturating_add(lost)),
            LOST_SAMPLES => body.u64().map(|lost| self.lost.1 = self.lost.1.saturating_add(lost)),
            // Another event would change how the samples before it are read.
            ATTRIBUTE if !self.counts.is_empty() => None,
            ATTRIBUTE => Attribute::parse(&mut body)
                .map(|attribute| self.header.attributes.add(attribute, body))
                .transpose()?,
            TRACING_DATA => return Ok(body.u32().map_or(0, |len| u64::from(len).next_multiple_of(8))),
            AUX_TRACE => return Ok(body.u64().unwrap_or(0)),
            BUILD_ID => self.header.add_build_id(header.misc, body),
            FEATURE => {
                body.u64().map(|feature| self.header.add_feature(feature, body.rest).unwrap_or_default())
            }
            EVENT_UPDATE => body.u64().zip(body.u64()).map(|(kind, id)| {
                if let Some(event) = self.header.attributes.event(Some(id)).filter(|_| kind == UPDATE_NAME) {
                    self.header.attributes.list[event.index()].name =
                        Some(String::from_utf8_lossy(body.c_text()).into());
                }
            }),
            COMPRESSED => {
                self.packed.push(offset + 8..end);
                Some(())
            }
            COMPRESSED_2 => {
                body.u64().map(|len| self.packed.push(offset + 16..end.min(len.saturating_add(offset + 16))))
            }
            _ => Some(()),
        };
        if understood.is_none() {
            let kind = if header.type_ == SAMPLE { "sample" } else { "record" };
            self.damage
                .add(format!("at byte {offset}: a {kind} does not fit its description"), header.size.into());
        } else if header.type_ != SAMPLE {
            part.blocks.bridge(offset, header.size.into());
        }
        Ok(0)
    }

    #[inline]
    fn add_sample(
        &mut self,
        header: &PerfEventHeader,
        body: Fields<'_>,
        offset: u64,
        part: &mut Part,
    ) -> Option<()> {
        let attributes = &self.header.attributes;
        let sample = SampleBody::parse(body, attributes)?;
        self.thread_spans.add(ThreadKey::new(sample.pid, sample.tid), sample.time);
        part.blocks.add(offset, header.size.into(), sample.time, true);
        self.has_accesses |= sample.has_access();
        self.longest_group = self.longest_group.max(sample.readings.len());
        self.has_cpus |= sample.cpu.is_some();
        self.has_kernel |= CpuMode::from_misc(header.misc) == CpuMode::Kernel;
        self.counts.resize(attributes.list.len(), (0, 0));
        let block = part.blocks.0.last()?.offset;
        for &(id, _) in &sample.readings {
            let (key, before) = (sample.reading_key(id), part.totals_before.entry(block).or_default());
            self.kept_totals += usize::from(!before.contains_key(&key));
            before.entry(key).or_insert_with(|| self.totals.get(&key).copied().unwrap_or(0));
        }
        sample.for_each_event(attributes, &mut self.totals, |event, period| {
            let (samples, events) = &mut self.counts[event.index()];
            (*samples, *events) = (*samples + 1, *events + u128::from(period));
        });
        Some(())
    }

    fn add_change(&mut self, header: &PerfEventHeader, body: Fields<'_>) -> Option<()> {
        // The crate panics on a build id that claims to be longer than its field.
        if header.type_ == MMAP_2 && header.misc & MISC_BUILD_ID != 0 && *body.rest.get(32)? > 20 {
            return None;
        }
        let attributes = &self.header.attributes;
        let raw = |attribute: &Attribute| {
            RawEventRecord::new(
                RecordType(header.type_),
                header.misc,
                RawData::Single(body.rest),
                attribute.parse_info,
            )
        };
        let first = raw(attributes.list.first()?);
        let record = attributes.event(first.id()).map_or(first, |event| raw(&attributes.list[event.index()]));
        let (texts, is_flagged) = (&mut self.texts, header.misc & MISC_DATA_OR_MADE_UP != 0);
        let mut map = |pid,
                       mode,
                       (start, len, file_offset): (u64, u64, u64),
                       path: RawData<'_>,
                       inode,
                       id: Option<&[u8]>| {
            let pid = if mode == CpuMode::Kernel { KERNEL_PID } else { pid };
            let (path, build_id) = (texts.add(&path.as_slice()), id.map(|id| texts.add(id)));
            Change::Map(Map {
                pid,
                start,
                end: start.saturating_add(len),
                file_offset,
                inode,
                path,
                build_id,
                is_data: is_flagged,
            })
        };
        let moment = record.timestamp().unwrap_or(0) as RawTime;
        let change = match record.parse().ok()? {
            EventRecord::Mmap(m) => {
                map(m.pid, m.cpu_mode, (m.address, m.length, m.page_offset), m.path, 0, None)
            }
            EventRecord::Mmap2(m) => {
                let (inode, build_id) = match &m.file_id {
                    Mmap2FileId::InodeAndVersion(file) => (file.inode, None),
                    Mmap2FileId::BuildId(id) => (0, Some(&id[..])),
                };
                map(m.pid, m.cpu_mode, (m.address, m.length, m.page_offset), m.path, inode, build_id)
            }
            EventRecord::Comm(comm) => match (comm.pid, texts.add(&comm.name.as_slice())) {
                (pid, name) if comm.is_execve => Change::Exec { pid, name },
                (pid, name) if pid == comm.tid => Change::Rename { pid, name },
                (pid, name) => Change::NameThread { pid, tid: comm.tid as u32, name },
            },
            // perf makes up forks for what was already running, and names and maps those itself.
            EventRecord::Fork(_) if is_flagged || moment == 0 => return Some(()),
            EventRecord::Fork(fork) if fork.pid == fork.tid => {
                Change::Fork { parent: fork.ppid, child: fork.pid }
            }
            EventRecord::Fork(fork) => {
                Change::NewThread { pid: fork.pid, creator: fork.ptid as u32, tid: fork.tid as u32 }
            }
            EventRecord::Exit(exit) if exit.pid == exit.tid && moment != 0 => Change::Exit { pid: exit.pid },
            _ => return Some(()),
        };
        self.changes.push((moment, change));
        Some(())
    }
}
