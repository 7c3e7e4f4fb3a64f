//! Choosing the event of each run, so that like is compared with like.

use crate::advice::advice;
use crate::events;
use pmcconv_convert::InputFormat;
use pmcconv_model::{Error, EventId, Profile};

/// The name and the unit that an event gets if its input gives it none.
const SAMPLES: &str = "samples";

/// Whether it holds folded stacks, as text or drawn as a flame graph.
pub fn is_folded(profile: &Profile) -> bool {
    [InputFormat::FOLDED.name(), InputFormat::FLAME.name()].contains(&profile.format)
}

/// Folded stacks, other tools' flame graphs and DTrace's counts do not say what was sampled, so their
/// event can stand for any.
pub fn has_nameless_event(profile: &Profile) -> bool {
    let [event] = &profile.events[..] else {
        return false;
    };
    if profile.format == InputFormat::DTRACE.name() {
        return event.unit == SAMPLES;
    }
    is_folded(profile) && event.name == SAMPLES
}

/// Returns the event of this name, or else the default one. It must have samples.
pub fn sampled_event(profile: &Profile, name: Option<&str>) -> Result<EventId, Error> {
    let event = match name {
        Some(name) => Some(events::find(profile, name)?),
        None => events::first_sampled(profile),
    };
    if let Some(event) = event
        && profile.events[event.index()].samples > 0
    {
        return Ok(event);
    }
    let mut message = String::from("there are no samples to compare");
    if let Some(reason) = advice().why_empty(profile)
        && name.is_none()
    {
        message += &format!(": {reason}");
    }
    Err(Error::Unavailable(message))
}

/// What says which event of a run to use, the strongest first.
#[derive(Clone, Copy)]
pub struct WantedEvent<'a> {
    /// The name that `--versus` gives.
    pub versus: Option<&'a str>,
    /// The name that `--event` gives.
    pub named: Option<&'a str>,
    /// The name of the event that an earlier run uses.
    pub earlier: Option<&'a str>,
}

impl<'a> WantedEvent<'a> {
    /// Returns the name to look for in `profile`, or nothing if its default event is to be used.
    pub fn name_in(self, profile: &Profile) -> Option<&'a str> {
        let named = if has_nameless_event(profile) { None } else { self.named };
        let earlier = self.earlier.filter(|name| events::find(profile, name).is_ok());
        self.versus.or(named).or(earlier)
    }
}
