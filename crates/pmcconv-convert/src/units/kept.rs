//! How much of a recording a view keeps, in time and in samples.

use pmcconv_model::{Event, Profile, View};
use std::ops::Range;

/// Returns the part of the recording's time that the view keeps.
pub(crate) fn kept_time(profile: &Profile, view: &View) -> Range<i64> {
    let recorded = &profile.span;
    let wanted = view.filter.time.as_ref().unwrap_or(recorded);
    wanted.start.max(recorded.start)..wanted.end.min(recorded.end)
}

/// Says how many of an event's samples were kept, as in `CLOCK.PROF: 120 of 4466 samples`.
pub(crate) fn kept_samples(event: &Event, kept: u64) -> String {
    let unit = sample_unit(event);
    if kept == event.samples {
        format!("{}: {kept} {unit}", event.name)
    } else {
        format!("{}: {kept} of {} {unit}", event.name, event.samples)
    }
}

/// Returns the word for a number of the event's samples. A sized event's own unit is that of its sizes.
pub(crate) fn sample_unit(event: &Event) -> &str {
    if event.is_sized { "samples" } else { &event.unit }
}
