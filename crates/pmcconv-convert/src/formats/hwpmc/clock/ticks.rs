//! Generation B's clock, which turns ticks into nanoseconds with no division.
//!
//! To divide for every sample would be slow, so the length of a tick is worked out once, in fixed point. At
//! 400 MHz a tick is 2.5 ns: `whole` is 2, and `fraction` is half of 2^63. Then 7 ticks are 7 × 2 + 3 = 17 ns.

use super::mended::MendedStamps;
use crate::history::RawTime;
use crate::limits::LATEST_TIME;

const NANOSECONDS_PER_SECOND: u128 = 1_000_000_000;
const FRACTION_BITS: u32 = 63;

#[derive(Clone)]
pub(crate) struct TickClock {
    pub hz: u64,
    pub(super) mended_stamps: MendedStamps,
    origin: RawTime,
    /// The whole nanoseconds in a tick.
    whole: i64,
    /// The rest of a tick, in units of 2^-63 ns. It is rounded up, so that whole seconds come out exact.
    fraction: i64,
    /// Ticks that are further from the origin count as this many.
    most_ticks: i64,
}

impl TickClock {
    /// `origin` is the counter's value at the start of the recording, and `hz` must not be 0.
    pub fn new(origin: RawTime, hz: u64) -> Self {
        let tick_length = (NANOSECONDS_PER_SECOND << FRACTION_BITS).div_ceil(hz.into());
        let whole = (tick_length >> FRACTION_BITS) as i64;
        let fraction = (tick_length % (1 << FRACTION_BITS)) as i64;
        Self {
            hz,
            mended_stamps: MendedStamps::default(),
            origin,
            whole,
            fraction,
            most_ticks: LATEST_TIME / (whole + 1),
        }
    }

    /// Returns the nanoseconds from the origin to `time`.
    #[inline(always)]
    pub fn elapsed(&self, time: RawTime) -> i64 {
        let ticks = time.wrapping_sub(self.origin).min(self.most_ticks).max(-self.most_ticks);
        // With the ticks doubled, the result is the product's upper word, which costs no shift.
        let from_fraction = (i128::from(2 * ticks) * i128::from(self.fraction)) >> (FRACTION_BITS + 1);
        ticks * self.whole + from_fraction as i64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn by_division(ticks: i64, hz: u64) -> i64 {
        (i128::from(ticks) * NANOSECONDS_PER_SECOND as i128).div_euclid(hz.into()) as i64
    }

    #[test]
    fn times_are_within_a_nanosecond_of_plain_division() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let hz = (random.u64(..) >> random.u32(..64)).max(1);
            // The counter can wrap during a recording.
            let origin = random.i64(..);
            let clock = TickClock::new(origin, hz);
            let ticks = random.i64(-clock.most_ticks..=clock.most_ticks) >> random.u32(..60);
            let error = clock.elapsed(origin.wrapping_add(ticks)) - by_division(ticks, hz);
            assert!(error.abs() <= 1, "{ticks} ticks at {hz} Hz are off by {error} ns");
        }
    }

    #[test]
    fn whole_seconds_are_exact() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..1000 {
            let hz = random.i64(1..6_000_000_000);
            let seconds = random.i64(0..100_000);
            assert_eq!(TickClock::new(0, hz as u64).elapsed(seconds * hz), seconds * 1_000_000_000);
        }
    }

    #[test]
    fn absurd_stamps_stay_far_from_overflow() {
        for hz in [1, 24_000_000, 1_000_000_000, u64::MAX] {
            let clock = TickClock::new(0, hz);
            assert!((1..=LATEST_TIME).contains(&clock.elapsed(RawTime::MAX)));
            assert!((-LATEST_TIME..0).contains(&clock.elapsed(RawTime::MIN)));
        }
    }
}
