//! Generation A's clock, whose stamps lack the top bits of their nanoseconds.
//!
//! The known kernels keep 28 bits, so the nanoseconds wrap every 268 ms. Records lie in time order, so a
//! wrap shows as a step back within one second. For example, the stored values 200 ms, 250 ms and 30 ms
//! stand for 200 ms, 250 ms and 298 ms.

use super::mended::MendedStamps;
use crate::history::{RawTime, Tolerance};
use std::ops::{Range, RangeInclusive};

const NANOSECONDS_PER_SECOND: i64 = 1_000_000_000;
/// The stored nanoseconds wrap at this value.
const WRAP: i64 = 1 << 28;

/// Records that follow each other within one second, with no wrap between them.
#[derive(Clone, Copy, Debug)]
struct StampRun {
    /// The offset of its first record.
    offset: u64,
    seconds: u32,
    first_nanoseconds: u32,
    last_nanoseconds: u32,
}

/// The stamps of a recording, in file order.
#[derive(Default)]
pub(crate) struct StampRuns(Vec<StampRun>);

impl StampRuns {
    /// Adds the stamp of the next record.
    #[inline]
    pub fn add(&mut self, offset: u64, seconds: u32, nanoseconds: u32) {
        self.add_run(StampRun {
            offset,
            seconds,
            first_nanoseconds: nanoseconds,
            last_nanoseconds: nanoseconds,
        });
    }

    /// Adds the stamps of the records that follow these.
    pub fn append(&mut self, later: Self) {
        for run in later.0 {
            self.add_run(run);
        }
    }

    #[inline]
    fn add_run(&mut self, next: StampRun) {
        match self.0.last_mut() {
            Some(run) if run.seconds == next.seconds && run.last_nanoseconds <= next.first_nanoseconds => {
                run.last_nanoseconds = next.last_nanoseconds;
            }
            _ => self.0.push(next),
        }
    }

    /// Whether a run starts at any of these offsets.
    pub fn has_break_in(&self, offsets: RangeInclusive<u64>) -> bool {
        let first = self.0.partition_point(|run| run.offset < *offsets.start());
        self.0.get(first).is_some_and(|run| offsets.contains(&run.offset))
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// A run whose wraps have been counted.
#[derive(Clone, Copy)]
struct DatedRun {
    run: StampRun,
    /// This is the time, in nanoseconds since 1970, for which the run would store 0.
    base: i64,
}

impl DatedRun {
    fn date(&self, stored_nanoseconds: u32) -> i64 {
        self.base + i64::from(stored_nanoseconds)
    }
}

#[derive(Clone)]
pub(crate) struct WallClock {
    /// The time of the first record, in nanoseconds since 1970.
    pub origin: i64,
    pub(super) mended_stamps: MendedStamps,
    runs: Vec<DatedRun>,
}

impl WallClock {
    pub const WRAP_NANOSECONDS: u32 = WRAP as u32;
    /// Raw times are offsets here, so these are the lengths of a kernel buffer and of a large opening list.
    pub const TOLERANCE: Tolerance = Tolerance { short: 4 << 10, long: 1 << 20 };

    /// Whether a kernel that drops the top bits can have stored these nanoseconds.
    pub fn could_be_masked(nanoseconds: u32) -> bool {
        nanoseconds < Self::WRAP_NANOSECONDS
    }

    /// Restores the missing bits, by counting the wraps in each second.
    pub fn new(stamps: &StampRuns) -> Self {
        // A kernel that keeps all the bits soon shows it.
        let is_masked = stamps.0.iter().all(|run| Self::could_be_masked(run.last_nanoseconds));
        let most_wraps = |run: &StampRun| {
            if is_masked { (NANOSECONDS_PER_SECOND - 1 - i64::from(run.last_nanoseconds)) / WRAP } else { 0 }
        };
        let mut runs = Vec::with_capacity(stamps.len());
        for second in stamps.0.chunk_by(|run, next| run.seconds == next.seconds) {
            // The log began some way into its first second. If it goes on into another, the wraps that it
            // missed are found by counting back from the end of the first.
            let missed_wraps = if runs.is_empty() && second.len() < stamps.len() {
                let seen_wraps = second.len() - 1;
                (most_wraps(&second[seen_wraps]) - seen_wraps as i64).max(0)
            } else {
                0
            };
            for (wraps, &run) in (missed_wraps..).zip(second) {
                let base =
                    i64::from(run.seconds) * NANOSECONDS_PER_SECOND + wraps.min(most_wraps(&run)) * WRAP;
                runs.push(DatedRun { run, base });
            }
        }
        let origin = runs.first().map_or(0, |first| first.date(first.run.first_nanoseconds));
        Self { origin, mended_stamps: MendedStamps::default(), runs }
    }

    /// Returns the nanoseconds from the origin to the record at `offset`, or with no `stored_nanoseconds`,
    /// to the start of its run.
    #[inline(always)]
    pub fn elapsed(&self, offset: RawTime, stored_nanoseconds: Option<u32>) -> i64 {
        let begun = self.runs.partition_point(|dated| dated.run.offset as RawTime <= offset);
        let Some(dated) = self.runs[..begun].last() else {
            return 0;
        };
        dated.date(stored_nanoseconds.unwrap_or(dated.run.first_nanoseconds)) - self.origin
    }

    /// Returns the nanoseconds that the record at `offset` would have stored, had the kernel kept all their bits.
    pub fn whole_nanoseconds(&self, offset: RawTime, stored_nanoseconds: u32) -> u32 {
        let date = self.origin + self.elapsed(offset, Some(stored_nanoseconds));
        date.rem_euclid(NANOSECONDS_PER_SECOND) as u32
    }

    /// Returns the nanoseconds that the records cover. Any run can be the earliest or the latest, since a wall
    /// clock can be set back.
    pub fn span(&self) -> Range<i64> {
        let starts = self.runs.iter().map(|dated| dated.date(dated.run.first_nanoseconds) - self.origin);
        let ends = self.runs.iter().map(|dated| dated.date(dated.run.last_nanoseconds) - self.origin);
        starts.min().unwrap_or(0)..ends.max().unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MILLISECOND: i64 = 1_000_000;

    /// Stamps records with `dates`, as a kernel does whose nanoseconds wrap at `wrap`. They are scanned in two
    /// parts, and the clock must then give back every date.
    fn assert_dates_are_restored(dates: &[i64], wrap: i64) {
        let stored = |date: i64| (date % NANOSECONDS_PER_SECOND % wrap) as u32;
        let mut stamps = StampRuns::default();
        let mut later = StampRuns::default();
        for (offset, &date) in dates.iter().enumerate() {
            let part = if offset < dates.len() / 2 { &mut stamps } else { &mut later };
            part.add(offset as u64, (date / NANOSECONDS_PER_SECOND) as u32, stored(date));
        }
        stamps.append(later);

        let clock = WallClock::new(&stamps);
        assert_eq!(clock.origin, dates[0]);
        assert_eq!(clock.span(), 0..dates[dates.len() - 1] - dates[0]);
        for (offset, &date) in (0..).zip(dates) {
            assert_eq!(clock.elapsed(offset, Some(stored(date))), date - dates[0]);
            assert!(clock.elapsed(offset, None) <= date - dates[0]);
        }
    }

    #[test]
    fn wraps_are_counted_wherever_in_a_second_the_log_begins() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let mut dates =
                vec![1_400_000_000 * NANOSECONDS_PER_SECOND + random.i64(0..NANOSECONDS_PER_SECOND)];
            for index in 0..100 {
                dates.push(dates[index] + random.i64(0..100 * MILLISECOND));
            }
            assert_dates_are_restored(&dates, WRAP);
            assert_dates_are_restored(&dates, NANOSECONDS_PER_SECOND);
        }
    }

    #[test]
    fn a_log_within_one_second_is_counted_from_the_start_of_that_second() {
        assert_dates_are_restored(&[200, 250, 298].map(|milliseconds| milliseconds * MILLISECOND), WRAP);
    }
}
