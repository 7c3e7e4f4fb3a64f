//! The widths that a bin of time can have, which are called steps.
//!
//! They are 1, 2 and 5 milliseconds times a power of ten, and a bin begins at time 0. So whole seconds
//! are edges of bins for every step up to a second.

use std::iter::successors;
use std::ops::RangeInclusive;

const MILLISECOND: i64 = 1_000_000;
const SECOND: i64 = 1000 * MILLISECOND;
/// The steps repeat their digits after this factor.
pub(super) const DECADE: i64 = 10;

/// The page keeps several numbers for each bin of each lane, so the bins must be bounded.
const MAX_BINS: i64 = 20_000;
/// A hiccup shows at this step. It is used wherever it gives few enough bins, however sparse they are.
const USUAL_STEP: i64 = 20 * MILLISECOND;
/// A step below the usual one is for a recording so short that it gives no more bins than this.
const MAX_FINE_BINS: i64 = 3000;
/// With fewer samples in a bin, a heat map shows mostly chance.
const SAMPLES_PER_BIN: f64 = 8.0;

/// Returns every step, the finest first.
fn all() -> impl Iterator<Item = i64> {
    let decades = successors(Some(MILLISECOND), |step| step.checked_mul(DECADE));
    decades.flat_map(|decade| [1, 2, 5].into_iter().filter_map(move |digit| decade.checked_mul(digit)))
}

/// Returns the widest step that divides `step` and every wider one. Bins of 20 ms could not be joined
/// into bins of 50 ms, so samples are counted at this step.
pub(super) fn common_divisor(step: i64) -> i64 {
    DECADE.pow(step.ilog10())
}

/// Formats a step, as in `20 ms` or `5 s`.
pub(super) fn describe(step: i64) -> String {
    if step < SECOND { format!("{} ms", step / MILLISECOND) } else { format!("{} s", step / SECOND) }
}

/// The times that bins must cover.
#[derive(Clone, Debug)]
pub(super) struct Extent(pub RangeInclusive<i64>);

impl Extent {
    /// Returns the numbers of the bins that cover it.
    pub fn bins(&self, step: i64) -> RangeInclusive<i64> {
        self.0.start().div_euclid(step)..=self.0.end().div_euclid(step)
    }

    pub fn bin_count(&self, step: i64) -> i64 {
        let bins = self.bins(step);
        bins.end() - bins.start() + 1
    }

    /// Returns the step that gives the most useful heat map of samples that come at this rate.
    pub fn best_step(&self, samples_per_nanosecond: f64) -> i64 {
        let is_good = |&step: &i64| {
            let is_dense = samples_per_nanosecond * step as f64 >= SAMPLES_PER_BIN;
            if step < USUAL_STEP {
                return is_dense && self.bin_count(step) <= MAX_FINE_BINS;
            }
            self.bin_count(step) <= MAX_BINS && (is_dense || step == USUAL_STEP || step >= SECOND)
        };
        all().find(is_good).expect("the widest step gives only a few bins")
    }

    /// Returns the steps from `finest` up to one that is as long as the extent. There is at least one.
    pub fn steps_from(&self, finest: i64) -> Vec<i64> {
        let length = self.0.end().saturating_sub(*self.0.start());
        let mut steps = Vec::new();
        for step in all().filter(|&step| step >= finest && self.bin_count(step) <= MAX_BINS) {
            steps.push(step);
            if step > length {
                break;
            }
        }
        steps
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn best(seconds: i64, samples: f64) -> String {
        let length = seconds * SECOND;
        describe(Extent(0..=length - 1).best_step(samples / length as f64))
    }

    #[test]
    fn the_best_step_follows_the_length_and_the_rate() {
        assert_eq!(best(2, 1e6), "1 ms");
        assert_eq!(best(10, 2e4), "5 ms");
        assert_eq!(best(60, 1e7), "20 ms");
        assert_eq!(best(300, 100.0), "20 ms");
        assert_eq!(best(3600, 1e7), "200 ms");
        assert_eq!(best(3600, 100.0), "1 s");
        assert_eq!(best(86_400, 1e7), "5 s");
    }

    #[test]
    fn any_extent_has_a_step() {
        let extent = Extent(i64::MIN..=i64::MAX);
        assert!(!extent.steps_from(extent.best_step(0.0)).is_empty());
        assert_eq!(Extent(-1..=0).bins(SECOND), -1..=0);
    }
}
