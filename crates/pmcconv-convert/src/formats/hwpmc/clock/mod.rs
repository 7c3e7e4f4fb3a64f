//! From a log's stamps to nanoseconds since the start of its recording.

mod mended;
mod ticks;
mod wall;

pub(super) use mended::{MendedStamp, MendedStamps, StampBytes};
pub(super) use ticks::TickClock;
pub(super) use wall::{StampRuns, WallClock};

use crate::history::{RawTime, Tolerance};
use pmclog::{Entry, Stamp};
use std::ops::Range;

/// Returns what orders a record among the others. In generation A, that is its offset in the file.
#[inline]
pub(super) fn raw_time(entry: &Entry<'_>) -> RawTime {
    match entry.stamp() {
        Stamp::Ticks(ticks) => ticks as RawTime,
        Stamp::WallClock { .. } => entry.offset as RawTime,
    }
}

/// Returns the nanoseconds in the stamp of a record of generation A.
#[inline]
pub(super) fn stored_nanoseconds(entry: &Entry<'_>) -> Option<u32> {
    match entry.stamp() {
        Stamp::WallClock { nanoseconds, .. } => Some(nanoseconds),
        Stamp::Ticks(_) => None,
    }
}

/// The clock of one recording.
#[derive(Clone)]
pub(super) enum Clock {
    /// Generation B stamps a record with the CPU's counter.
    Ticks(TickClock),
    /// Generation A stamps it with the time of day.
    Wall(WallClock),
}

impl Clock {
    /// Returns the stamps that must be laid over the log before its times are read.
    pub fn mended_stamps(&self) -> &MendedStamps {
        match self {
            Self::Ticks(clock) => &clock.mended_stamps,
            Self::Wall(clock) => &clock.mended_stamps,
        }
    }

    pub fn with_mended_stamps(mut self, stamps: MendedStamps) -> Self {
        match &mut self {
            Self::Ticks(clock) => clock.mended_stamps = stamps,
            Self::Wall(clock) => clock.mended_stamps = stamps,
        }
        self
    }

    pub fn tolerance(&self) -> Tolerance {
        match self {
            Self::Ticks(clock) => Tolerance::of_clock(RawTime::try_from(clock.hz).unwrap_or(RawTime::MAX)),
            Self::Wall(_) => WallClock::TOLERANCE,
        }
    }

    /// Returns the nanoseconds from the start of the recording to a record. In generation A, the result is
    /// exact only with the record's [`stored_nanoseconds`]. Without them, it may be too early.
    #[inline(always)]
    pub fn elapsed(&self, time: RawTime, stored_nanoseconds: Option<u32>) -> i64 {
        match self {
            Self::Ticks(clock) => clock.elapsed(time),
            Self::Wall(clock) => clock.elapsed(time, stored_nanoseconds),
        }
    }

    #[inline(always)]
    pub fn elapsed_at(&self, entry: &Entry<'_>) -> i64 {
        self.elapsed(raw_time(entry), stored_nanoseconds(entry))
    }

    /// Returns the nanoseconds that a recording covers, given the times of its earliest and latest records.
    pub fn span(&self, earliest: RawTime, latest: RawTime) -> Range<i64> {
        match self {
            Self::Ticks(clock) => clock.elapsed(earliest).min(0)..clock.elapsed(latest).max(0),
            Self::Wall(clock) => clock.span(),
        }
    }
}
