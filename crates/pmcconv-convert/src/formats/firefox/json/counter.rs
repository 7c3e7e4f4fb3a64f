//! The counters, all of which belong to the system's track.

use super::columns::{Lazy, add_times, repeat};
use crate::formats::firefox::tracks::{Elapsed, Track};
use crate::units::seconds;
use pmcconv_model::{self as model, Profile, printable};
use serde::Serialize;
use serde::ser::{SerializeMap, Serializer};
use std::borrow::Cow;

/// The viewer draws a counter of this category as the sum of its amounts, and any other as their rate.
const SUMMED_CATEGORY: &str = "Memory";

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Counter<'a> {
    category: Cow<'a, str>,
    name: Cow<'a, str>,
    description: Cow<'a, str>,
    main_thread_index: usize,
    pid: &'a str,
    samples: CounterSamples,
}

/// These are in time order.
struct CounterSamples(Vec<CounterSample>);

struct CounterSample {
    time: Elapsed,
    amount: f64,
}

pub(super) fn counters<'a>(profile: &'a Profile, tracks: &'a [Track<'_>]) -> Vec<Counter<'a>> {
    // A profile that has counters has this track.
    let Some(system_track) = tracks.iter().position(|track| track.is_system) else {
        return Vec::new();
    };
    let to_counter = |counter: &'a model::Counter| Counter {
        category: printable(&counter.category),
        name: printable(&counter.name),
        description: printable(&counter.description),
        main_thread_index: system_track,
        pid: &tracks[system_track].process.pid,
        samples: CounterSamples::new(profile, counter),
    };
    profile.counters.iter().map(to_counter).collect()
}

impl CounterSamples {
    fn new(profile: &Profile, counter: &model::Counter) -> Self {
        let mut samples = Vec::with_capacity(counter.points.len());
        let mut previous_time = profile.span.start;
        let mut previous_value = 0.0;
        for &(time, value) in &counter.points {
            // The format holds amounts and not levels. These are the amounts that the viewer draws as `value`.
            let amount = if counter.category == SUMMED_CATEGORY {
                value - previous_value
            } else {
                value * seconds(time.saturating_sub(previous_time))
            };
            samples.push(CounterSample { time: Elapsed::at(time, profile), amount });
            previous_time = time;
            previous_value = value;
        }
        samples.sort_by_key(|sample| sample.time);
        Self(samples)
    }
}

impl Serialize for CounterSamples {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let samples = &self.0;
        let mut table = serializer.serialize_map(None)?;
        table.serialize_entry("length", &samples.len())?;
        table.serialize_entry("count", &Lazy(|| samples.iter().map(|sample| sample.amount)))?;
        table.serialize_entry("number", &repeat(0, samples.len()))?;
        add_times(&mut table, samples.iter().map(|sample| sample.time))?;
        table.end()
    }
}
