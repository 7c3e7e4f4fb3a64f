//! Making an event of each aggregation, with a name and a unit.

use super::survey::Aggregation;
use super::unit::stated_unit;
use crate::builder::new_sample::NewSample;
use crate::builder::profile_builder::ProfileBuilder;
use crate::formats::import_options::ImportOptions;
use pmcconv_model::{Diagnostic, DiagnosticKind, Error, Event, NameOrigin, Profile};

/// One stack would take a whole day of a CPU at 997 Hz to get this many samples, so such a value is a sum.
const LEAST_PLAIN_SUM: u64 = 100_000_000;
const SAMPLES: &str = "samples";
const UNKNOWN_UNIT: &str = "units";

/// Adds an event for each aggregation that has stacks, and returns a sample of it. The others get `None`.
pub(super) fn add_events(
    builder: &mut ProfileBuilder,
    aggregations: &[Aggregation],
    options: &ImportOptions,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Vec<Option<NewSample>>, Error> {
    let is_alone = aggregations.iter().filter(|aggregation| aggregation.has_stacks).count() == 1;
    let mut samples = Vec::new();
    let mut id = 0;
    for aggregation in aggregations {
        let line = aggregation.first_line;
        if !aggregation.has_stacks {
            let message = format!("the aggregation at line {line} has no stacks, and is left out");
            diagnostics.push(Diagnostic::note(message));
            samples.push(None);
            continue;
        }
        id += 1;
        let event = event_of(aggregation, id, is_alone, options);
        if id > 1 && aggregation.heading.is_none() {
            let message =
                format!("another aggregation begins at line {line}, and is the event {}", event.name);
            diagnostics.push(Diagnostic::note(message));
        }
        if event.unit == UNKNOWN_UNIT {
            let message = format!(
                "the values from line {line} are too large to be samples, and DTrace does not say what they \
                 sum. The event needs a name that ends in its unit, such as off-cpu-ns"
            );
            diagnostics.push(Diagnostic::note(message).of_kind(DiagnosticKind::UncertainEventName { id }));
        }
        let period = if event.unit == SAMPLES { options.period.map_or(0, u64::from) } else { 0 };
        samples.push(Some(NewSample::of(builder.add_event(event)?).period(period)));
    }
    Ok(samples)
}

fn event_of(aggregation: &Aggregation, id: u64, is_alone: bool, options: &ImportOptions) -> Event {
    let heading = aggregation.heading.as_deref();
    let unit_in_heading = heading.and_then(stated_unit);
    let given_name = options.event_names.get(&id);
    let unit_in_given_name = given_name.and_then(|name| stated_unit(name));
    let unit_by_size = if aggregation.greatest_value < LEAST_PLAIN_SUM { SAMPLES } else { UNKNOWN_UNIT };
    let unit = unit_in_given_name.or(unit_in_heading).unwrap_or(unit_by_size);
    let mut event = match heading {
        // The text above a lone aggregation is seldom about it, as with "Hit Ctrl-C to end".
        Some(heading) if !is_alone || unit_in_heading.is_some() => {
            Event::new(heading.trim_matches([':', '=', '-', '*', ' ']))
        }
        _ if is_alone && unit == SAMPLES => Event::new(SAMPLES),
        _ => {
            let mut event = Event::new(if is_alone { "sum".into() } else { format!("aggregation-{id}") });
            event.origin = NameOrigin::Unknown;
            event
        }
    };
    // Every import renames its events in the end, but the notes and facts need the name now.
    if let Some(name) = given_name {
        event.name.clone_from(name);
    }
    event.id = Some(id);
    event.unit = unit.into();
    event
}

/// Says which events count something other than samples.
pub(super) fn add_unit_facts(profile: &mut Profile) {
    for event in profile.events.iter().filter(|event| event.unit != SAMPLES) {
        profile.facts.push(("unit".into(), format!("{} is in {}, not in samples", event.name, event.unit)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fact_calls_an_event_by_its_given_name() {
        let mut options = ImportOptions::default();
        options.event_names.insert(1, "off-cpu-ns".into());
        let aggregations = [Aggregation { has_stacks: true, ..Aggregation::default() }];
        let mut builder = ProfileBuilder::new("test");
        add_events(&mut builder, &aggregations, &options, &mut Vec::new()).unwrap();
        let mut profile = builder.finish();
        add_unit_facts(&mut profile);
        assert_eq!(profile.facts[0].1, "off-cpu-ns is in nanoseconds, not in samples");
    }
}
