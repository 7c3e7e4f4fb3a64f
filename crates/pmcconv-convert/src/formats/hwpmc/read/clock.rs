//! From a log's stamps to nanoseconds since its start.

use crate::history::{RawTime, Tolerance};
use pmclog::{Entry, Stamp};

const SECOND: i64 = 1_000_000_000;
/// Generation A keeps only the nanoseconds below this.
const WRAP: i64 = 1 << 28;
/// With no frequency logged, ticks are shown as if they were nanoseconds.
pub(super) const ASSUMED_HZ: u64 = 1_000_000_000;

/// What orders a record among the others. In generation A that is its place in the file.
#[inline]
pub(crate) fn moment(entry: &Entry<'_>) -> RawTime {
    match entry.stamp() {
        Stamp::Ticks(ticks) => ticks as RawTime,
        Stamp::WallClock { .. } => entry.offset as RawTime,
    }
}

/// Records of generation A in a row, within one second and without a wrap.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stretch {
    offset: u64,
    seconds: u32,
    first: u32,
    last: u32,
}

#[derive(Default)]
pub(super) struct Stretches(pub Vec<Stretch>);

impl Stretches {
    #[inline]
    pub fn add(&mut self, offset: u64, seconds: u32, nanoseconds: u32) {
        self.extend(Stretch { offset, seconds, first: nanoseconds, last: nanoseconds });
    }

    #[inline]
    pub fn extend(&mut self, next: Stretch) {
        match self.0.last_mut() {
            Some(stretch) if stretch.seconds == next.seconds && stretch.last <= next.first => {
                stretch.last = next.last
            }
            _ => self.0.push(next),
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct TickClock {
    pub hz: u64,
    origin: RawTime,
    /// Nanoseconds a tick: a whole number, and a fraction in units of 2^-63.
    whole: i64,
    fraction: i64,
    /// Ticks further from the origin count as this many, so that sums of times cannot overflow.
    most_ticks: i64,
}

impl TickClock {
    #[inline(always)]
    pub fn time(&self, moment: RawTime) -> i64 {
        let ticks = moment.wrapping_sub(self.origin).min(self.most_ticks).max(-self.most_ticks);
        ticks * self.whole + ((i128::from(2 * ticks) * i128::from(self.fraction)) >> 64) as i64
    }
}

#[derive(Clone)]
pub(crate) enum Clock {
    Ticks(TickClock),
    Wall {
        /// Nanoseconds since 1970 at the first record.
        origin: i64,
        /// Each with what is to be added to its stored nanoseconds to give the time since 1970.
        stretches: Vec<(Stretch, i64)>,
    },
}

impl Clock {
    pub fn of_ticks(origin: RawTime, hz: u64) -> Self {
        let scale = ((SECOND as u128) << 63).div_ceil(hz.into());
        let (whole, fraction) = ((scale >> 63) as i64, scale as i64 & i64::MAX);
        Self::Ticks(TickClock { hz, origin, whole, fraction, most_ticks: i64::MAX / 4 / (whole + 1) })
    }

    /// Restores the masked bits, by counting the wraps in each second.
    pub(super) fn of_stretches(stretches: &Stretches) -> Self {
        let masked = stretches.0.iter().all(|stretch| i64::from(stretch.last) < WRAP);
        let most_wraps =
            |stretch: &Stretch| if masked { (SECOND - 1 - i64::from(stretch.last)) / WRAP } else { 0 };
        let mut placed = Vec::with_capacity(stretches.0.len());
        for second in stretches.0.chunk_by(|a, b| a.seconds == b.seconds) {
            // The log began some way into its first second, so that one is counted back from its end.
            let counted_back = placed.is_empty() && second.len() < stretches.0.len();
            let wraps_before = most_wraps(&second[second.len() - 1]) + 1 - second.len() as i64;
            let wraps = (if counted_back { wraps_before.max(0) } else { 0 })..;
            let place = |(stretch, wraps): (&Stretch, i64)| {
                (*stretch, i64::from(stretch.seconds) * SECOND + wraps.min(most_wraps(stretch)) * WRAP)
            };
            placed.extend(second.iter().zip(wraps).map(place));
        }
        let origin = placed.first().map_or(0, |(stretch, base)| base + i64::from(stretch.first));
        Self::Wall { origin, stretches: placed }
    }

    pub fn tolerance(&self) -> Tolerance {
        match *self {
            Self::Ticks(TickClock { hz, .. }) => {
                let second = RawTime::try_from(hz).unwrap_or(RawTime::MAX);
                Tolerance { short: second / 100, long: second }
            }
            // A buffer, and a large opening list.
            Self::Wall { .. } => Tolerance { short: 4 << 10, long: 1 << 20 },
        }
    }

    /// The time of a record. In generation A it needs its stored `nanoseconds` to be exact: with
    /// none, this is a time that it does not precede.
    #[inline(always)]
    pub fn time(&self, moment: RawTime, nanoseconds: Option<u32>) -> i64 {
        match self {
            Self::Ticks(clock) => clock.time(moment),
            Self::Wall { origin, stretches } => {
                let passed = stretches.partition_point(|(stretch, _)| stretch.offset as RawTime <= moment);
                let time =
                    |(stretch, base): &(Stretch, i64)| base + i64::from(nanoseconds.unwrap_or(stretch.first));
                stretches[..passed].last().map_or(0, |stretch| time(stretch) - origin)
            }
        }
    }

    #[inline(always)]
    pub fn time_of(&self, entry: &Entry<'_>) -> i64 {
        self.time(moment(entry), stored_nanoseconds(entry))
    }

    /// The times of the first and last record, given their moments.
    pub fn span(&self, earliest: RawTime, latest: RawTime) -> std::ops::Range<i64> {
        let Self::Wall { origin, stretches } = self else {
            return self.time(earliest, None).min(0)..self.time(latest, None).max(0);
        };
        // A wall clock can be set back.
        let times = |pick: fn(&Stretch) -> u32| {
            stretches.iter().map(move |(s, base)| base + i64::from(pick(s)) - origin)
        };
        times(|stretch| stretch.first).min().unwrap_or(0)..times(|stretch| stretch.last).max().unwrap_or(0)
    }
}

#[inline]
pub(super) fn stored_nanoseconds(entry: &Entry<'_>) -> Option<u32> {
    match entry.stamp() {
        Stamp::WallClock { nanoseconds, .. } => Some(nanoseconds),
        Stamp::Ticks(_) => None,
    }
}
