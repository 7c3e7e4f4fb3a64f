//! Group reads: the running totals of several events that one sample can carry.
//!
//! With `perf record -e '{cycles,instructions}:S'`, only `cycles` takes samples, and each of those
//! holds the totals of both counters. An event's period is the rise in its total since the last sample.

use super::attribute::Attribute;
use super::fields::Fields;
use foldhash::HashMap;
use linux_perf_event_reader::constants::{
    PERF_FORMAT_GROUP, PERF_FORMAT_ID, PERF_FORMAT_TOTAL_TIME_ENABLED, PERF_FORMAT_TOTAL_TIME_RUNNING,
};

const PERF_FORMAT_LOST: u64 = 1 << 4;

/// What has a running total of its own.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct CounterKey {
    /// The kernel's id for the event.
    pub id: u64,
    /// This is set for an inherited event, which counts for each thread apart.
    tid: Option<u32>,
}

pub(super) type RunningTotals = HashMap<CounterKey, u64>;

pub(super) struct CounterReading {
    pub counter: CounterKey,
    pub total: u64,
}

/// Reads a sample's `PERF_SAMPLE_READ` field. Totals without ids cannot be told apart, so those give
/// no readings, and the sample stands for its own event alone.
pub(super) fn parse_readings(
    fields: &mut Fields<'_>,
    attribute: &Attribute,
    sample_tid: Option<u32>,
) -> Option<Vec<CounterReading>> {
    let has = |flag| attribute.read_format & flag != 0;
    let tid = if attribute.is_inherited { sample_tid } else { None };
    let is_group = has(PERF_FORMAT_GROUP);
    let time_words =
        u64::from(has(PERF_FORMAT_TOTAL_TIME_ENABLED)) + u64::from(has(PERF_FORMAT_TOTAL_TIME_RUNNING));

    // A group has its times before all of its totals, and a single counter has them after its total.
    let count = if is_group { fields.u64()? } else { 1 };
    if is_group {
        fields.take_words(time_words)?;
    }
    let mut readings = Vec::new();
    for _ in 0..count {
        let total = fields.u64()?;
        if !is_group {
            fields.take_words(time_words)?;
        }
        if has(PERF_FORMAT_ID) {
            readings.push(CounterReading { counter: CounterKey { id: fields.u64()?, tid }, total });
        }
        if has(PERF_FORMAT_LOST) {
            let _lost_samples = fields.u64()?;
        }
    }
    Some(readings)
}
