//! What perf was asked to record of each event. Linux calls that the event's attributes.

use super::fields::Fields;
use crate::limits;
use byteorder::LittleEndian;
use foldhash::HashMap;
use linux_perf_event_reader::constants::{
    ATTR_FLAG_BIT_FREQ, ATTR_FLAG_BIT_INHERIT, ATTR_FLAG_BIT_SAMPLE_ID_ALL, PERF_ATTR_SIZE_VER0,
};
use linux_perf_event_reader::{Endianness, PerfEventAttr, RecordParseInfo};
use pmcconv_model::{Error, EventId};

// These are the places of the fields of `perf_event_attr`, counted in words.
const TYPE_AND_SIZE_WORD: u64 = 0;
const CONFIG_WORD: u64 = 1;
const PERIOD_WORD: u64 = 2;
const SAMPLE_TYPE_WORD: u64 = 3;
const READ_FORMAT_WORD: u64 = 4;
const FLAGS_WORD: u64 = 5;
const BRANCH_TYPE_WORD: u64 = 9;
const USER_REGISTERS_WORD: u64 = 10;

const PERF_TYPE_HARDWARE: u32 = 0;
const PERF_TYPE_SOFTWARE: u32 = 1;

/// perf's names for the hardware events, in the order of their config numbers.
const HARDWARE_NAMES: [&str; 10] = [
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
/// perf's names for the software events, in the order of their config numbers.
const SOFTWARE_NAMES: [&str; 10] = [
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

/// The parts of a `perf_event_attr` that matter here.
pub(super) struct Attribute {
    /// The name is stored apart from the rest, and old files have none.
    pub name: Option<String>,
    event_type: u32,
    /// The event's number within its type.
    pub config: u64,
    /// This is 0 if the period varies.
    pub period: u64,
    /// The `PERF_SAMPLE_*` bits, which say what fields a sample has.
    pub sample_type: u64,
    /// The `PERF_FORMAT_*` bits, which give the layout of a group read.
    pub read_format: u64,
    /// The `PERF_SAMPLE_BRANCH_*` bits, which give the layout of a branch stack.
    pub branch_type: u64,
    pub user_register_count: u64,
    /// Whether new threads get a counter of their own.
    pub is_inherited: bool,
    /// What `linux-perf-event-reader` needs to parse the records that are not samples.
    pub parse_info: RecordParseInfo,
}

impl Attribute {
    /// Reads a `perf_event_attr` and moves past it.
    pub fn parse(fields: &mut Fields<'_>) -> Option<Self> {
        let mut head = *fields;
        let event_type = head.u32()?;
        let len = head.u32()?.max(PERF_ATTR_SIZE_VER0);
        let stored = fields.take(len.into())?;
        // The struct has grown over the years, and a field that an older one lacks is 0.
        let word = |index| stored.peek_word(index).unwrap_or(0);
        // C bit-fields start at the other end of a big-endian word.
        let flags = if stored.is_big_endian { word(FLAGS_WORD).reverse_bits() } else { word(FLAGS_WORD) };
        let has_fixed_period = flags & ATTR_FLAG_BIT_FREQ == 0;
        Some(Self {
            name: None,
            event_type,
            config: word(CONFIG_WORD),
            period: if has_fixed_period { word(PERIOD_WORD) } else { 0 },
            sample_type: word(SAMPLE_TYPE_WORD),
            read_format: word(READ_FORMAT_WORD),
            branch_type: word(BRANCH_TYPE_WORD),
            user_register_count: word(USER_REGISTERS_WORD).count_ones().into(),
            is_inherited: flags & ATTR_FLAG_BIT_INHERIT != 0,
            parse_info: parse_info(word(SAMPLE_TYPE_WORD), flags, stored.is_big_endian)?,
        })
    }

    /// Tells whether its samples have any of these `PERF_SAMPLE_*` fields.
    #[inline]
    pub fn samples_have(&self, fields: u64) -> bool {
        self.sample_type & fields != 0
    }

    /// Returns perf's usual name for the event, for files that do not name their events.
    pub fn standard_name(&self) -> Option<&'static str> {
        let names = match self.event_type {
            PERF_TYPE_HARDWARE => HARDWARE_NAMES,
            PERF_TYPE_SOFTWARE => SOFTWARE_NAMES,
            _ => return None,
        };
        // On a hybrid CPU, the high half of the config says which kind of core counted.
        names.get(self.config as u32 as usize).copied()
    }
}

/// `linux-perf-event-reader` refuses events and clocks that it does not know. So it is given a made-up
/// attribute that has only the fields which decide the layout of records.
fn parse_info(sample_type: u64, flags: u64, is_big_endian: bool) -> Option<RecordParseInfo> {
    let mut words = [0; PERF_ATTR_SIZE_VER0 as usize / size_of::<u64>()];
    words[TYPE_AND_SIZE_WORD as usize] = u64::from(PERF_ATTR_SIZE_VER0) << u32::BITS;
    words[SAMPLE_TYPE_WORD as usize] = sample_type;
    words[FLAGS_WORD as usize] = flags & ATTR_FLAG_BIT_SAMPLE_ID_ALL;
    let bytes = words.map(u64::to_le_bytes);
    let (made_up, _) = PerfEventAttr::parse::<_, LittleEndian>(bytes.as_flattened()).ok()?;
    let endianness = if is_big_endian { Endianness::BigEndian } else { Endianness::LittleEndian };
    Some(RecordParseInfo::new(&made_up, endianness))
}

#[derive(Default)]
pub(super) struct Attributes {
    /// These are in the order of the profile's events.
    pub list: Vec<Attribute>,
    /// The kernel gives an event one id for each CPU or thread, and a record names its event by that.
    events_by_id: HashMap<u64, EventId>,
}

impl Attributes {
    pub fn add(&mut self, attribute: Attribute, ids: Fields<'_>) -> Result<(), Error> {
        let event = EventId::at(self.list.len());
        self.list.push(attribute);
        self.events_by_id.extend(ids.words().map(|id| (id, event)));
        limits::EVENTS.check(self.list.len())?;
        limits::RECORDS.check(self.events_by_id.len())
    }

    /// Returns the event that a record with this id belongs to.
    #[inline]
    pub fn event(&self, id: Option<u64>) -> Option<EventId> {
        match id {
            _ if self.list.len() == 1 => Some(EventId(0)),
            // perf makes some records up itself, and gives those the id 0.
            None | Some(0) if !self.list.is_empty() => Some(EventId(0)),
            _ => self.events_by_id.get(&id?).copied(),
        }
    }
}
