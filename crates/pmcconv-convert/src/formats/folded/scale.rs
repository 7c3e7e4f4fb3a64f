//! Making fractional counts whole, since the model counts in whole samples.

use super::syntax::Count;
use pmcconv_model::Diagnostic;

/// Decimals are kept until the total has this many digits, which is more than any output shows of a share.
const TOTAL_DIGITS: f64 = 12.0;

/// The power of ten by which every count is multiplied.
#[derive(Clone, Copy)]
pub(super) struct Scale {
    decimals: u32,
}

impl Scale {
    pub const ONE: Self = Self { decimals: 0 };
    /// A greater power of ten does not fit a count.
    const MAX_DECIMALS: u32 = u64::MAX.ilog10();

    fn factor(self) -> u64 {
        10u64.pow(self.decimals)
    }

    /// A count that is too large saturates, and is then refused by the limit on an event's total.
    pub fn apply(self, count: Count) -> u64 {
        match count {
            Count::Whole(whole) => whole.saturating_mul(self.factor()),
            Count::Fractional(number) => {
                let rounded = (number * self.factor() as f64).round() as u64;
                // No stack vanishes for being small.
                if number > 0.0 { rounded.max(1) } else { 0 }
            }
        }
    }

    pub fn note(self) -> Diagnostic {
        Diagnostic::note(match self.factor() {
            1 => "some counts have fractions, which are rounded".into(),
            factor => {
                format!("some counts have fractions, so all are multiplied by {factor}; shares are unchanged")
            }
        })
    }
}

/// What the choice of a [`Scale`] needs to know of all the counts.
#[derive(Default)]
pub(super) struct CountSummary {
    total: f64,
    most_decimals: u32,
}

impl CountSummary {
    pub fn add(&mut self, count: Count) {
        match count {
            Count::Whole(whole) => self.total += whole as f64,
            Count::Fractional(number) => {
                self.total += number;
                let decimals = number.to_string().split_once('.').map_or(0, |(_, fraction)| fraction.len());
                self.most_decimals = self.most_decimals.max(decimals as u32);
            }
        }
    }

    /// Returns `None` if all counts are whole.
    pub fn scale(&self) -> Option<Scale> {
        if self.most_decimals == 0 {
            return None;
        }
        let room = (TOTAL_DIGITS - self.total.log10().ceil()).max(0.0) as u32;
        Some(Scale { decimals: self.most_decimals.min(room).min(Scale::MAX_DECIMALS) })
    }
}
