//! The bursts that a page marks. They are found from the page's own reading of the samples.

use crate::report::bursts::{Burst, LeafSample, Mix};
use pmcconv_model::{EventId, Frame, Profile, View, folded_name};
use serde_json::{Value, json};

/// The page marks this many of each event's strongest bursts.
const MAX_BURSTS: usize = 200;

/// The mix of each of a view's events. There are none if the profile has no times.
pub(super) struct Mixes(Vec<EventMix>);

struct EventMix {
    event: EventId,
    mix: Mix,
}

impl Mixes {
    pub fn new(profile: &Profile, view: &View) -> Self {
        let events = if profile.holds.times { &view.events[..] } else { &[] };
        Self(events.iter().map(|&event| EventMix { event, mix: Mix::new(profile, view) }).collect())
    }

    #[inline]
    pub fn add(&mut self, event: EventId, sample: LeafSample) {
        if let Some(of_event) = self.0.iter_mut().find(|of_event| of_event.event == event) {
            of_event.mix.add(sample);
        }
    }

    /// Returns each event's bursts, strongest first, as the `Burst` of `explorer/data/types.js`.
    pub fn into_json(self, frames: &[Frame]) -> Vec<Value> {
        let mut all = Vec::new();
        for (event, EventMix { mix, .. }) in self.0.into_iter().enumerate() {
            all.extend(mix.into_bursts().iter().take(MAX_BURSTS).map(|burst| json(burst, event, frames)));
        }
        all
    }
}

fn json(burst: &Burst, event: usize, frames: &[Frame]) -> Value {
    json!({
        "event": event,
        "start": burst.time.start,
        "end": burst.time.end,
        "cpus": Value::from_iter(burst.cpus.iter().map(|cpu| cpu.0)),
        "label": folded_name(&frames[burst.function.index()].label),
        "share": burst.share,
        "usualShare": burst.usual_share,
    })
}
