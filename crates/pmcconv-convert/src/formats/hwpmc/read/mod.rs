//! FreeBSD's hwpmc logs.
//!
//! File order is not time order, so there are two passes. [`scan`] keeps the few records that are
//! not samples, and [`replay`] sorts them into a history. [`samples`] then resolves each sample
//! against that history, whenever the profile is read.

mod bias;
pub(crate) mod clock;
mod counting;
pub(crate) mod event_names;
mod events;
mod ibs;
mod loading;
pub(crate) mod notes;
mod origins;
mod replay;
mod samples;
pub(crate) mod scan;

use crate::binaries::images::Images;
use crate::formats::import::ImportOptions;
use crate::history::{KERNEL_PID, ThreadIndex};
use crate::input::store::Store;
use crate::limits::{self, Usage};
use clock::{ASSUMED_HZ, Clock, TickClock};
use events::Allocations;
use notes::{Change, Note, RecordingHeader, ScanResult};
use pmcconv_model::{Batch, Diagnostic, Error, EventMatching, Presence, Profile, Source};
use pmcconv_symbols::{Family, Machine, ModuleLayout, System, Wanted};
use pmclog::{ByteOrder, Generation, Layout, WordSize};
use rayon::prelude::*;
use replay::{Replayed, Setting};
use samples::Samples;

pub(crate) const NAME: &str = "pmclog";

pub(crate) fn read(store: &Store, options: &ImportOptions) -> Result<Profile, Error> {
    let scan = scan::scan(store, options.word_size)?;
    let count = scan.recordings.len();
    let mut usage = Usage::default();
    let recordings =
        scan.recordings.into_iter().map(|notes| read_recording(store, notes, options, &mut usage));
    let mut profile = pmcconv_model::merge(recordings.collect::<Result<_, _>>()?, EventMatching::ByName)?;
    limits::EVENTS.check(profile.events.len())?;
    profile.diagnostics.splice(..0, scan.damage.into_diagnostics());
    if count > 1 {
        profile
            .diagnostics
            .push(Diagnostic::note(format!("the log holds {count} recordings, taken end to end")));
    }
    Ok(profile)
}

impl ScanResult {
    pub(crate) fn clock(&self, options: &ImportOptions) -> Clock {
        match &self.opening {
            Some(opening) if self.stretches.0.is_empty() => opening.clock(options),
            _ => Clock::of_stretches(&self.stretches),
        }
    }
}

impl RecordingHeader {
    /// For generation B.
    pub(crate) fn clock(&self, options: &ImportOptions) -> Clock {
        let logged = if self.tick_hz == 0 { ASSUMED_HZ } else { self.tick_hz };
        Clock::of_ticks(self.moment, options.clock_hz.map_or(logged, u64::from))
    }
}

fn read_recording(
    store: &Store,
    mut notes: ScanResult,
    options: &ImportOptions,
    usage: &mut Usage,
) -> Result<Profile, Error> {
    let clock = notes.clock(options);
    let (Some(opening), Some((layout, checkpoint))) = (notes.opening.take(), notes.layout) else {
        return Err(Error::Invalid("the log has no records".into()));
    };
    let mut changes: Vec<&Note> = Vec::with_capacity(notes.record_count());
    changes.extend(notes.changes.iter().flatten());
    changes.par_sort_by_key(|note| note.moment);

    let (generation, machine) = (layout.generation, machine(&opening, layout, &notes));
    let mut profile = describe(&opening, machine, &notes, &clock, options);
    let allocations = Allocations::new(&notes, &changes, (&opening, generation), options, &mut profile)?;
    crate::formats::import::make_names_unique(&mut profile.events);
    profile.why_empty = why_empty(&allocations, &profile);

    let mut wanted = Wanted::new(b"", System::FreeBsd);
    wanted.machine = Some(machine);
    wanted.layout = if generation == Generation::A { ModuleLayout::All } else { ModuleLayout::Allocated };
    let mut images = Images::new(&options.finder, wanted);
    let is_arm64 = machine.family == Some(Family::Arm) && machine.is_wide;
    let page_size = if is_arm64 && has_large_pages(&changes) { 16 << 10 } else { 4 << 10 };
    let setting = Setting {
        changes: &changes,
        texts: &notes.texts,
        clock: &clock,
        generation,
        machine,
        page_size,
        earlier: *usage,
    };
    let names_threads = generation != Generation::A && allocations.any_system_wide;
    let mut settle = |biases: &[Option<u64>], profile: &mut Profile| {
        let mut replayed = replay::replay(&setting, &mut images, biases)?;
        (profile.processes, profile.threads) = Default::default();
        profile.images.clone_from(&images.list);
        let time = |moment| clock.time(moment, nanoseconds_at(&changes, moment));
        let thread_index =
            ThreadIndex::new(&mut replayed.history, &notes.thread_spans, names_threads, time, profile)?;
        Ok::<_, Error>((replayed, thread_index))
    };

    let (Replayed { history, mut marks, mut counts, unbiased }, thread_index) = settle(&[], &mut profile)?;
    let mut samples = Samples {
        store: store.clone(),
        blocks: notes.blocks.with_samples(),
        checkpoint,
        clock: clock.clone(),
        allocations,
        history,
        thread_index,
        is_wide: machine.is_wide,
        has_unplaced: profile.images.iter().any(|image| image.presence == Presence::Unplaced),
        // From 14.0, arm64's kernel frames point at the start of the call.
        kernel_to_call: if is_arm64 && generation == Generation::B10 { 3 } else { -1 },
    };
    if !unbiased.is_empty() {
        let biases = bias::infer(&samples, &unbiased, &mut profile)?;
        let (replayed, thread_index) = settle(&biases, &mut profile)?;
        (samples.history, samples.thread_index, marks, counts) =
            (replayed.history, thread_index, replayed.marks, replayed.counts);
    }
    if samples.allocations.any_reused() {
        recount(&samples, &mut profile)?;
    }
    let (threads, images) = (profile.threads.len(), profile.images.len());
    *usage = usage.plus(Usage { threads, images, marks: marks.len(), ..samples.history.usage() })?;
    profile.marks = marks;
    counting::add_counters(&counts, &samples, &mut profile);
    profile.source = Box::new(samples);
    Ok(profile)
}

/// The stored nanoseconds of the record at `moment`, in generation A.
fn nanoseconds_at(changes: &[&Note], moment: i64) -> Option<u32> {
    changes.first()?.nanoseconds?;
    changes[changes.binary_search_by_key(&moment, |note| note.moment).ok()?].nanoseconds
}

fn machine(opening: &RecordingHeader, layout: Layout, notes: &ScanResult) -> Machine {
    let prefixed = notes.facts.iter().find(|(key, _)| *key == "machine").map(|(_, value)| value.as_str());
    let family = match (opening.cpu_type >> 8, prefixed) {
        (0, _) | (_, Some("amd64")) => Some(Family::X86),
        (1 | 5 | 6, _) | (_, Some("arm64" | "arm")) => Some(Family::Arm),
        (2, _) => Some(Family::Mips),
        (3, _) | (_, Some("powerpc64")) => Some(Family::PowerPc),
        (_, Some("riscv64")) => Some(Family::RiscV),
        // GENERIC, as in most virtual machines. Only x86 logs a frequency, and only arm64 such an id.
        _ if opening.tick_hz != 0 => Some(Family::X86),
        _ if opening.cpu_id.starts_with("0x") => Some(Family::Arm),
        _ => None,
    };
    Machine {
        family,
        is_wide: layout.word_size == WordSize::Eight,
        is_big_endian: layout.byte_order == ByteOrder::Big,
    }
}

/// Some arm64 kernels have 16 KiB pages, which shows only in where files are mapped.
fn has_large_pages(changes: &[&Note]) -> bool {
    let starts = changes.iter().filter_map(|note| match note.change {
        Change::MapIn { pid, start, .. } if pid != KERNEL_PID => Some(start),
        _ => None,
    });
    starts.clone().all(|start| start % (16 << 10) == 0) && starts.count() >= 4
}

fn describe(
    opening: &RecordingHeader,
    machine: Machine,
    notes: &ScanResult,
    clock: &Clock,
    options: &ImportOptions,
) -> Profile {
    let mut profile = Profile::new(NAME);
    (profile.holds.times, profile.holds.processes, profile.holds.cpus) = (true, true, true);
    profile.holds.accesses = notes.has_parts;
    profile.span = notes.blocks.span().map_or(0..0, |(earliest, latest)| clock.span(earliest, latest));
    profile.started = opening.date;
    profile.add_fact("system", "FreeBSD");
    profile.add_fact("version", opening.version);
    profile.add_fact("architecture", machine);
    let cpu_type = event_names::cpu_type_name(opening.cpu_type);
    profile.add_fact("cpu type", cpu_type.map_or(format!("{:#x}", opening.cpu_type), String::from));
    profile.add_fact("cpu id", &opening.cpu_id);
    notes
        .facts
        .iter()
        .filter(|(key, _)| *key != "machine")
        .for_each(|(key, value)| profile.add_fact(key, value));
    match *clock {
        Clock::Wall { origin, .. } => profile.started = Some(origin),
        Clock::Ticks(TickClock { hz, .. }) if opening.tick_hz == 0 && options.clock_hz.is_none() => {
            profile.add_fact("clock", format!("{hz} Hz (assumed)"));
            profile.diagnostics.push(Diagnostic::note(
                "the log gives no clock frequency, so all times assume 1 GHz. --clock-hz gives the true one",
            ));
        }
        Clock::Ticks(TickClock { hz, .. }) => profile.add_fact("clock", format!("{hz} Hz")),
    }
    profile.add_fact("close record", if notes.is_closed { "present" } else { "absent" });
    profile.add_fact("losses", "unknown: the kernel drops records without logging it");
    if let (records @ 1.., samples) = notes.drops {
        let message =
            format!("the kernel reported dropping data {records} times, with at least {samples} samples");
        profile.diagnostics.push(Diagnostic::warning(message));
    }
    if notes.unknown_records > 0 {
        let message = format!("{} records of unknown types were skipped", notes.unknown_records);
        profile.diagnostics.push(Diagnostic::warning(message));
    }
    profile
}

fn why_empty(allocations: &Allocations, profile: &Profile) -> Option<String> {
    let why = match profile.events[..] {
        [] => "no counter was set up",
        _ if allocations.any_sampling => {
            "the events did not occur often enough for the sampling rate (pmcstat -n)"
        }
        _ => "it was recorded in counting mode (pmcstat -p or -s); sample with -P or -S",
    };
    Some(why.into())
}

/// Counts each event's samples by reading them.
fn recount(samples: &Samples, profile: &mut Profile) -> Result<(), Error> {
    profile.events.iter_mut().for_each(|event| event.samples = 0);
    let mut batch = Batch::default();
    for index in 0..samples.batch_count() {
        batch.refill(samples, index)?;
        batch.stacks().for_each(|(sample, _)| profile.events[sample.event.index()].samples += 1);
    }
    Ok(())
}
