//! Comparisons: old runs against new ones, or one counter divided by another.
//!
//! [`Changes`] tests each row of two sides. Both the table and the pictures are made from it, so that
//! they cannot disagree.

mod change;
mod changes;
mod changes_table;
mod measure;
mod moderated_t;
mod ratios;
mod side;
mod student;

pub use change::{Change, RowChange, Verdict};
pub use changes::Changes;
pub use measure::Measure;
pub use ratios::{ratios, ratios_by};

use super::by::By;
use super::table::Table;
use crate::formats::flame::Comparison;
use pmcconv_model::{Account, Error, EventId, Profile, View};

/// Lists the changes from the view's first event to its second, the largest first. Each event is one
/// run, which is too few for a verdict. [`Changes`] compares repeated runs.
pub fn changes(profile: &Profile, view: &View, by: By, how: Comparison) -> Result<(Table, Account), Error> {
    let measure = if how == Comparison::Counts { Measure::Counts } else { Measure::Shares };
    let (changes, account) = Changes::of_two_events(profile, view, by, measure)?;
    Ok((changes.table(), account))
}

pub(super) fn two_events(view: &View) -> Result<[EventId; 2], Error> {
    match view.events[..] {
        [first, second] if first != second => Ok([first, second]),
        _ => Err(Error::Unavailable("a comparison needs two different events".into())),
    }
}
