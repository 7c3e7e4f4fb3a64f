//! What `pmcstat -W` and `-E` log in counting mode, as a profile's counters and marks.

use super::allocations::{Allocations, in_force};
use crate::formats::hwpmc::clock::Clock;
use crate::formats::hwpmc::kept_record::{KeptRecord, RecordBody};
use pmcconv_model::{Counter, EventId, Mark, ProcessId, Profile};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// The category of every mark and counter that comes from a log.
pub(super) const CATEGORY: &str = "hwpmc";

const NANOSECONDS_PER_SECOND: f64 = 1e9;
/// A rate is shown in about this many steps, unless they would be too short.
const MOST_STEPS: i64 = 500;
const SHORTEST_STEP_NANOSECONDS: i64 = 20_000_000;
/// For each event, this many of the busiest programs get a counter of their own.
const BUSIEST_PROGRAMS: usize = 8;

/// A record of context switches or of a total, with the process that it is about.
pub(super) struct ProcessCount {
    pub record: KeptRecord,
    pub process: ProcessId,
}

/// A number of events, at some nanoseconds from the start of the recording.
struct TimedCount {
    elapsed: i64,
    value: u64,
}

type CountsByProgram<'a> = BTreeMap<&'a str, Vec<TimedCount>>;

pub(super) fn add_counters(
    counts: &[ProcessCount],
    allocations: &Allocations,
    clock: &Clock,
    profile: &mut Profile,
) {
    let mut switches = BTreeMap::<EventId, CountsByProgram<'_>>::new();
    let mut totals = BTreeMap::<EventId, Vec<TimedCount>>::new();
    for ProcessCount { record, process } in counts {
        let (RecordBody::ContextSwitches(count) | RecordBody::ProcessTotal(count)) = record.body else {
            continue;
        };
        let Some(allocation) = in_force(allocations.of(count.counter), record.time) else {
            continue;
        };
        let event = allocation.event;
        let program = profile.processes[process.index()].label();
        let elapsed = clock.elapsed(record.time, record.stored_nanoseconds);
        let timed = TimedCount { elapsed, value: count.value };
        if matches!(record.body, RecordBody::ContextSwitches(_)) {
            switches.entry(event).or_default().entry(program).or_default().push(timed);
        } else {
            totals.entry(event).or_default().push(timed);
            let text = format!("{program}: {} {}", count.value, profile.events[event.index()].name);
            let mut mark = Mark::new(elapsed, CATEGORY.into(), "total at exit".into(), text.into());
            mark.process = Some(*process);
            profile.marks.push(mark);
        }
    }
    let mut counters = Vec::new();
    for (event, by_program) in &switches {
        counters.extend(rate_counters(&profile.events[event.index()].name, by_program, profile));
    }
    for (event, totals) in &totals {
        counters.push(totals_counter(&profile.events[event.index()].name, totals));
    }
    profile.counters = counters;
}

/// Returns an event's rate in all programs together, and then in each of the busiest.
fn rate_counters(event: &str, by_program: &CountsByProgram<'_>, profile: &Profile) -> Vec<Counter> {
    let mut programs: Vec<_> = by_program.keys().copied().collect();
    let total = |program: &str| by_program[program].iter().map(|count| u128::from(count.value)).sum::<u128>();
    programs.sort_by_cached_key(|program| Reverse(total(program)));

    let mut counters = vec![rate_counter(event.into(), by_program.values().flatten(), profile)];
    for program in programs.into_iter().take(BUSIEST_PROGRAMS) {
        counters.push(rate_counter(format!("{event} {program}"), by_program[program].iter(), profile));
    }
    counters
}

fn rate_counter<'a>(
    name: String,
    counts: impl Iterator<Item = &'a TimedCount>,
    profile: &Profile,
) -> Counter {
    let start = profile.span.start;
    let step = (profile.duration() / MOST_STEPS).max(SHORTEST_STEP_NANOSECONDS);
    let last_step = profile.duration() / step;
    let mut sums = vec![0.0; last_step as usize + 1];
    for count in counts {
        let index = (count.elapsed.saturating_sub(start).max(0) / step).min(last_step);
        sums[index as usize] += count.value as f64;
    }
    let mut counter = Counter::new(CATEGORY, name, "events a second");
    for (index, sum) in (0..).zip(sums) {
        counter.points.push((start + index * step, sum * NANOSECONDS_PER_SECOND / step as f64));
    }
    counter
}

fn totals_counter(event: &str, totals: &[TimedCount]) -> Counter {
    let mut counter =
        Counter::new(CATEGORY, format!("{event} at exit"), "total of the process that last exited");
    counter.points = totals.iter().map(|total| (total.elapsed, total.value as f64)).collect();
    counter
}
