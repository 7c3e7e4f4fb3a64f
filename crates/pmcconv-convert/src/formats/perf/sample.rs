//! The body of a sample record. The crate's parser drops weights and data sources, and misreads groups.

use super::attribute::{Attribute, Attributes};
use super::fields::Fields;
use super::scan::Totals;
use crate::formats::data_sources;
use pmcconv_model::EventId;

const IP: u64 = 1;
const TID: u64 = 1 << 1;
pub(super) const TIME: u64 = 1 << 2;
const ADDRESS: u64 = 1 << 3;
const READ: u64 = 1 << 4;
const CALL_CHAIN: u64 = 1 << 5;
const ID: u64 = 1 << 6;
const CPU: u64 = 1 << 7;
const PERIOD: u64 = 1 << 8;
const STREAM_ID: u64 = 1 << 9;
const RAW: u64 = 1 << 10;
const BRANCHES: u64 = 1 << 11;
const USER_REGISTERS: u64 = 1 << 12;
pub(super) const USER_STACK: u64 = 1 << 13;
const WEIGHT: u64 = 1 << 14;
const DATA_SOURCE: u64 = 1 << 15;
const IDENTIFIER: u64 = 1 << 16;
const WEIGHT_STRUCT: u64 = 1 << 24;

const READ_TIMES: u64 = 0b11;
const READ_ID: u64 = 1 << 2;
const READ_GROUP: u64 = 1 << 3;
const READ_LOST: u64 = 1 << 4;
const BRANCH_INDEX: u64 = 1 << 17;
const BRANCH_COUNTERS: u64 = 1 << 19;

pub(super) struct SampleBody<'a> {
    pub event: EventId,
    pub attribute: &'a Attribute,
    pub ip: Option<u64>,
    pub pid: i32,
    pub tid: Option<u32>,
    pub time: i64,
    pub cpu: Option<u32>,
    pub period: u64,
    /// The ids and running totals of the events that were read with it.
    pub readings: Vec<(u64, u64)>,
    pub chain: Fields<'a>,
    pub data_address: Option<u64>,
    pub weight: Option<u64>,
    pub data_source: Option<u64>,
}

impl<'a> SampleBody<'a> {
    #[inline]
    pub fn parse(mut f: Fields<'a>, attributes: &'a Attributes) -> Option<Self> {
        // perf sees to it that the id is at the same place for all events.
        let first = attributes.list.first()?.sample_type;
        let before_id =
            if first & IDENTIFIER != 0 { 0 } else { (first & (IP | TID | TIME | ADDRESS)).count_ones() };
        let mut at_id = f;
        let id = (first & (ID | IDENTIFIER) != 0)
            .then(|| at_id.words(before_id.into()).and_then(|_| at_id.u64()))
            .flatten();
        let event = attributes.event(id)?;
        let attribute = &attributes.list[event.index()];
        let has = |field| attribute.sample_type & field != 0;
        let word = |f: &mut Fields<'_>, field| if has(field) { f.u64().map(Some) } else { Some(None) };
        let halves =
            |f: &mut Fields<'_>, field| if has(field) { f.u32().zip(f.u32()).map(Some) } else { Some(None) };

        word(&mut f, IDENTIFIER)?;
        let (ip, thread, time) = (word(&mut f, IP)?, halves(&mut f, TID)?, word(&mut f, TIME)?);
        let (data_address, _, _) = (word(&mut f, ADDRESS)?, word(&mut f, ID)?, word(&mut f, STREAM_ID)?);
        let (cpu, period) = (halves(&mut f, CPU)?, word(&mut f, PERIOD)?);
        let readings = if has(READ) { readings(&mut f, attribute.read_format)? } else { Vec::new() };
        let depth = word(&mut f, CALL_CHAIN)?.unwrap_or(0);
        let chain = f.words(depth)?;
        if has(WEIGHT | WEIGHT_STRUCT | DATA_SOURCE) {
            skip_to_weight(&mut f, attribute)?;
        }
        // The struct's first field is the latency, and is the word's low half in either byte order.
        let weight = word(&mut f, WEIGHT | WEIGHT_STRUCT)?
            .map(|w| if has(WEIGHT_STRUCT) { w & 0xFFFF_FFFF } else { w });
        Some(Self {
            event,
            attribute,
            ip,
            pid: thread.map_or(-1, |(pid, _)| pid as i32),
            tid: thread.map(|(_, tid)| tid),
            time: time.unwrap_or(0) as i64,
            cpu: cpu.map(|(cpu, _)| cpu),
            period: period.unwrap_or(attribute.period),
            readings,
            chain,
            data_address: data_address.filter(|&address| address != 0),
            weight: weight.filter(|&weight| weight != 0),
            data_source: word(&mut f, DATA_SOURCE)?,
        })
    }

    pub fn has_access(&self) -> bool {
        self.data_address.is_some() || self.weight.is_some()
    }

    /// Visits the events that it is a sample of, with their periods. With a group read, those are
    /// the events whose totals have risen since `totals`.
    #[inline]
    pub fn for_each_event(
        &self,
        attributes: &Attributes,
        totals: &mut Totals,
        mut visit: impl FnMut(EventId, u64),
    ) {
        if self.readings.is_empty() {
            return visit(self.event, self.period);
        }
        for &(id, total) in &self.readings {
            let rise = total.saturating_sub(totals.insert(self.reading_key(id), total).unwrap_or(0));
            if let Some(event) = attributes.event(Some(id)).filter(|_| rise > 0) {
                visit(event, rise);
            }
        }
    }

    /// What a running total belongs to: an inherited event counts for each thread apart.
    pub fn reading_key(&self, id: u64) -> (u64, Option<u32>) {
        (id, self.tid.filter(|_| self.attribute.is_inherited))
    }
}

/// Without ids the totals cannot be told apart, and the sample stands for its own event alone.
fn readings(f: &mut Fields<'_>, format: u64) -> Option<Vec<(u64, u64)>> {
    let (times, is_group) = (u64::from((format & READ_TIMES).count_ones()), format & READ_GROUP != 0);
    let count = if is_group { f.u64()? } else { 1 };
    f.words(if is_group { times } else { 0 })?;
    let mut readings = Vec::new();
    for _ in 0..count {
        let value = f.u64()?;
        f.words(if is_group { 0 } else { times })?;
        if format & READ_ID != 0 {
            readings.push((f.u64()?, value));
        }
        f.words((format & READ_LOST != 0).into())?;
    }
    Some(readings)
}

fn skip_to_weight(f: &mut Fields<'_>, attribute: &Attribute) -> Option<()> {
    let (has, branches_have) =
        (|field| attribute.sample_type & field != 0, |field| attribute.branch_type & field != 0);
    if has(RAW) {
        let len = f.u32()?;
        f.take(len.into())?;
    }
    if has(BRANCHES) {
        let count = f.u64()?;
        f.words(branches_have(BRANCH_INDEX).into())?;
        f.words(count.checked_mul(3 + u64::from(branches_have(BRANCH_COUNTERS)))?)?;
    }
    if has(USER_REGISTERS) && f.u64()? != 0 {
        f.words(attribute.user_registers)?;
    }
    if has(USER_STACK) {
        let len = f.u64()?;
        f.take(len)?;
        f.words((len != 0).into())?;
    }
    Some(())
}

/// Decodes `perf_mem_data_src`: its level number if it has one, or else its older level bits.
pub(super) fn data_source(bits: u64) -> Option<&'static str> {
    const BY_BIT: [&str; 11] = [
        data_sources::L1,
        data_sources::FILL_BUFFER,
        data_sources::L2,
        data_sources::L3,
        data_sources::LOCAL_DRAM,
        data_sources::REMOTE_DRAM,
        data_sources::REMOTE_DRAM,
        data_sources::REMOTE_CACHE,
        data_sources::REMOTE_CACHE,
        data_sources::IO,
        data_sources::UNCACHED,
    ];
    let (levels, is_remote) = (bits >> 5 & 0x3FFF, bits >> 37 & 1 != 0);
    let level = match bits >> 33 & 0xF {
        1..=4 | 0xB if is_remote => data_sources::REMOTE_CACHE,
        number @ 1..=4 => {
            [data_sources::L1, data_sources::L2, data_sources::L3, data_sources::L4][number as usize - 1]
        }
        8 => data_sources::UNCACHED,
        9 => data_sources::EXTENSION,
        0xA => data_sources::IO,
        5 | 6 | 0xB => data_sources::OTHER_CACHE,
        0xC => data_sources::FILL_BUFFER,
        0xD if is_remote => data_sources::REMOTE_DRAM,
        0xD => data_sources::LOCAL_DRAM,
        0xE => data_sources::PERSISTENT,
        _ => *BY_BIT.get((levels >> 3).trailing_zeros() as usize)?,
    };
    let only_missed = levels & 0b110 == 0b100;
    Some(match level {
        data_sources::L1 if only_missed => data_sources::L1_MISS,
        data_sources::L2 | data_sources::L3 | data_sources::L4 if only_missed => data_sources::CACHE_MISS,
        _ => level,
    })
}
