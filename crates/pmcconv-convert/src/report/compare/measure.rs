//! The figures that two sides can be compared in, and how far sampling alone moves each.

use super::moderated_t::{Observation, Series};
use pmcconv_model::{Amount, Error};

/// What is compared between the sides.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Measure {
    /// A row's percentage of its run.
    Shares,
    /// A row's weight in a run, as it was counted.
    Counts,
    /// A row's weight in a run, divided by the work that the run did, as in cycles a packet.
    PerWork {
        /// The work that each old run did.
        old: f64,
        /// The work that each new run did.
        new: f64,
    },
}

/// What one row has of one run.
#[derive(Clone, Copy)]
pub(super) struct Portion {
    pub part: Amount,
    /// All that was kept of the run. It has samples, and they have weight.
    pub whole: Amount,
}

impl Measure {
    /// Returns what the old and the new weights are divided by.
    pub(in crate::report) fn work(self) -> [f64; 2] {
        match self {
            Self::PerWork { old, new } => [old, new],
            Self::Shares | Self::Counts => [1.0; 2],
        }
    }

    pub(super) fn check(self) -> Result<(), Error> {
        if self.work().iter().all(|&work| work.is_normal() && work > 0.0) {
            Ok(())
        } else {
            Err(Error::Unavailable("the work done must be a number above zero".into()))
        }
    }

    /// Returns a row's figure in each old run and each new run.
    pub(super) fn series(self, sides: [&[Portion]; 2]) -> Series {
        if self == Self::Shares { shares(sides) } else { weights(sides, self.work()) }
    }
}

/// The number of samples in a row is binomial. Its variance is taken as if nothing had changed, so that
/// a row that one side lacks has a variance on that side too.
fn shares(sides: [&[Portion]; 2]) -> Series {
    let Portion { part, whole } = pool(sides);
    let of_weight = part.weight as f64 / whole.weight as f64;
    let of_samples = part.samples as f64 / whole.samples as f64;
    // Where all samples weigh the same, this is the familiar p(1 - p).
    let variance_of_one_sample = (of_weight * (1.0 - of_weight)).powi(2) / (of_samples * (1.0 - of_samples));
    let observe = |run: &Portion| Observation {
        value: crate::units::percent(run.part.weight, run.whole.weight),
        sampling_variance: 100.0 * 100.0 * variance_of_one_sample / run.whole.samples as f64,
    };
    let [old, new] = sides.map(|runs| runs.iter().map(observe).collect());
    Series { old, new, samples: part.samples.min(whole.samples.saturating_sub(part.samples)) }
}

/// The number of samples in a row is Poisson, so a weight's variance is its mean times the weight of a
/// sample. That too is taken as if nothing had changed.
fn weights(sides: [&[Portion]; 2], work: [f64; 2]) -> Series {
    let Portion { part, whole } = pool(sides);
    let all_work = work[0] * sides[0].len() as f64 + work[1] * sides[1].len() as f64;
    let mean = part.weight as f64 / all_work;
    // Each run can have its own period, and a row's samples can be heavier than the others.
    let heaviness = weight_of_a_sample(part) / weight_of_a_sample(whole);
    let [old, new] = [0, 1].map(|side| {
        let observe = |run: &Portion| Observation {
            value: run.part.weight as f64 / work[side],
            sampling_variance: mean * heaviness * weight_of_a_sample(run.whole) / work[side],
        };
        sides[side].iter().map(observe).collect()
    });
    Series { old, new, samples: part.samples }
}

fn weight_of_a_sample(amount: Amount) -> f64 {
    amount.weight as f64 / amount.samples as f64
}

/// Adds up all runs of both sides.
fn pool(sides: [&[Portion]; 2]) -> Portion {
    let mut sum = Portion { part: Amount::default(), whole: Amount::default() };
    for run in sides.into_iter().flatten() {
        sum.part += run.part;
        sum.whole += run.whole;
    }
    sum
}
