//! What `pmcstat -W` and `-E` logged, as counters and marks.

use super::events::in_force;
use super::notes::Change;
use super::replay::Count;
use super::samples::Samples;
use pmcconv_model::{Counter, EventId, Mark, Profile};
use std::collections::BTreeMap;

const MOST_STEPS: i64 = 500;
const SHORTEST_STEP: i64 = 20_000_000;
/// For each event, this many of the busiest programs get a counter of their own.
const PROGRAMS: usize = 8;
const CATEGORY: &str = "hwpmc";

pub(super) fn add_counters(counts: &[Count], samples: &Samples, profile: &mut Profile) {
    let mut slices = BTreeMap::<EventId, BTreeMap<&str, Vec<(i64, u64)>>>::new();
    let mut totals = BTreeMap::<EventId, Vec<(i64, f64)>>::new();
    for Count { note, process } in counts {
        let (Change::Slices { counter, value, .. } | Change::Total { counter, value, .. }) = note.change
        else {
            continue;
        };
        let Some(allocation) = in_force(samples.allocations.of(counter), note.moment) else {
            continue;
        };
        let (event, time) = (allocation.event, samples.clock.time(note.moment, note.nanoseconds));
        let program = profile.processes[process.index()].label();
        if matches!(note.change, Change::Slices { .. }) {
            slices.entry(event).or_default().entry(program).or_default().push((time, value));
            continue;
        }
        totals.entry(event).or_default().push((time, value as f64));
        let message = format!("{program}: {value} {}", profile.events[event.index()].name);
        let mut mark = Mark::new(time, CATEGORY.into(), "total at exit".into(), message.into());
        mark.process = Some(*process);
        profile.marks.push(mark);
    }
    let mut counters = Vec::new();
    for (event, by_program) in &slices {
        let event = &profile.events[event.index()].name;
        counters.push(rate(profile, event.clone(), by_program.values().flatten()));
        let mut programs: Vec<_> = by_program.iter().collect();
        programs.sort_by_cached_key(|(_, slices)| {
            std::cmp::Reverse(slices.iter().map(|s| u128::from(s.1)).sum::<u128>())
        });
        let busiest = programs.into_iter().take(PROGRAMS);
        counters.extend(
            busiest.map(|(program, slices)| rate(profile, format!("{event} {program}"), slices.iter())),
        );
    }
    for (event, points) in totals {
        let name = format!("{} at exit", profile.events[event.index()].name);
        let mut counter = Counter::new(CATEGORY, name, "total of the process that last exited");
        counter.points = points;
        counters.push(counter);
    }
    profile.counters = counters;
}

fn rate<'a>(profile: &Profile, name: String, slices: impl Iterator<Item = &'a (i64, u64)>) -> Counter {
    let step = (profile.duration() / MOST_STEPS).max(SHORTEST_STEP);
    let mut sums = vec![0.0; (profile.duration() / step) as usize + 1];
    for &(time, value) in slices {
        let index = (time.saturating_sub(profile.span.start).max(0) / step) as usize;
        let last = sums.len() - 1;
        sums[index.min(last)] += value as f64;
    }
    let mut counter = Counter::new(CATEGORY, name, "events a second");
    counter.points =
        (0..).zip(sums).map(|(n, sum)| (profile.span.start + n * step, sum * 1e9 / step as f64)).collect();
    counter
}
