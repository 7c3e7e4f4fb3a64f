//! How busy each CPU was: the time that its samples stand for, as a share of the time for which it has data.

mod activity;
mod event_kind;
mod intervals;

use activity::{Activity, LaneActivity};
use event_kind::{EventKind, is_qualified};
use pmcconv_model::{Cpu, DiagnosticKind, Error, Event, EventId, Profile, View};
use std::collections::BTreeMap;
use std::ops::Range;

const NANOSECONDS_PER_SECOND: f64 = 1e9;
const NANOSECONDS_PER_MILLISECOND: f64 = 1e6;
const HZ_PER_MHZ: f64 = 1e6;

/// A CPU has no figure if its time has room for fewer samples than this, since one more would change it much.
const LEAST_SAMPLES_OF_ROOM: f64 = 10.0;
/// An idle loop could hide among the unnamed kernel samples if they are more than one in this many.
const UNNAMED_PARTS: u64 = 20;

/// A clock has no turbo, so a percentage above this shows that its rate was measured wrongly.
const MOST_PERCENT_OF_TICKS: f64 = 115.0;

const UNKNOWN_RATE: &str = "the samples' times are too few, uneven or coarse to show the clock's rate";

/// How busy the CPUs were.
pub(super) struct Busy {
    /// The percentage for each CPU that has enough data. Turbo takes it above 100.
    pub by_cpu: BTreeMap<Cpu, f64>,
    /// Sentences that say what the figures assume, or why there are none.
    pub assumption: String,
}

impl Busy {
    fn unknown(reason: &str) -> Self {
        Self {
            by_cpu: BTreeMap::new(),
            assumption: format!("How busy the CPUs were is not known: {reason}."),
        }
    }
}

/// Works out how busy each CPU was in the view's time. The view's other filters do not change that.
/// Returns `None` unless the event is of cycles or of a clock, and its samples have times.
pub(super) fn busy_shares(profile: &Profile, view: &View, id: EventId) -> Result<Option<Busy>, Error> {
    let event = &profile.events[id.index()];
    let Some(kind) = EventKind::of(event) else {
        return Ok(None);
    };
    if !profile.holds.times || !profile.holds.cpus {
        return Ok(None);
    }
    if let Some(reason) = missing_fact(profile, event, kind) {
        return Ok(Some(Busy::unknown(reason)));
    }

    let wanted = view.filter.time.clone().unwrap_or(i64::MIN..i64::MAX);
    let activity = Activity::of(profile, id, kind, &wanted)?;
    let may_hide_idle = may_hide_idle(profile, &activity);
    // A clock samples an idle CPU too, whereas a halted one has no cycles.
    if may_hide_idle && kind != EventKind::Cycles {
        return Ok(Some(Busy::unknown("the idle loop cannot be recognised without the kernel's names")));
    }
    let Some(scale) = Scale::of(profile, kind, &activity) else {
        return Ok(Some(Busy::unknown(UNKNOWN_RATE)));
    };

    let least_time = scale.nanoseconds_of_a_sample(event) * LEAST_SAMPLES_OF_ROOM;
    let mut by_cpu = BTreeMap::new();
    for (cpu, time) in cpu_times(profile, event, &activity, scale, &wanted) {
        if time.with_data > 0.0 && time.with_data >= least_time {
            by_cpu.insert(cpu, 100.0 * time.busy / time.with_data);
        }
    }
    if kind == EventKind::Ticks && by_cpu.values().any(|&share| share > MOST_PERCENT_OF_TICKS) {
        return Ok(Some(Busy::unknown(UNKNOWN_RATE)));
    }
    if by_cpu.is_empty() {
        return Ok(Some(Busy::unknown("the time with data is too short for the sampling period")));
    }

    let mut assumption = scale.assumption();
    if may_hide_idle {
        assumption += " The kernel has no names, so an idle loop that spins counts as busy.";
    }
    if event.is_system_wide.is_none() || is_qualified(event) {
        assumption += " The input may hold only some of what ran, so a CPU may have been busier.";
    }
    Ok(Some(Busy { by_cpu, assumption }))
}

/// Says what keeps an event's samples from being turned into time, as far as is known before reading them.
fn missing_fact(profile: &Profile, event: &Event, kind: EventKind) -> Option<&'static str> {
    let has_mixed_periods = profile.diagnostics.iter().any(|told| told.kind == DiagnosticKind::MixedPeriods);
    if event.is_system_wide == Some(false) {
        Some("only chosen processes were sampled")
    } else if kind == EventKind::Ticks {
        has_mixed_periods.then_some("the recordings were sampled at different periods")
    } else if kind == EventKind::Cycles && profile.cpu_hz.is_none_or(|hz| hz == 0) {
        Some("the input does not tell the CPUs' frequency")
    } else if event.period.is_none() {
        Some("the input does not tell the sampling period")
    } else {
        None
    }
}

/// Whether idle samples may pass for busy ones, because neither threads nor functions have names.
fn may_hide_idle(profile: &Profile, activity: &Activity) -> bool {
    let knows_idle = activity.idle_samples > 0 || profile.threads.iter().any(|thread| thread.is_idle);
    !knows_idle && activity.unnamed_kernel_samples > activity.samples / UNNAMED_PARTS
}

/// How samples are turned into time.
#[derive(Clone, Copy)]
enum Scale {
    Cycles { hz: f64 },
    Nanoseconds,
    Ticks { nanoseconds_per_sample: f64 },
}

impl Scale {
    fn of(profile: &Profile, kind: EventKind, activity: &Activity) -> Option<Self> {
        Some(match kind {
            EventKind::Cycles => Self::Cycles { hz: profile.cpu_hz? as f64 },
            EventKind::Nanoseconds => Self::Nanoseconds,
            EventKind::Ticks => Self::Ticks { nanoseconds_per_sample: activity.intervals.step()? },
        })
    }

    /// Returns the time that some samples stand for. `events` is the sum of their periods.
    fn nanoseconds(self, samples: u64, events: u128) -> f64 {
        match self {
            Self::Cycles { hz } => events as f64 / hz * NANOSECONDS_PER_SECOND,
            Self::Nanoseconds => events as f64,
            Self::Ticks { nanoseconds_per_sample } => samples as f64 * nanoseconds_per_sample,
        }
    }

    fn nanoseconds_of_a_sample(self, event: &Event) -> f64 {
        self.nanoseconds(1, event.period.unwrap_or(0).into())
    }

    fn assumption(self) -> String {
        let meaning = "busy% is the time that all of a CPU's non-idle samples stand for, \
                       over the time for which it has data.";
        match self {
            Self::Cycles { hz } => format!(
                "{meaning} It assumes a steady {} and no lost samples: \
                 turbo can pass 100%, and a slowed CPU is full below it.",
                frequency_text(hz)
            ),
            Self::Nanoseconds => format!("{meaning} It assumes that no samples were lost."),
            Self::Ticks { nanoseconds_per_sample } => format!(
                "{meaning} It assumes a sample every {:.3} ms, as measured in the input: \
                 ticks that are lost, as in a virtual machine, count as idle.",
                nanoseconds_per_sample / NANOSECONDS_PER_MILLISECOND
            ),
        }
    }
}

/// A clock that was given wrongly can be far slower than any CPU, and should show as it was given.
fn frequency_text(hz: f64) -> String {
    if hz < HZ_PER_MHZ { format!("{hz:.0} Hz") } else { format!("{:.0} MHz", hz / HZ_PER_MHZ) }
}

/// Two of a CPU's times, in nanoseconds.
#[derive(Default)]
struct CpuTime {
    busy: f64,
    with_data: f64,
}

fn cpu_times(
    profile: &Profile,
    event: &Event,
    activity: &Activity,
    scale: Scale,
    wanted: &Range<i64>,
) -> BTreeMap<Cpu, CpuTime> {
    let is_incomplete = profile
        .diagnostics
        .iter()
        .any(|told| matches!(told.kind, DiagnosticKind::IncompleteRecording { .. }));
    let sampled_by_recording = activity.sampled_by_recording();
    let one_sample = scale.nanoseconds_of_a_sample(event) as i64;
    let mut times = BTreeMap::<Cpu, CpuTime>::new();
    for (lane, LaneActivity { sampled, busy_samples, busy_events }) in &activity.lanes {
        let any_cpu_sampled = &sampled_by_recording[&lane.recording];
        // A log can begin seconds before its counters start, so the data begins with the first sample's period.
        let start = any_cpu_sampled.start.saturating_sub(one_sample).max(profile.span.start);
        let end = if is_incomplete {
            // Each CPU's last buffer is missing, so the silence after its last sample is not idleness.
            sampled.end
        } else if event.is_system_wide == Some(true) {
            profile.seams.get(lane.recording).copied().unwrap_or(profile.span.end)
        } else {
            any_cpu_sampled.end
        };
        let time = times.entry(lane.cpu).or_default();
        time.busy += scale.nanoseconds(*busy_samples, *busy_events);
        time.with_data += end.min(wanted.end).saturating_sub(start.max(wanted.start)).max(0) as f64;
    }
    times
}
