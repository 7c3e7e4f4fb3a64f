//! The part of a table's title that says which samples it covers.

use crate::units::{kept_samples, sample_unit, with_unit};
use pmcconv_model::{Account, EventId, Profile, View};

/// Describes what was kept of each of the view's events.
pub(super) fn describe_events(profile: &Profile, view: &View, account: &Account) -> String {
    let events: Vec<_> = view.events.iter().map(|&id| describe_event(profile, view, account, id)).collect();
    events.join("; ")
}

/// Describes what was kept of one event, as in `cycles: 120 of 4466 samples, 7864320 events`.
pub(super) fn describe_event(profile: &Profile, view: &View, account: &Account, id: EventId) -> String {
    let event = &profile.events[id.index()];
    let kept = account.kept[id.index()];
    let mut text = kept_samples(event, kept.samples);
    let weight_unit = view.weight.unit(event);
    if weight_unit != sample_unit(event) {
        text += &format!(", {}", with_unit(kept.weight, weight_unit));
    }
    text
}

/// Returns a number with its noun, as in `1 row` and `2 rows`.
pub(super) fn counted(count: usize, noun: &str) -> String {
    if count == 1 { format!("1 {noun}") } else { format!("{count} {noun}s") }
}
