//! Telling whether counting an event's samples gives other shares than adding up their periods.
//!
//! `perf record -F` varies the period all the time, which does no harm while all code gets its share of
//! the long ones. Functions have no names yet, so the shares are compared by sampled address.

use foldhash::HashMap;
use pmcconv_model::{Diagnostic, DiagnosticKind, Event};

/// Addresses share this many buckets, which bounds the memory. It is a prime, so that they spread evenly.
const BUCKETS: u64 = 4093;
/// Fewer samples than this rank nothing, however they are counted.
const LEAST_SAMPLES: u64 = 50;
/// The periods of a bucket with fewer samples differ from the mean by chance.
const LEAST_IN_BUCKET: u64 = 5;
/// Counting misleads if it gives this share of the profile to the wrong code.
const MISLEADING_SHARE: f64 = 0.2;

#[derive(Clone, Copy, Default)]
struct Bucket {
    samples: u64,
    period_sum: u128,
}

#[derive(Clone, Default)]
pub(crate) struct PeriodsByAddress(HashMap<u64, Bucket>);

impl PeriodsByAddress {
    #[inline]
    pub fn add(&mut self, address: u64, period: u64) {
        let bucket = self.0.entry(address % BUCKETS).or_default();
        bucket.samples += 1;
        bucket.period_sum += u128::from(period);
    }

    /// Tells whether counting samples gives much of the profile to the wrong code.
    fn counting_misleads(&self) -> bool {
        let samples: u64 = self.0.values().map(|bucket| bucket.samples).sum();
        let period_sum: u128 = self.0.values().map(|bucket| bucket.period_sum).sum();
        if samples < LEAST_SAMPLES || period_sum == 0 {
            return false;
        }
        let excess = |bucket: &Bucket| {
            bucket.samples as f64 / samples as f64 - bucket.period_sum as f64 / period_sum as f64
        };
        let telling = self.0.values().filter(|bucket| bucket.samples >= LEAST_IN_BUCKET);
        let mut excesses: Vec<f64> = telling.map(excess).collect();
        // A sum of floats depends on its order, and the table's order is random.
        excesses.sort_by(f64::total_cmp);
        let overstated: f64 = excesses.iter().map(|excess| excess.max(0.0)).sum();
        let understated: f64 = excesses.iter().map(|excess| (-excess).max(0.0)).sum();
        overstated.max(understated) >= MISLEADING_SHARE
    }
}

/// One warning names all the events whose samples mislead when they are counted.
pub(crate) fn varying_periods<'a>(
    events: &[Event],
    periods: impl IntoIterator<Item = &'a PeriodsByAddress>,
) -> Option<Diagnostic> {
    let counted = events.iter().zip(periods);
    let misleading = counted.filter(|(_, periods)| periods.counting_misleads());
    let names: Vec<&str> = misleading.map(|(event, _)| event.name.as_str()).collect();
    if names.is_empty() {
        return None;
    }
    let message = format!(
        "the periods of {} vary so much that counting samples ranks functions wrongly",
        names.join(", ")
    );
    Some(Diagnostic::warning(message).of_kind(DiagnosticKind::VaryingPeriods))
}
