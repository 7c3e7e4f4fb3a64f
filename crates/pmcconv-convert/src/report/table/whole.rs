//! Shares of all of an event's samples, to stand beside the shares of what a filter kept.

use super::Table;
use crate::quick_view::without_debug_info;
use crate::report::cell::Cell;
use crate::units::percent;
use pmcconv_model::{Detail, Error, NamedBatch, Profile, View, Weight, stream};

impl Table {
    /// Appends to a call tree or a table of neighbours, for each of its weights, a column such as
    /// `total_whole_percent`. It holds shares of all samples of the view's first event, whatever the filters.
    pub fn add_whole_shares(&mut self, profile: &Profile, view: &View) -> Result<(), Error> {
        let Some(event) = view.events.first() else { return Ok(()) };
        let whole = whole_weights(profile, view)?[event.index()];
        for name in self.weight_columns {
            let Some(place) = self.columns.iter().position(|column| column == name) else { continue };
            let share = |row: &Vec<Cell>| match row[place] {
                Cell::Count(weight) => Cell::Percent(percent(weight, whole)),
                _ => Cell::Empty,
            };
            let shares: Vec<_> = self.rows.iter().map(share).collect();
            self.append_column(&format!("{name}_whole_percent"), shares);
        }
        Ok(())
    }
}

/// Returns what each event weighs without any filter, by its id.
pub(in crate::report) fn whole_weights(profile: &Profile, view: &View) -> Result<Vec<u64>, Error> {
    let has_sizes = view.events.iter().any(|event| profile.events[event.index()].is_sized);
    if view.weight == Weight::Samples && !has_sizes {
        return Ok(profile.events.iter().map(|event| event.samples).collect());
    }
    // A profile knows how many samples it has, but only the samples know what they weigh.
    let mut unfiltered = View::default();
    unfiltered.events = view.events.clone();
    unfiltered.weight = view.weight;
    let unfiltered = without_debug_info(profile, &unfiltered);
    // The account has only the samples that were visited.
    let read_all = |batch: NamedBatch<'_>| batch.for_each(|_| ());
    let (_, account) = stream(profile, &unfiltered, Detail::Label, read_all, |(), _| Ok(()))?;
    Ok(account.kept.iter().map(|amount| amount.weight).collect())
}
