//! What a comparison says of one row.

use crate::report::cell::Cell;
use std::ops::RangeInclusive;

/// Whether a change is more than the runs differ among themselves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// The new runs have more.
    Grew,
    /// The new runs have less.
    Shrank,
    /// The change cannot be told from noise, or there are too few runs to know the noise.
    Unclear,
}

impl Verdict {
    /// Returns the word for it in a table.
    pub fn name(self) -> &'static str {
        match self {
            Self::Grew => "grew",
            Self::Shrank => "shrank",
            Self::Unclear => "unclear",
        }
    }
}

/// How one figure differs between the sides, in the unit of a [`Measure`](super::Measure).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Change {
    /// The mean of the old runs.
    pub old: f64,
    /// The mean of the new runs.
    pub new: f64,
    /// Where the true difference lies, if there are enough runs to say. The interval is corrected for
    /// the number of rows as the verdict is, so it includes zero just when that is unclear.
    pub interval: Option<RangeInclusive<f64>>,
    /// Whether the change is real.
    pub verdict: Verdict,
    /// Whether sampling alone does not explain the change. Identical runs often differ by more than
    /// that, so this is a reason to repeat them and no more.
    pub is_beyond_sampling_error: bool,
}

impl Change {
    /// Returns the new figure less the old one.
    pub fn difference(&self) -> f64 {
        self.new - self.old
    }

    pub(in crate::report) fn has_verdict(&self) -> bool {
        self.verdict != Verdict::Unclear
    }
}

/// The changes of one function, line, file or group.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RowChange {
    /// The row's name, spelt as in a folded stack.
    pub name: String,
    /// The change in the samples whose innermost frame belongs to the row. Tables call this `self`.
    pub own: Change,
    /// The change in the samples with any frame that belongs to the row. A group has none.
    pub total: Option<Change>,
    /// The same as [`own`](Self::own), but in percent of all samples whatever the measure.
    pub own_share: Change,
    /// The cells that name the row in a table.
    pub(super) names: Vec<Cell>,
}

impl RowChange {
    /// Returns whether the row has a verdict on either of its figures.
    pub(super) fn has_verdict(&self) -> bool {
        self.own.has_verdict() || self.total.as_ref().is_some_and(Change::has_verdict)
    }
}
