//! From counters to events. A system-wide event has one counter for each CPU.

use super::recording::Recording;
use super::typed_names::typed_names;
use crate::formats::hwpmc::event_names::{EventName, event_name, is_table_index};
use crate::formats::hwpmc::kept_record::RecordBody;
use crate::formats::import_options::ImportOptions;
use crate::history::RawTime;
use crate::input::strings::StringId;
use crate::limits;
use foldhash::HashMap;
use pmcconv_model::{Cpu, Diagnostic, DiagnosticKind, Error, Event, EventId, NameOrigin, Profile};
use pmclog::{Allocate, CounterId, Generation};
use std::collections::{BTreeMap, BTreeSet};

/// The CPU lies above this many bits of a counter's id.
const CPU_SHIFT_A: u32 = 24;
const CPU_SHIFT_B: u32 = 20;

/// What a counter's id meant from some time on. An id can be allocated again.
#[derive(Clone, Copy)]
pub(super) struct Allocation {
    from: RawTime,
    pub event: EventId,
    pub period: u64,
    pub has_user_stacks: bool,
}

/// Counters that agree in all of this count one event.
#[derive(PartialEq, Eq, Hash)]
struct EventKey<'a> {
    number: u32,
    is_table_index: bool,
    name: Option<StringId>,
    typed_name: Option<&'a str>,
    is_sampling: bool,
    is_per_process: bool,
}

#[derive(Default)]
pub(super) struct Allocations {
    /// Each list is in time order, and none is empty.
    by_counter: HashMap<CounterId, Vec<Allocation>>,
    pub any_sampling: bool,
    pub any_per_process_sampling: bool,
    /// The counters that sample a whole CPU.
    pub sampling_by_cpu: BTreeMap<Cpu, BTreeSet<CounterId>>,
}

impl Allocations {
    /// Reads the allocations of a recording, and fills the profile's events and counted CPUs. The events' counts
    /// of samples are right unless [`Self::any_reused`].
    pub fn new(
        recording: &Recording<'_>,
        options: &ImportOptions,
        profile: &mut Profile,
    ) -> Result<Self, Error> {
        let generation = recording.generation;
        let typed_names = typed_names(recording, cpu_shift(generation));
        let mut allocations = Self::default();
        let mut events = HashMap::default();
        for record in &recording.allocations {
            let RecordBody::Allocate { counter, event, flags, rate, name } = record.body else {
                continue;
            };
            let is_sampling = counter.is_sampling(generation);
            let is_per_process = counter.is_per_process(generation);
            allocations.any_sampling |= is_sampling;
            allocations.any_per_process_sampling |= is_sampling && is_per_process;
            if !is_per_process {
                let cpu = Cpu((counter.0 >> cpu_shift(generation)) as u16);
                profile.counted_cpus.insert(cpu);
                if is_sampling {
                    allocations.sampling_by_cpu.entry(cpu).or_default().insert(counter);
                }
            }

            let period = if rate == 0 && is_sampling { options.period.map_or(0, u64::from) } else { rate };
            let typed_name = typed_names.get(&counter).copied();
            let logged_name = name.map(|name| recording.scanned.strings.bytes(name));
            let name_bytes = typed_name.map(str::as_bytes).or(logged_name);
            let allocate = Allocate { counter, event, flags, rate: period, name: name_bytes };
            let is_table_index = is_table_index(generation, &allocate);
            let key =
                EventKey { number: event, is_table_index, name, typed_name, is_sampling, is_per_process };
            let event =
                *events.entry(key).or_insert_with(|| add_event(recording, &allocate, options, profile));
            limits::EVENTS.check(profile.events.len())?;

            let has_user_stacks = generation != Generation::A && flags & Allocate::USER_STACKS != 0;
            let allocation = Allocation { from: record.time, event, period, has_user_stacks };
            allocations.by_counter.entry(counter).or_default().push(allocation);
            limits::COUNTERS.check(allocations.by_counter.len())?;
        }
        allocations.count_samples(recording, profile)?;
        Ok(allocations)
    }

    /// Adds each counter's samples to its first event. A counter that was never allocated is given an event.
    fn count_samples(&mut self, recording: &Recording<'_>, profile: &mut Profile) -> Result<(), Error> {
        let mut sample_counts: Vec<_> = recording.scanned.sample_counts.iter().collect();
        sample_counts.sort_unstable();
        for (&counter, samples) in sample_counts {
            let allocations = self.by_counter.entry(counter).or_insert_with(|| {
                let event = unallocated_event(counter, recording.generation, profile);
                vec![Allocation { from: RawTime::MIN, event, period: 0, has_user_stacks: false }]
            });
            profile.events[allocations[0].event.index()].samples += samples;
            limits::EVENTS.check(profile.events.len())?;
        }
        Ok(())
    }

    /// Whether a counter's id stood for different events, so that its count of samples is not one event's.
    pub fn any_reused(&self) -> bool {
        self.by_counter.values().any(|list| list.iter().any(|allocation| allocation.event != list[0].event))
    }

    /// Returns a counter's allocations. It has none only if it has no samples either.
    #[inline]
    pub fn of(&self, counter: CounterId) -> &[Allocation] {
        self.by_counter.get(&counter).map_or(&[], Vec::as_slice)
    }
}

/// Returns the allocation that was in force at `time`, or else the first.
#[inline]
pub(super) fn in_force(allocations: &[Allocation], time: RawTime) -> Option<&Allocation> {
    if let [only] = allocations {
        return Some(only);
    }
    let made = allocations.partition_point(|allocation| allocation.from <= time);
    allocations.get(made.saturating_sub(1))
}

fn cpu_shift(generation: Generation) -> u32 {
    if generation == Generation::A { CPU_SHIFT_A } else { CPU_SHIFT_B }
}

fn add_event(
    recording: &Recording<'_>,
    allocate: &Allocate<'_>,
    options: &ImportOptions,
    profile: &mut Profile,
) -> EventId {
    let id = u64::from(allocate.event);
    let EventName { name, origin, doubt } =
        event_name(recording.header, recording.generation, recording.libraries, allocate);
    if let Some(doubt) = doubt
        && !options.event_names.contains_key(&id)
    {
        let state = if origin == NameOrigin::Unknown { "is not known" } else { "is in doubt" };
        let message = format!("the name of event {name} {state}: {doubt}");
        profile
            .diagnostics
            .push(Diagnostic::note(message).of_kind(DiagnosticKind::UncertainEventName { id }));
    }
    let mut event = Event::new(name);
    event.origin = origin;
    event.id = Some(id);
    event.period = (allocate.rate > 0).then_some(allocate.rate);
    event.is_system_wide = Some(!allocate.counter.is_per_process(recording.generation));
    profile.events.push(event);
    EventId::at(profile.events.len() - 1)
}

/// Returns the event of a counter that has samples but no allocation, and adds the event if it is new.
fn unallocated_event(counter: CounterId, generation: Generation, profile: &mut Profile) -> EventId {
    // Counters that differ only in their CPU are one event.
    let name = format!("unknown-counter-{:#x}", counter.0 % (1 << cpu_shift(generation)));
    if let Some(index) = profile.events.iter().position(|event| event.name == name) {
        return EventId::at(index);
    }
    let message = format!("the log has samples of a counter that it never set up; they are the event {name}");
    profile.diagnostics.push(Diagnostic::warning(message));
    let mut event = Event::new(name);
    event.origin = NameOrigin::Unknown;
    profile.events.push(event);
    EventId::at(profile.events.len() - 1)
}
