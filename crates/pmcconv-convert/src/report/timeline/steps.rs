//! Cutting time into the rows of a timeline.

use crate::report::cell::Cell;
use crate::report::table::SCREENFUL;
use crate::units::{kept_time, seconds};
use pmcconv_model::{Profile, View};
use std::num::NonZeroU64;
use std::ops::Range;

/// A default step is 1, 2 or 5 nanoseconds times ten to one of these powers.
const STEP_POWERS: Range<u32> = 3..18;
/// A longer step could overflow the time at which it ends.
const LONGEST_STEP: u64 = i64::MAX as u64 / 2;
/// A nanosecond is this decimal of a second.
const NANOSECOND_DECIMALS: usize = 9;

/// The equal intervals that time is cut into. Step number 0 begins at time 0.
pub(super) struct Steps {
    nanoseconds: i64,
    /// The number of the step in the table's first row.
    first: i64,
    pub count: usize,
}

impl Steps {
    pub fn covering(profile: &Profile, view: &View, wanted: Option<NonZeroU64>) -> Self {
        let time = kept_time(profile, view);
        let nanoseconds = match wanted {
            Some(step) => step.get().min(LONGEST_STEP),
            None => round_step(time.end.abs_diff(time.start)),
        } as i64;
        let first = time.start.div_euclid(nanoseconds);
        // A filter excludes its end, so a row that began there would look idle.
        let is_cut_by_filter = view.filter.time.as_ref().is_some_and(|wanted| wanted.end == time.end);
        let last_time = if is_cut_by_filter { time.end.saturating_sub(1) } else { time.end };
        let last = last_time.div_euclid(nanoseconds);
        let count = usize::try_from(last.saturating_sub(first)).unwrap_or(0) + 1;
        Self { nanoseconds, first, count }
    }

    /// Returns the row of a time. A time outside the table counts towards the nearest row.
    pub fn row_at(&self, time: i64) -> usize {
        let step = time.div_euclid(self.nanoseconds);
        (step.saturating_sub(self.first).max(0) as usize).min(self.count - 1)
    }

    /// Returns the time at which a row begins.
    pub fn start(&self, row: usize) -> i64 {
        (self.first + row as i64).saturating_mul(self.nanoseconds)
    }

    /// Shows the time at which a row begins, with one decimal more than the step's first digit needs.
    pub fn start_cell(&self, row: usize) -> Cell {
        let decimals = NANOSECOND_DECIMALS.saturating_sub(self.nanoseconds.ilog10() as usize) + 1;
        Cell::Number { value: seconds(self.start(row)), decimals }
    }
}

/// Returns the shortest round step that cuts a duration into a screenful of rows.
fn round_step(duration: u64) -> u64 {
    let mut steps = STEP_POWERS.flat_map(|power| [1, 2, 5].map(|digit| digit * 10u64.pow(power)));
    steps.find(|step| duration / step < SCREENFUL as u64).unwrap_or(LONGEST_STEP)
}
