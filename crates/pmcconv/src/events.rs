//! Choosing among a profile's events.

use pmcconv_model::{Diagnostic, Error, Event, EventId, Profile};

pub fn all(profile: &Profile) -> Vec<EventId> {
    (0..profile.events.len()).map(EventId::at).collect()
}

/// Those that have samples, or if none has, the first.
pub fn sampled(profile: &Profile) -> Vec<EventId> {
    let mut events = all(profile);
    let any = profile.events.iter().any(|event| event.samples > 0);
    events.retain(|id| if any { profile.events[id.index()].samples > 0 } else { id.index() == 0 });
    events
}

/// The first with samples, and a note that names the others.
pub fn default(profile: &Profile) -> (Option<EventId>, Option<Diagnostic>) {
    let events = sampled(profile);
    let note = events.split_first().filter(|(_, others)| !others.is_empty()).map(|(first, others)| {
        let (first, others) = (&profile.events[first.index()].name, list(profile, others));
        Diagnostic::note(format!(
            "using the event {first}. It also has {others}; see --event and --all-events"
        ))
    });
    (events.first().copied(), note)
}

fn list(profile: &Profile, events: &[EventId]) -> String {
    let describe = |id: &EventId| {
        format!("{} ({} samples)", profile.events[id.index()].name, profile.events[id.index()].samples)
    };
    let mut names: Vec<_> = events.iter().take(12).map(describe).collect();
    names.extend((events.len() > names.len()).then(|| format!("{} more", events.len() - 12)));
    if names.is_empty() { "none".into() } else { names.join(", ") }
}

/// By its exact name, or else without regard to case or to perf's modifiers, or by its id.
pub fn find(profile: &Profile, name: &str) -> Result<EventId, Error> {
    let id = crate::cli::values::number(name).ok();
    let is_like = |event: &&Event| {
        let plain = event.name.split(':').next().unwrap_or_default();
        event.name.eq_ignore_ascii_case(name)
            || plain.eq_ignore_ascii_case(name)
            || (id.is_some() && event.id == id)
    };
    let alike: Vec<_> = profile.events.iter().filter(is_like).collect();
    let name = if let [only] = alike[..] { &only.name } else { name };
    let found = profile.events.iter().position(|event| event.name == name).map(EventId::at);
    found.ok_or_else(|| {
        Error::Unavailable(format!("no event is called {name}; it has {}", list(profile, &all(profile))))
    })
}

/// `A/B`, where either name may hold slashes itself.
pub fn find_ratio(profile: &Profile, text: &str) -> Result<Vec<EventId>, Error> {
    let pairs = text
        .match_indices('/')
        .map(|(at, _)| [&text[..at], &text[at + 1..]].map(|name| find(profile, name)).into_iter().collect());
    pairs
        .reduce(|first: Result<_, _>, next| first.or(next))
        .unwrap_or_else(|| Err(Error::Unavailable("--ratio takes A/B".into())))
}
