//! From counters, of which a system-wide event has one for each CPU, to events.

use super::event_names::{event_name, is_table_index};
use super::notes::{Change, Note, RecordingHeader, ScanResult};
use crate::formats::import::ImportOptions;
use crate::history::RawTime;
use crate::limits;
use foldhash::HashMap;
use pmcconv_model::{Diagnostic, Error, Event, EventId, NameOrigin, Profile};
use pmclog::{Allocate, CounterId, Generation};

/// What a counter id meant from some moment on. An id can be allocated again.
#[derive(Clone, Copy)]
pub(super) struct Allocation {
    from: RawTime,
    pub event: EventId,
    pub period: u64,
    pub has_user_stacks: bool,
}

#[derive(Default)]
pub(super) struct Allocations {
    by_counter: HashMap<CounterId, Vec<Allocation>>,
    pub any_sampling: bool,
    pub any_system_wide: bool,
}

impl Allocations {
    /// Fills the profile's events. Their sample counts hold unless [`Self::any_reused`].
    pub fn new(
        notes: &ScanResult,
        changes: &[&Note],
        (opening, generation): (&RecordingHeader, Generation),
        options: &ImportOptions,
        profile: &mut Profile,
    ) -> Result<Self, Error> {
        let (mut allocations, mut ids) = (Self::default(), HashMap::default());
        for note in changes {
            let Change::Allocate { counter, event, flags, rate, name } = note.change else {
                continue;
            };
            let (is_sampling, is_per_process) =
                (counter.is_sampling(generation), counter.is_per_process(generation));
            allocations.any_sampling |= is_sampling;
            allocations.any_system_wide |= is_sampling && !is_per_process;
            let period = if rate == 0 && is_sampling { options.period.map_or(0, u64::from) } else { rate };
            let key = (event, is_table_index(generation, event, flags), name, is_sampling, is_per_process);
            let event = *ids.entry(key).or_insert_with(|| {
                let allocate = Allocate {
                    counter,
                    event,
                    flags,
                    rate: period,
                    name: name.map(|n| notes.texts.bytes(n)),
                };
                add_event(opening, generation, &allocate, options, profile)
            });
            limits::EVENTS.check(profile.events.len())?;
            let has_user_stacks = generation != Generation::A && flags & Allocate::USER_STACKS != 0;
            let allocation = Allocation { from: note.moment, event, period, has_user_stacks };
            allocations.by_counter.entry(counter).or_default().push(allocation);
            limits::COUNTERS.check(allocations.by_counter.len())?;
        }
        allocations.count_samples(notes, generation, profile)?;
        Ok(allocations)
    }

    fn count_samples(
        &mut self,
        notes: &ScanResult,
        generation: Generation,
        profile: &mut Profile,
    ) -> Result<(), Error> {
        let mut samples: Vec<_> =
            notes.samples.iter().map(|(&counter, &samples)| (counter, samples)).collect();
        samples.sort_unstable();
        for (counter, samples) in samples {
            let allocations = self.by_counter.entry(counter).or_insert_with(|| {
                // Counters that differ only in their CPU are one event.
                let without_cpu = counter.0 & if generation == Generation::A { 0xFF_FFFF } else { 0xF_FFFF };
                let event = unallocated_event(without_cpu, profile);
                vec![Allocation { from: RawTime::MIN, event, period: 0, has_user_stacks: false }]
            });
            profile.events[allocations[0].event.index()].samples += samples;
            limits::EVENTS.check(profile.events.len())?;
        }
        Ok(())
    }

    /// Whether a counter id stood for different events, so that counting its samples is not enough.
    pub fn any_reused(&self) -> bool {
        self.by_counter.values().any(|list| list.iter().any(|allocation| allocation.event != list[0].event))
    }

    /// Empty for a counter with neither an allocation nor samples.
    #[inline]
    pub fn of(&self, counter: CounterId) -> &[Allocation] {
        self.by_counter.get(&counter).map_or(&[], Vec::as_slice)
    }
}

/// The one in force at `moment`, or else the first.
#[inline]
pub(super) fn in_force(allocations: &[Allocation], moment: RawTime) -> Option<&Allocation> {
    match allocations {
        [only] => Some(only),
        _ => allocations
            .get(allocations.partition_point(|allocation| allocation.from <= moment).saturating_sub(1)),
    }
}

fn add_event(
    opening: &RecordingHeader,
    generation: Generation,
    allocate: &Allocate<'_>,
    options: &ImportOptions,
    profile: &mut Profile,
) -> EventId {
    let (found, id) = (event_name(opening, generation, allocate), allocate.event);
    if let Some(doubt) = found.doubt.filter(|_| !options.event_names.contains_key(&id.into())) {
        let state = if found.origin == NameOrigin::Unknown { "is not known" } else { "is in doubt" };
        profile.diagnostics.push(Diagnostic::note(format!(
            "the name of event {} {state}: {doubt}. --event-name {id:#x}=NAME gives it one",
            found.name
        )));
    }
    let mut event = Event::new(found.name);
    (event.origin, event.id, event.period) =
        (found.origin, Some(id.into()), Some(allocate.rate).filter(|&rate| rate > 0));
    profile.events.push(event);
    EventId::at(profile.events.len() - 1)
}

fn unallocated_event(counter: u32, profile: &mut Profile) -> EventId {
    let name = format!("unknown-counter-{counter:#x}");
    EventId::at(profile.events.iter().position(|event| event.name == name).unwrap_or_else(|| {
        let message =
            format!("the log has samples of a counter that it never set up; they are the event {name}");
        profile.diagnostics.push(Diagnostic::warning(message));
        let mut event = Event::new(name);
        event.origin = NameOrigin::Unknown;
        profile.events.push(event);
        profile.events.len() - 1
    }))
}
