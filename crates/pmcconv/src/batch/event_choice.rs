//! Which events a command uses.

use super::action::{Action, EventUse};
use crate::cli::common::CommonArgs;
use crate::events;
use pmcconv_model::{Diagnostic, Error, EventId, Profile};

pub struct EventChoice {
    pub events: Vec<EventId>,
    /// This names the events that were passed over by default.
    pub note: Option<Diagnostic>,
}

impl EventChoice {
    pub fn new(action: &dyn Action, args: &CommonArgs, profile: &Profile) -> Result<Self, Error> {
        let event_use = action.output_kind().events;
        let events = if let Some(events) = action.own_events(profile)? {
            events
        } else if !args.view.event.is_empty() {
            find_each_once(profile, &args.view.event)?
        } else if event_use == EventUse::All {
            events::all(profile)
        } else if event_use == EventUse::Sampled || args.batch.all_events {
            events::sampled(profile)
        } else {
            return Ok(Self::first_sampled(profile, "--event and --all-events"));
        };
        Ok(Self { events, note: None })
    }

    /// `flags` are those with which the command can choose otherwise.
    pub fn first_sampled(profile: &Profile, flags: &str) -> Self {
        let mut events = events::sampled(profile);
        let others = events.split_off(events.len().min(1));
        if others.is_empty() {
            return Self { events, note: None };
        }
        let first = &profile.events[events[0].index()].name;
        let others = events::list(profile, &others);
        let message = format!("using the event {first}. It also has {others}; see {flags}");
        Self { events, note: Some(Diagnostic::note(message)) }
    }
}

fn find_each_once(profile: &Profile, names: &[String]) -> Result<Vec<EventId>, Error> {
    let mut found = Vec::new();
    for name in names {
        let event = events::find(profile, name)?;
        if !found.contains(&event) {
            found.push(event);
        }
    }
    Ok(found)
}
