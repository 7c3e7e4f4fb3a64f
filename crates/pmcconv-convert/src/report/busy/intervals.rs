//! Measuring how often a clock takes a sample.
//!
//! FreeBSD stops the clock of an idle CPU, so a CPU's samples lie one or more steps of the clock apart, and
//! neither their mean distance nor the share of idle samples tells how busy it was. The step is the
//! shortest distance that is common. Of 480, 490, 500, 980 and 150,000 µs, it is 490.

use std::collections::BTreeMap;

/// Intervals are rounded to this many nanoseconds, which keeps the distinct ones few.
const RESOLUTION: u64 = 100;
/// An interval of more than this many steps has skipped a sample.
const LONGEST_SINGLE_STEP: f64 = 1.5;
/// The first guess at the step is longer than this share of the intervals.
const FIRST_GUESS_QUANTILE: f64 = 0.1;
/// The guess is refined this many times.
const ROUNDS: usize = 20;
/// A clock is not steady unless this share of the intervals is one step long.
const LEAST_SHARE_OF_STEPS: f64 = 0.05;
/// Fewer intervals than this can be alike by chance.
const LEAST_STEPS: u64 = 50;

/// The times between each CPU's successive samples.
#[derive(Default)]
pub(super) struct Intervals {
    counts_by_nanoseconds: BTreeMap<u64, u64>,
}

impl Intervals {
    pub fn add(&mut self, nanoseconds: u64) {
        let rounded = nanoseconds.saturating_add(RESOLUTION / 2) / RESOLUTION * RESOLUTION;
        *self.counts_by_nanoseconds.entry(rounded).or_default() += 1;
    }

    pub fn merge(&mut self, other: Self) {
        for (nanoseconds, count) in other.counts_by_nanoseconds {
            *self.counts_by_nanoseconds.entry(nanoseconds).or_default() += count;
        }
    }

    /// Returns the clock's step in nanoseconds, or `None` if the samples show no steady one.
    pub fn step(&self) -> Option<f64> {
        let all = self.counts_by_nanoseconds.values().sum::<u64>() as f64;
        let mut step = self.length_at(all * FIRST_GUESS_QUANTILE)? as f64;
        let mut steps = 0;
        for _ in 0..ROUNDS {
            let single = self.counts_by_nanoseconds.range(..=(step * LONGEST_SINGLE_STEP) as u64);
            steps = single.clone().map(|(_, count)| count).sum();
            let time: f64 = single.map(|(&length, &count)| length as f64 * count as f64).sum();
            step = time / steps as f64;
        }
        let is_steady = steps >= LEAST_STEPS && steps as f64 >= all * LEAST_SHARE_OF_STEPS;
        // The step is 0 where times are coarser than the clock, so that samples often share one.
        (is_steady && step > 0.0).then_some(step)
    }

    /// Returns the length of the interval that has this rank, from the shortest.
    fn length_at(&self, rank: f64) -> Option<u64> {
        let mut passed = 0;
        for (&length, count) in &self.counts_by_nanoseconds {
            passed += count;
            if passed as f64 >= rank {
                return Some(length);
            }
        }
        None
    }
}
