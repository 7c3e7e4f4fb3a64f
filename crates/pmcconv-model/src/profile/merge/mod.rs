//! Joining several profiles into one.
//!
//! The tables are appended to each other. The samples stay in their own sources, and get the ids and
//! times of the whole as they are read.

mod images;
mod source;
mod spot_check;

use super::event::Event;
use super::ids::EventId;
use super::location::Location;
use super::source::Stored;
use super::tables::Profile;
use crate::diagnostic::{Diagnostic, DiagnosticKind};
use crate::error::Error;
use foldhash::{HashMap, HashSet};
use images::MergedImages;
use source::{MergedSource, Part};
use std::hash::Hash;
use std::ops::Range;

/// A merged profile must end by this time, about 73 years, so that differences of times cannot overflow.
const LATEST_TIME: i64 = i64::MAX / 4;

/// What becomes of events of the same name in different profiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventMatching {
    /// They are one event.
    ByName,
    /// They stay apart, in the order of their profiles, to be compared. Each profile keeps its own
    /// times, so that a range of time means the same in all.
    Apart,
}

/// Joins profiles, laying them end to end in time. Their processes stay distinct, and they share the
/// images that are the same.
pub fn merge(mut profiles: Vec<Profile>, matching: EventMatching) -> Result<Profile, Error> {
    if profiles.len() < 2 {
        return Ok(profiles.pop().unwrap_or_else(|| Profile::new("empty")));
    }
    let mut whole = empty_whole(&profiles);
    let mut source = MergedSource::new(matching == EventMatching::Apart);
    let images = MergedImages::take_from(&mut profiles)?;
    whole.images = images.list;
    let mut event_ids = HashMap::default();
    for (mut profile, images) in profiles.into_iter().zip(images.ids) {
        let delay = match matching {
            EventMatching::ByName => whole.span.end.saturating_sub(profile.span.start),
            EventMatching::Apart => 0,
        };
        let events = profile.events.drain(..).map(|event| {
            // Even the events of one profile can share a name, if some are its windows.
            if matching == EventMatching::Apart {
                event_ids.clear();
            }
            add_event(&mut whole, &mut event_ids, event)
        });
        source.push(Part {
            events: events.collect(),
            source: std::mem::replace(&mut profile.source, Box::new(Stored::default())),
            first_batch: source.batch_count,
            first_thread: whole.threads.len() as u32,
            keeps_image_ids: images.iter().enumerate().all(|(index, id)| id.index() == index),
            images,
            delay,
        });
        postpone(&mut profile, delay);
        append_tables(&mut whole, profile);
        check_limits(&whole)?;
    }
    remove_repeats(&mut whole.diagnostics);
    remove_repeats(&mut whole.facts);
    whole.source = Box::new(source);
    Ok(whole)
}

/// Returns a profile without contents, which starts when the first of `profiles` does.
fn empty_whole(profiles: &[Profile]) -> Profile {
    let first = &profiles[0];
    let same_format = profiles.iter().all(|profile| profile.format == first.format);
    Profile {
        started: first.started,
        cpu_hz: first.cpu_hz,
        holds: first.holds,
        span: first.span.start..first.span.start,
        ..Profile::new(if same_format { first.format } else { "merged" })
    }
}

/// Adds `event` to the one of its name in `ids`, or else as a new event. Returns its id in `whole`.
fn add_event(whole: &mut Profile, ids: &mut HashMap<String, EventId>, event: Event) -> EventId {
    let id = *ids.entry(event.name.clone()).or_insert(EventId::at(whole.events.len()));
    let Some(known) = whole.events.get_mut(id.index()) else {
        whole.events.push(event);
        return id;
    };
    if known.samples == 0 {
        known.period = event.period;
    } else if event.samples > 0 && known.period != event.period && !event.is_sized {
        if event.period.is_none() {
            known.period = None;
        }
        let message = format!("{} was not sampled with the same period throughout", event.name);
        whole.diagnostics.push(Diagnostic::warning(message).of_kind(DiagnosticKind::MixedPeriods));
    }
    if known.is_system_wide != event.is_system_wide {
        known.is_system_wide = None;
    }
    known.samples = known.samples.saturating_add(event.samples);
    id
}

/// Moves the times in a profile's tables later. A process that ran throughout gets the bounds of its
/// recording, because it did not run throughout the whole.
fn postpone(profile: &mut Profile, delay: i64) {
    let add_delay = |time: &mut i64| *time = time.saturating_add(delay);
    for process in &mut profile.processes {
        add_delay(process.start.get_or_insert(profile.span.start));
        add_delay(process.end.get_or_insert(profile.span.end));
    }
    for (time, _) in profile.counters.iter_mut().flat_map(|counter| &mut counter.points) {
        add_delay(time);
    }
    for mark in &mut profile.marks {
        add_delay(&mut mark.time);
    }
    let delay_range = |range: &mut Range<i64>| {
        add_delay(&mut range.start);
        add_delay(&mut range.end);
    };
    for seam in &mut profile.seams {
        add_delay(seam);
    }
    for gap in &mut profile.gaps {
        delay_range(&mut gap.time);
    }
    for diagnostic in &mut profile.diagnostics {
        if let DiagnosticKind::IncompleteRecording { all_present: Some(range) } = &mut diagnostic.kind {
            delay_range(range);
        }
    }
    delay_range(&mut profile.span);
}

fn append_tables(whole: &mut Profile, mut part: Profile) {
    let first_process = whole.processes.len() as u32;
    for thread in &mut part.threads {
        thread.process.0 += first_process;
    }
    for process in part.marks.iter_mut().filter_map(|mark| mark.process.as_mut()) {
        process.0 += first_process;
    }

    if part.span.start >= whole.span.end && !whole.span.is_empty() {
        whole.seams.push(part.span.start);
    }
    whole.seams.append(&mut part.seams);
    whole.seams.sort_unstable();
    whole.span.start = whole.span.start.min(part.span.start);
    whole.span.end = whole.span.end.max(part.span.end);
    whole.holds.times &= part.holds.times;
    whole.holds.processes &= part.holds.processes;
    whole.holds.cpus &= part.holds.cpus;
    whole.holds.accesses |= part.holds.accesses;
    whole.assumed_clock_hz = whole.assumed_clock_hz.or(part.assumed_clock_hz);
    if !is_same_frequency(whole.cpu_hz, part.cpu_hz) {
        whole.cpu_hz = None;
    }
    whole.why_empty = whole.why_empty.take().or(part.why_empty);

    whole.facts.append(&mut part.facts);
    whole.processes.append(&mut part.processes);
    whole.threads.append(&mut part.threads);
    whole.counters.append(&mut part.counters);
    whole.marks.append(&mut part.marks);
    whole.attachments.append(&mut part.attachments);
    whole.counted_cpus.extend(part.counted_cpus);
    whole.gaps.append(&mut part.gaps);
    whole.nodes.extend(part.nodes);
    whole.diagnostics.append(&mut part.diagnostics);
}

/// A kernel measures the frequency at each boot, so one machine's recordings differ a little.
fn is_same_frequency(one: Option<u64>, other: Option<u64>) -> bool {
    const TOLERANCE_PARTS: u64 = 1000;
    one.zip(other).is_some_and(|(one, other)| one.abs_diff(other) <= one / TOLERANCE_PARTS)
}

fn check_limits(whole: &Profile) -> Result<(), Error> {
    if whole.span.end > LATEST_TIME {
        return Err(Error::Limit {
            what: "nanoseconds in recordings laid end to end",
            limit: LATEST_TIME as u64,
        });
    }
    if whole.images.len() > Location::IMAGE_LIMIT {
        return Err(Error::Limit { what: "files in merged profiles", limit: Location::IMAGE_LIMIT as u64 });
    }
    Ok(())
}

fn remove_repeats<T: Clone + Eq + Hash>(items: &mut Vec<T>) {
    let mut seen = HashSet::default();
    items.retain(|item| seen.insert(item.clone()));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Reading, random_profile};
    use crate::{Batch, Counter, Mark, Naming, ProcessId, testing};

    /// A sample with its ids replaced by what they stand for.
    #[derive(Debug, PartialEq)]
    struct Described {
        time: i64,
        event: String,
        pid: i32,
        thread: String,
        functions: Vec<String>,
        is_kernel: bool,
    }

    fn describe(profile: &Profile, delay: i64) -> Vec<Described> {
        let mut described = Vec::new();
        let mut batch = Batch::default();
        for index in 0..profile.source.batch_count() {
            batch.refill(&*profile.source, index).unwrap();
            for (sample, stack) in batch.stacks() {
                assert!(profile.source.earliest(index) <= sample.time);
                described.push(Described {
                    time: sample.time + delay,
                    event: profile.events[sample.event.index()].name.clone(),
                    pid: profile.process_of(sample.thread).pid,
                    thread: profile.threads[sample.thread.index()].label(),
                    functions: testing::function_names(profile, stack, Naming::default()),
                    is_kernel: stack[0].is_kernel(),
                });
            }
        }
        described
    }

    #[test]
    fn a_merged_profile_has_the_samples_of_its_parts_one_after_another() {
        for seed in 0..20 {
            for matching in [EventMatching::ByName, EventMatching::Apart] {
                let mut rng = fastrand::Rng::with_seed(seed);
                let parts: Vec<_> = (0..rng.usize(2..5))
                    .map(|_| random_profile(rng.u64(..), rng.usize(0..3), Reading::Whole))
                    .collect();
                let mut expected = Vec::new();
                let mut delay = 0;
                for part in &parts {
                    expected.extend(describe(part, delay));
                    if matching == EventMatching::ByName {
                        delay += part.duration();
                    }
                }
                let event_count = match matching {
                    EventMatching::ByName => parts[0].events.len(),
                    EventMatching::Apart => parts.iter().map(|part| part.events.len()).sum(),
                };

                let whole = merge(parts, matching).unwrap();
                assert_eq!(describe(&whole, 0), expected, "seed {seed}");
                assert_eq!(whole.events.len(), event_count);
                assert_eq!(
                    whole.events.iter().map(|event| event.samples).sum::<u64>(),
                    testing::sample_count(&whole)
                );
            }
        }
    }

    #[test]
    fn marks_counters_and_processes_move_with_their_recording() {
        let first = random_profile(1, 1, Reading::Whole);
        let delay = first.duration();
        let process = ProcessId::at(first.processes.len());
        let mut second = random_profile(2, 1, Reading::Whole);
        let mark = Mark::new(5, "group".into(), "name".into(), "message".into());
        second.marks.push(Mark { process: Some(ProcessId(0)), ..mark.clone() });
        second.counters.push(Counter { points: vec![(7, 1.0)], ..Counter::default() });

        let whole = merge(vec![first, second], EventMatching::ByName).unwrap();
        assert_eq!(whole.marks, [Mark { time: delay + 5, process: Some(process), ..mark }]);
        assert_eq!(whole.counters[0].points, [(delay + 7, 1.0)]);
        assert_eq!(whole.processes[0].end, Some(delay));
        assert_eq!(whole.processes[process.index()].start, Some(delay));
    }

    #[test]
    fn different_periods_give_one_warning() {
        let sampled_every = |period| Profile {
            events: vec![Event { period, samples: 1, ..Event::new("cycles") }],
            ..Profile::new("test")
        };
        let merged = |periods: [Option<u64>; 3]| {
            merge(periods.map(sampled_every).into(), EventMatching::ByName).unwrap()
        };
        assert_eq!(merged([Some(10); 3]).diagnostics, []);

        let whole = merged([Some(10), Some(20), None]);
        let warning = Diagnostic::warning("cycles was not sampled with the same period throughout");
        assert_eq!(whole.diagnostics, [warning.of_kind(DiagnosticKind::MixedPeriods)]);
        assert_eq!(whole.events[0].period, None);
    }

    #[test]
    fn recordings_that_are_too_long_together_are_refused() {
        let long = || Profile { span: 0..LATEST_TIME, ..Profile::new("test") };
        assert!(matches!(merge(vec![long(), long()], EventMatching::ByName), Err(Error::Limit { .. })));
        assert!(merge(vec![long(), long()], EventMatching::Apart).is_ok());
    }
}
