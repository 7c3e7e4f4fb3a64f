//! What perf was asked to record of each event.

use super::fields::Fields;
use crate::limits;
use foldhash::HashMap;
use linux_perf_event_reader::Endianness;
use linux_perf_event_reader::{PerfEventAttr, RecordParseInfo};
use pmcconv_model::{Error, EventId};

const HARDWARE: [&str; 10] = [
    "cycles",
    "instructions",
    "cache-references",
    "cache-misses",
    "branches",
    "branch-misses",
    "bus-cycles",
    "stalled-cycles-frontend",
    "stalled-cycles-backend",
    "ref-cycles",
];
const SOFTWARE: [&str; 10] = [
    "cpu-clock",
    "task-clock",
    "page-faults",
    "context-switches",
    "cpu-migrations",
    "minor-faults",
    "major-faults",
    "alignment-faults",
    "emulation-faults",
    "dummy",
];
const FLAG_INHERIT: u64 = 1 << 1;
const FLAG_FREQUENCY: u64 = 1 << 10;
const FLAG_SAMPLE_ID_ALL: u64 = 1 << 18;

pub(super) struct Attribute {
    pub name: Option<String>,
    kind: u32,
    pub config: u64,
    /// 0 if it varies.
    pub period: u64,
    pub sample_type: u64,
    pub read_format: u64,
    pub branch_type: u64,
    pub user_registers: u64,
    pub is_inherited: bool,
    /// For the records that are not samples.
    pub parse_info: RecordParseInfo,
}

impl Attribute {
    /// Reads a `perf_event_attr` and moves past it.
    pub fn parse(fields: &mut Fields<'_>) -> Option<Self> {
        let (kind, len) =
            ({ *fields }.u32()?, { *fields }.take(8).and_then(|mut head| head.u32().and(head.u32()))?);
        let stored = fields.take(len.max(64).into())?;
        let word = |index: u64| {
            let mut words = stored;
            words.words(index).and_then(|_| words.u64()).unwrap_or(0)
        };
        // C bit-fields start at the other end of a big-endian word.
        let flags = if fields.is_big_endian { word(5).reverse_bits() } else { word(5) };
        let endian = if fields.is_big_endian { Endianness::BigEndian } else { Endianness::LittleEndian };
        // The crate refuses events and clocks that it does not know, so it gets only what it needs.
        let needed = [64 << 32, 0, 0, word(3), 0, flags & FLAG_SAMPLE_ID_ALL, 0, 0].map(u64::to_le_bytes);
        let (needed, _) = PerfEventAttr::parse::<_, byteorder::LittleEndian>(needed.as_flattened()).ok()?;
        Some(Self {
            name: None,
            kind,
            config: word(1),
            period: if flags & FLAG_FREQUENCY == 0 { word(2) } else { 0 },
            sample_type: word(3),
            read_format: word(4),
            branch_type: word(9),
            user_registers: word(10).count_ones().into(),
            is_inherited: flags & FLAG_INHERIT != 0,
            parse_info: RecordParseInfo::new(&needed, endian),
        })
    }

    /// For files that do not name their events.
    pub fn standard_name(&self) -> Option<&'static str> {
        [HARDWARE, SOFTWARE].get(self.kind as usize)?.get(self.config as u32 as usize).copied()
    }
}

#[derive(Default)]
pub(super) struct Attributes {
    pub list: Vec<Attribute>,
    /// The kernel gives an event one id for each CPU or thread.
    by_id: HashMap<u64, EventId>,
}

impl Attributes {
    pub fn add(&mut self, attribute: Attribute, mut ids: Fields<'_>) -> Result<(), Error> {
        let event = EventId::at(self.list.len());
        self.list.push(attribute);
        self.by_id.extend(std::iter::from_fn(|| ids.u64()).map(|id| (id, event)));
        limits::EVENTS.check(self.list.len())?;
        limits::RECORDS.check(self.by_id.len())
    }

    #[inline]
    pub fn event(&self, id: Option<u64>) -> Option<EventId> {
        match id {
            _ if self.list.len() == 1 => Some(EventId(0)),
            // perf makes some records up itself, with id 0.
            None | Some(0) if !self.list.is_empty() => Some(EventId(0)),
            _ => self.by_id.get(&id?).copied(),
        }
    }
}
