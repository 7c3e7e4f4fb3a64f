//! How much of a recording a view keeps, in time, in CPUs and in samples.

use pmcconv_model::{Cpu, Event, Profile, View};
use std::ops::Range;

/// Returns the part of the recording's time that the view keeps.
pub(crate) fn kept_time(profile: &Profile, view: &View) -> Range<i64> {
    let recorded = &profile.span;
    let wanted = view.filter.time.as_ref().unwrap_or(recorded);
    wanted.start.max(recorded.start)..wanted.end.min(recorded.end)
}

/// Returns the CPUs that had a counter and that the view keeps, whether or not they have samples.
pub(crate) fn kept_cpus<'a>(profile: &'a Profile, view: &View) -> impl Iterator<Item = &'a Cpu> {
    let chosen = &view.filter.cpus;
    profile.counted_cpus.iter().filter(|cpu| chosen.is_empty() || chosen.contains(cpu))
}

/// Says how many of an event's samples were kept, as in `CLOCK.PROF: 120 of 4466 samples`.
pub(crate) fn kept_samples(event: &Event, kept: u64) -> String {
    let unit = sample_unit(event);
    if kept == event.samples {
        format!("{}: {}", event.name, with_unit(kept, unit))
    } else {
        format!("{}: {kept} of {}", event.name, with_unit(event.samples, unit))
    }
}

/// Writes a number with a unit that is given in the plural, as in `2 samples` and `1 sample`.
pub(crate) fn with_unit(number: u64, plural: &str) -> String {
    let unit = if number == 1 { plural.strip_suffix('s').unwrap_or(plural) } else { plural };
    format!("{number} {unit}")
}

/// Returns the word for a number of the event's samples. A sized event's own unit is that of its sizes.
pub(crate) fn sample_unit(event: &Event) -> &str {
    if event.is_sized { "samples" } else { &event.unit }
}
