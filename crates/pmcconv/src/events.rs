//! Choosing among a profile's events.

use pmcconv_model::{Error, Event, EventId, Profile};
use std::num::ParseIntError;

/// A message names no more events than this.
const EVENTS_LISTED: usize = 12;

pub(crate) fn all(profile: &Profile) -> Vec<EventId> {
    (0..profile.events.len()).map(EventId::at).collect()
}

/// Returns the events that have samples, or if none has, the first.
pub(crate) fn sampled(profile: &Profile) -> Vec<EventId> {
    let mut events = all(profile);
    if profile.events.iter().any(|event| event.samples > 0) {
        events.retain(|id| profile.events[id.index()].samples > 0);
    } else {
        events.truncate(1);
    }
    events
}

/// Returns the event to use when none is named.
pub(crate) fn first_sampled(profile: &Profile) -> Option<EventId> {
    sampled(profile).first().copied()
}

/// Finds an event by its exact name, or else without regard to case or to perf's modifiers, or by its id.
pub(crate) fn find(profile: &Profile, name: &str) -> Result<EventId, Error> {
    let alike: Vec<_> = profile.events.iter().filter(|event| answers_to(event, name)).collect();
    let exact_name = match alike[..] {
        [only] => &only.name,
        _ => name,
    };
    match profile.events.iter().position(|event| event.name == exact_name) {
        Some(index) => Ok(EventId::at(index)),
        None => {
            let choices = list(profile, &all(profile));
            Err(Error::Unavailable(format!("no event is called {name}; it has {choices}")))
        }
    }
}

fn answers_to(event: &Event, name: &str) -> bool {
    let without_modifiers = event.name.split(':').next().unwrap_or_default();
    event.name.eq_ignore_ascii_case(name)
        || without_modifiers.eq_ignore_ascii_case(name)
        || parse_number(name).is_ok_and(|id| event.id == Some(id))
}

/// Reads a decimal number, or a hexadecimal one after `0x`.
pub(crate) fn parse_number(text: &str) -> Result<u64, ParseIntError> {
    match text.strip_prefix("0x").or_else(|| text.strip_prefix("0X")) {
        Some(digits) => u64::from_str_radix(digits, 16),
        None => text.parse(),
    }
}

/// Returns the word that follows an event's number of samples.
pub(crate) fn unit_of_samples(event: &Event) -> &str {
    if event.is_sized { "samples" } else { &event.unit }
}

/// Names events with their numbers of samples, for a message.
pub(crate) fn list(profile: &Profile, events: &[EventId]) -> String {
    if events.is_empty() {
        return "none".into();
    }
    let mut names = Vec::new();
    for id in events.iter().take(EVENTS_LISTED) {
        let event = &profile.events[id.index()];
        names.push(format!("{} ({} {})", event.name, event.samples, unit_of_samples(event)));
    }
    if events.len() > EVENTS_LISTED {
        names.push(format!("{} more", events.len() - EVENTS_LISTED));
    }
    names.join(", ")
}
