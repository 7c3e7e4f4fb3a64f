//! A function's share of some samples, and how far two shares are apart.

use std::iter::Sum;
use std::ops::{Add, Sub};

/// A function's own samples among all samples of some span.
#[derive(Clone, Copy, Default)]
pub(super) struct Share {
    pub own: u64,
    pub all: u64,
}

impl Share {
    /// Returns the share from 0 to 1, which is 0 if there are no samples.
    pub fn fraction(self) -> f64 {
        self.own as f64 / self.all.max(1) as f64
    }

    /// Returns the share with half a sample added to either side, so that it is never 0 or 1.
    pub fn smoothed(self) -> f64 {
        (self.own as f64 + 0.5) / (self.all as f64 + 1.0)
    }

    pub fn odds(self) -> f64 {
        self.smoothed() / (1.0 - self.smoothed())
    }

    /// Returns how many more samples the function has than it would have with the usual share.
    pub fn excess_over(self, usual: Self) -> f64 {
        self.own as f64 - self.all as f64 * usual.fraction()
    }

    /// Returns the log-likelihood ratio of two different shares against a common one.
    pub fn evidence_against(self, other: Self) -> f64 {
        self.log_likelihood() + other.log_likelihood() - (self + other).log_likelihood()
    }

    fn log_likelihood(self) -> f64 {
        let term =
            |part: u64| if part == 0 { 0.0 } else { part as f64 * (part as f64 / self.all as f64).ln() };
        term(self.own) + term(self.all - self.own)
    }

    /// Returns the squared difference of two shares over the variance that sampling gives it, which is 1
    /// on average for independent samples. Returns `None` if sampling could not have made them differ.
    pub fn chi_squared(self, other: Self) -> Option<f64> {
        let both = self + other;
        if self.all == 0 || other.all == 0 || both.own == 0 || both.own == both.all {
            return None;
        }
        let common = both.fraction();
        let variance = common * (1.0 - common) * (1.0 / self.all as f64 + 1.0 / other.all as f64);
        Some((self.fraction() - other.fraction()).powi(2) / variance)
    }
}

impl Add for Share {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { own: self.own + other.own, all: self.all + other.all }
    }
}

impl Sub for Share {
    type Output = Self;

    fn sub(self, part: Self) -> Self {
        // A sum that reached the limit of a count can be less than its parts.
        let all = self.all.saturating_sub(part.all);
        Self { own: self.own.saturating_sub(part.own).min(all), all }
    }
}

impl Sum for Share {
    fn sum<I: Iterator<Item = Self>>(shares: I) -> Self {
        shares.fold(Self::default(), Add::add)
    }
}
