//! CPUs whose clocks disagree with the log's, and how far to move their samples.
//!
//! Each CPU stamps its samples with its own cycle counter. No sample can be taken before the log is opened or
//! after it is closed, so a CPU with such stamps has a clock that is behind or ahead. Left as they are, its
//! samples would fall outside the lifetimes of their processes.
//!
//! The counters of all CPUs start and stop together, which gives an estimate of the error. If CPU 0 has samples
//! from 0 s to 3 s, and CPU 1 from -2 s to 1 s, then CPU 1's are moved 2 s later.

use super::cpu_list::name_cpus;
use crate::formats::hwpmc::clock::Clock;
use crate::formats::hwpmc::kept_record::{KeptRecord, RecordBody};
use crate::formats::hwpmc::sample_tally::CpuSamples;
use crate::history::{RawTime, TimeSpan};
use pmcconv_model::{Cpu, Diagnostic};
use std::collections::BTreeMap;

/// Stamps that are out by less than a tenth of a second are left as they are.
const SLACKS_PER_SECOND: u64 = 10;

/// The times between which a recording's samples must have been taken.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    opened: RawTime,
    closed: Option<RawTime>,
}

impl Bounds {
    /// `records` are in time order. The first counter's time is used too, in case the header's is damaged.
    pub fn new(header_time: RawTime, records: &[&KeptRecord], closed: Option<RawTime>) -> Self {
        let first_counter = records.iter().find(|record| matches!(record.body, RecordBody::Allocate { .. }));
        let opened = first_counter.map_or(header_time, |record| record.time.min(header_time));
        Self { opened, closed }
    }

    fn is_before(self, time: RawTime, slack: RawTime) -> bool {
        time < self.opened.saturating_sub(slack)
    }

    fn is_after(self, time: RawTime, slack: RawTime) -> bool {
        self.closed.is_some_and(|closed| time > closed.saturating_add(slack))
    }

    fn contain(self, span: TimeSpan, slack: RawTime) -> bool {
        !self.is_before(span.earliest, slack) && !self.is_after(span.latest, slack)
    }
}

/// What to add to the stamps of each CPU's samples.
#[derive(Clone, Default)]
pub(super) struct Skew {
    /// This is indexed by CPU. It is empty if all clocks agree.
    shifts: Vec<RawTime>,
}

impl Skew {
    pub fn estimate(cpus: &BTreeMap<Cpu, CpuSamples>, bounds: Bounds, clock: &Clock) -> Self {
        let mut skew = Self::default();
        // In generation A, all CPUs read the same time of day.
        let Clock::Ticks(clock) = clock else {
            return skew;
        };
        let slack = (clock.hz / SLACKS_PER_SECOND) as RawTime;
        let spans = cpus.values().map(|taken| taken.span);
        let in_bounds = spans.filter(|&span| bounds.contain(span, slack)).reduce(TimeSpan::union);
        for (cpu, taken) in cpus {
            if let Some(shift) = shift_into_bounds(taken.span, in_bounds, bounds, slack) {
                skew.shifts.resize(usize::from(cpu.0), 0);
                skew.shifts.push(shift);
            }
        }
        skew
    }

    pub fn is_none(&self) -> bool {
        self.shifts.is_empty()
    }

    /// Returns the time on the log's clock of a sample that `cpu` stamped.
    #[inline(always)]
    pub fn correct(&self, cpu: Cpu, stamp: RawTime) -> RawTime {
        self.shifts.get(usize::from(cpu.0)).map_or(stamp, |&shift| stamp.saturating_add(shift))
    }

    pub fn correct_span(&self, cpu: Cpu, stamps: TimeSpan) -> TimeSpan {
        TimeSpan { earliest: self.correct(cpu, stamps.earliest), latest: self.correct(cpu, stamps.latest) }
    }

    /// Returns the least and the most that is added to any stamp.
    pub fn extremes(&self) -> TimeSpan {
        self.shifts.iter().copied().map(TimeSpan::at).fold(TimeSpan::at(0), TimeSpan::union)
    }

    /// Returns a warning for the CPUs that are behind, and one for those that are ahead.
    pub fn warnings(&self, clock: &Clock) -> impl Iterator<Item = Diagnostic> {
        let TimeSpan { earliest: most_ahead, latest: most_behind } = self.extremes();
        [self.warning(most_behind, clock), self.warning(most_ahead, clock)].into_iter().flatten()
    }

    /// Tells of the CPUs whose shifts have the same sign as `largest`.
    fn warning(&self, largest: RawTime, clock: &Clock) -> Option<Diagnostic> {
        let Clock::Ticks(clock) = clock else {
            return None;
        };
        if largest == 0 {
            return None;
        }
        let numbered = (0..=u16::MAX).map(Cpu).zip(&self.shifts);
        let alike = numbered.filter(|(_, shift)| shift.signum() == largest.signum());
        let cpus: Vec<_> = alike.map(|(cpu, _)| cpu).collect();
        let error = largest.unsigned_abs() as f64 / clock.hz as f64;
        let direction = if largest > 0 { "behind" } else { "ahead of" };
        let bound = if cpus.len() == 1 { "about" } else { "up to" };
        Some(Diagnostic::warning(format!(
            "the clock of {} is {bound} {error:.1} s {direction} the log's; the samples were moved to fit, so \
             their times are estimates, and those near a fork or exec may have the wrong process",
            name_cpus(&cpus)
        )))
    }
}

/// Returns how far to move a CPU's samples, if they are out of bounds. `in_bounds` spans the CPUs that are not.
fn shift_into_bounds(
    span: TimeSpan,
    in_bounds: Option<TimeSpan>,
    bounds: Bounds,
    slack: RawTime,
) -> Option<RawTime> {
    let to_opening = bounds.opened.saturating_sub(span.earliest);
    let to_closing = bounds.closed.map_or(RawTime::MAX, |closed| closed.saturating_sub(span.latest));
    // Samples that last longer than the log have a stray stamp among them, and no shift would make them fit.
    if bounds.contain(span, slack) || to_opening > to_closing.saturating_add(slack) {
        return None;
    }
    let shift = if bounds.is_before(span.earliest, slack) {
        in_bounds.map_or(to_opening, |in_bounds| in_bounds.earliest.saturating_sub(span.earliest))
    } else {
        in_bounds.map_or(to_closing, |in_bounds| in_bounds.latest.saturating_sub(span.latest))
    };
    Some(shift.min(to_closing).max(to_opening))
}
