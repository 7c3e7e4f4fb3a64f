//! The body of a sample record. It is parsed here because `linux-perf-event-reader` drops weights and
//! data sources, and misreads groups.

use super::attribute::{Attribute, Attributes};
use super::fields::Fields;
use super::group_read::{CounterReading, RunningTotals, parse_readings};
use linux_perf_event_reader::constants::{
    PERF_SAMPLE_ADDR, PERF_SAMPLE_BRANCH_HW_INDEX, PERF_SAMPLE_BRANCH_STACK, PERF_SAMPLE_CALLCHAIN,
    PERF_SAMPLE_CPU, PERF_SAMPLE_DATA_SRC, PERF_SAMPLE_ID, PERF_SAMPLE_IDENTIFIER, PERF_SAMPLE_IP,
    PERF_SAMPLE_PERIOD, PERF_SAMPLE_RAW, PERF_SAMPLE_READ, PERF_SAMPLE_REGS_USER, PERF_SAMPLE_STACK_USER,
    PERF_SAMPLE_STREAM_ID, PERF_SAMPLE_TID, PERF_SAMPLE_TIME, PERF_SAMPLE_WEIGHT, PERF_SAMPLE_WEIGHT_STRUCT,
};
use pmcconv_model::EventId;

const PERF_SAMPLE_BRANCH_COUNTERS: u64 = 1 << 19;
/// A branch is its source, its target and its flags.
const WORDS_IN_BRANCH: u64 = 3;
/// A sample that does not say whose it is has this pid.
const UNKNOWN_PID: i32 = -1;

pub(super) struct PerfSample<'a> {
    /// The event that took the sample.
    pub event: EventId,
    /// The address of the interrupted instruction.
    pub ip: Option<u64>,
    pub pid: i32,
    pub tid: Option<u32>,
    pub time: i64,
    pub cpu: Option<u32>,
    pub period: u64,
    /// The running totals of the events that were read with it.
    pub readings: Vec<CounterReading>,
    pub call_chain: Fields<'a>,
    pub data_address: Option<u64>,
    pub latency: Option<u64>,
    /// A `perf_mem_data_src`.
    pub data_source: Option<u64>,
    /// The end of the record, after the last field that is understood.
    pub unread: Fields<'a>,
}

impl<'a> PerfSample<'a> {
    /// Reads the fields that the event's attribute asks for, in the order of perf_event_open(2).
    #[inline]
    pub fn parse(mut fields: Fields<'a>, attributes: &Attributes) -> Option<Self> {
        let event = attributes.event(peek_id(fields, attributes.list.first()?))?;
        let attribute = &attributes.list[event.index()];
        let has = |field| attribute.samples_have(field);

        fields.take_words(has(PERF_SAMPLE_IDENTIFIER).into())?;
        let ip = if has(PERF_SAMPLE_IP) { Some(fields.u64()?) } else { None };
        let pid = if has(PERF_SAMPLE_TID) { fields.u32()? as i32 } else { UNKNOWN_PID };
        let tid = if has(PERF_SAMPLE_TID) { Some(fields.u32()?) } else { None };
        let time = if has(PERF_SAMPLE_TIME) { fields.u64()? as i64 } else { 0 };
        let data_address = if has(PERF_SAMPLE_ADDR) { unless_zero(fields.u64()?) } else { None };
        fields.take_words(has(PERF_SAMPLE_ID).into())?;
        fields.take_words(has(PERF_SAMPLE_STREAM_ID).into())?;
        // The CPU's number is padded to a whole word.
        let cpu = if has(PERF_SAMPLE_CPU) { fields.take_words(1)?.u32() } else { None };
        let period = if has(PERF_SAMPLE_PERIOD) { fields.u64()? } else { attribute.period };
        let readings =
            if has(PERF_SAMPLE_READ) { parse_readings(&mut fields, attribute, tid)? } else { Vec::new() };
        let depth = if has(PERF_SAMPLE_CALLCHAIN) { fields.u64()? } else { 0 };
        let call_chain = fields.take_words(depth)?;

        if has(PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_DATA_SRC) {
            skip_to_weight(&mut fields, attribute)?;
        } else if !fields.rest.is_empty() {
            // Nothing after the chain is needed, so a fault there does not cost the sample.
            let _ = skip_to_weight(&mut fields, attribute);
        }
        let latency = if has(PERF_SAMPLE_WEIGHT_STRUCT) {
            // The struct's latency is the low half of the word, in either byte order.
            unless_zero(fields.u64()? & u64::from(u32::MAX))
        } else if has(PERF_SAMPLE_WEIGHT) {
            unless_zero(fields.u64()?)
        } else {
            None
        };
        let data_source = if has(PERF_SAMPLE_DATA_SRC) { Some(fields.u64()?) } else { None };

        Some(Self {
            event,
            ip,
            pid,
            tid,
            time,
            cpu,
            period,
            readings,
            call_chain,
            data_address,
            latency,
            data_source,
            unread: fields,
        })
    }

    /// Tells whether the sample describes a memory access.
    pub fn has_access(&self) -> bool {
        self.data_address.is_some() || self.latency.is_some()
    }

    /// Visits each event that this is a sample of, with its period. With a group read, those are the
    /// events whose counters have risen above `totals`, which are brought up to date.
    #[inline]
    pub fn for_each_event(
        &self,
        attributes: &Attributes,
        totals: &mut RunningTotals,
        mut visit: impl FnMut(EventId, u64),
    ) {
        if self.readings.is_empty() {
            visit(self.event, self.period);
        }
        for reading in &self.readings {
            let previous_total = totals.insert(reading.counter, reading.total).unwrap_or(0);
            if reading.total > previous_total
                && let Some(event) = attributes.event(Some(reading.counter.id))
            {
                visit(event, reading.total - previous_total);
            }
        }
    }
}

/// The kernel writes 0 for an address or a latency that it does not know.
#[inline]
fn unless_zero(value: u64) -> Option<u64> {
    (value != 0).then_some(value)
}

/// Finds the id that tells which event took a sample. perf sees to it that the id is at the same place
/// for all events, so any attribute shows where it is.
#[inline]
fn peek_id(body: Fields<'_>, attribute: &Attribute) -> Option<u64> {
    const FIELDS_BEFORE_ID: u64 = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
    if attribute.samples_have(PERF_SAMPLE_IDENTIFIER) {
        body.peek_word(0)
    } else if attribute.samples_have(PERF_SAMPLE_ID) {
        body.peek_word((attribute.sample_type & FIELDS_BEFORE_ID).count_ones().into())
    } else {
        None
    }
}

/// Moves past the fields between the call chain and the weight, none of which is used.
fn skip_to_weight(fields: &mut Fields<'_>, attribute: &Attribute) -> Option<()> {
    if attribute.samples_have(PERF_SAMPLE_RAW) {
        let len = fields.u32()?;
        fields.take(len.into())?;
    }
    if attribute.samples_have(PERF_SAMPLE_BRANCH_STACK) {
        let has_index = attribute.branch_type & PERF_SAMPLE_BRANCH_HW_INDEX != 0;
        let has_counters = attribute.branch_type & PERF_SAMPLE_BRANCH_COUNTERS != 0;
        let branches = fields.u64()?;
        fields.take_words(has_index.into())?;
        fields.take_words(branches.checked_mul(WORDS_IN_BRANCH + u64::from(has_counters))?)?;
    }
    if attribute.samples_have(PERF_SAMPLE_REGS_USER) {
        // A kernel thread has no user registers, and then the ABI is 0.
        let abi = fields.u64()?;
        if abi != 0 {
            fields.take_words(attribute.user_register_count)?;
        }
    }
    if attribute.samples_have(PERF_SAMPLE_STACK_USER) {
        let len = fields.u64()?;
        if len != 0 {
            fields.take(len)?;
            let _filled_len = fields.u64()?;
        }
    }
    Some(())
}
