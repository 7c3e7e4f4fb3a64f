//! Several profiles as one.

use crate::{Batch, Diagnostic, Error, Event, EventId, ImageId, Location, Profile, Source, Stored};
use foldhash::HashMap;

/// 73 years, so that differences of times cannot overflow.
const LATEST: i64 = i64::MAX / 4;

/// What becomes of events of the same name in different profiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventMatching {
    /// They are one event.
    ByName,
    /// They stay apart, in the order of their profiles, to be compared. Each profile keeps its own
    /// times, so that a range of time means the same in all.
    Apart,
}

struct Part {
    source: Box<dyn Source>,
    first_batch: usize,
    events: Vec<EventId>,
    first_thread: u32,
    first_image: u32,
    delay: i64,
}

#[derive(Default)]
struct Merged {
    parts: Vec<Part>,
    batch_count: usize,
}

/// Joins profiles, laying them end to end in time. Their processes and images stay distinct.
pub fn merge(mut profiles: Vec<Profile>, matching: EventMatching) -> Result<Profile, Error> {
    if profiles.len() < 2 {
        return Ok(profiles.pop().unwrap_or_else(|| Profile::new("empty")));
    }
    let first = &profiles[0];
    let same_format = profiles.iter().all(|profile| profile.format == first.format);
    let mut whole = Profile::new(if same_format { first.format } else { "merged" });
    (whole.started, whole.holds, whole.span) =
        (first.started, first.holds, first.span.start..first.span.start);
    let (mut merged, mut by_name) = (Merged::default(), HashMap::default());
    for mut profile in profiles {
        let end_to_end = whole.span.end.saturating_sub(profile.span.start);
        let delay = if matching == EventMatching::ByName { end_to_end } else { 0 };
        if matching == EventMatching::Apart {
            by_name.clear();
        }
        let events = std::mem::take(&mut profile.events).into_iter().map(|event| {
            let id = *by_name.entry(event.name.clone()).or_insert(EventId::at(whole.events.len()));
            add_event(&mut whole, id, event);
            id
        });
        let (events, first_batch) = (events.collect(), merged.batch_count);
        let source = std::mem::replace(&mut profile.source, Box::new(Stored::default()));
        let (first_thread, first_image) = (whole.threads.len() as u32, whole.images.len() as u32);
        merged.batch_count += source.batch_count();
        merged.parts.push(Part { source, first_batch, events, first_thread, first_image, delay });
        append_tables(&mut whole, profile, delay);
        if whole.span.end > LATEST {
            return Err(Error::Limit {
                what: "nanoseconds in recordings laid end to end",
                limit: LATEST as u64,
            });
        }
        if whole.images.len() > Location::IMAGE_LIMIT {
            return Err(Error::Limit {
                what: "files in merged profiles",
                limit: Location::IMAGE_LIMIT as u64,
            });
        }
    }
    let mut seen = foldhash::HashSet::default();
    whole.diagnostics.retain(|diagnostic| seen.insert(diagnostic.clone()));
    let mut seen = foldhash::HashSet::default();
    whole.facts.retain(|fact| seen.insert(fact.clone()));
    whole.source = Box::new(merged);
    Ok(whole)
}

fn add_event(whole: &mut Profile, id: EventId, event: Event) {
    let Some(known) = whole.events.get_mut(id.index()) else {
        return whole.events.push(event);
    };
    if known.samples == 0 {
        known.period = event.period;
    } else if event.samples > 0 && known.period != event.period && !event.is_sized {
        known.period = known.period.filter(|_| event.period.is_some());
        whole.diagnostics.push(Diagnostic::warning(format!(
            "{} was not sampled with the same period throughout; --weight events allows for that",
            event.name
        )));
    }
    known.samples = known.samples.saturating_add(event.samples);
}

fn append_tables(whole: &mut Profile, mut part: Profile, delay: i64) {
    let first_process = whole.processes.len() as u32;
    let later = |time: &mut i64| *time = time.saturating_add(delay);
    for process in &mut part.processes {
        later(process.start.get_or_insert(part.span.start));
        later(process.end.get_or_insert(part.span.end));
    }
    part.threads.iter_mut().for_each(|thread| thread.process.0 += first_process);
    part.counters.iter_mut().flat_map(|counter| &mut counter.points).for_each(|(time, _)| later(time));
    for mark in &mut part.marks {
        later(&mut mark.time);
        mark.process.iter_mut().for_each(|process| process.0 += first_process);
    }
    whole.span.start = whole.span.start.min(part.span.start.saturating_add(delay));
    whole.span.end = whole.span.end.max(part.span.end.saturating_add(delay));
    whole.holds.times &= part.holds.times;
    whole.holds.processes &= part.holds.processes;
    whole.holds.cpus &= part.holds.cpus;
    whole.holds.accesses |= part.holds.accesses;
    whole.assumed_clock_hz = whole.assumed_clock_hz.or(part.assumed_clock_hz);
    whole.why_empty = whole.why_empty.take().or(part.why_empty);
    whole.facts.append(&mut part.facts);
    whole.processes.append(&mut part.processes);
    whole.threads.append(&mut part.threads);
    whole.images.append(&mut part.images);
    whole.counters.append(&mut part.counters);
    whole.marks.append(&mut part.marks);
    whole.attachments.append(&mut part.attachments);
    whole.nodes.extend(part.nodes);
    whole.diagnostics.append(&mut part.diagnostics);
}

impl Merged {
    fn part(&self, index: usize) -> (&Part, usize) {
        let part = &self.parts[self.parts.partition_point(|part| part.first_batch <= index) - 1];
        (part, index - part.first_batch)
    }
}

impl Source for Merged {
    fn batch_count(&self) -> usize {
        self.batch_count
    }

    fn earliest(&self, index: usize) -> i64 {
        let (part, index) = self.part(index);
        part.source.earliest(index).saturating_add(part.delay)
    }

    fn read(&self, index: usize, batch: &mut Batch) -> Result<(), Error> {
        let (part, index) = self.part(index);
        part.source.read(index, batch)?;
        let renumbered = |image: ImageId| ImageId(image.0 + part.first_image);
        for sample in &mut batch.samples {
            sample.event = part.events[sample.event.index()];
            sample.thread.0 += part.first_thread;
            sample.time = sample.time.saturating_add(part.delay);
        }
        for location in &mut batch.locations {
            if let Some(image) = location.image() {
                *location = location.moved(renumbered(image), location.offset());
            }
        }
        batch.accesses.iter_mut().for_each(|access| access.area = access.area.map(renumbered));
        Ok(())
    }
}
