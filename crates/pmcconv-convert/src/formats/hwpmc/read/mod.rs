//! From an hwpmc log to a profile.
//!
//! File order is not time order, so there are two passes. The scan keeps the few records that are not
//! samples, and [`replay`] turns them into a history. [`samples`] then locates each sample in that
//! history, whenever the profile is read.

mod allocations;
mod bias;
mod completeness;
mod counting;
mod cpu_list;
mod description;
mod files;
mod ibs;
mod kernel;
mod linker;
mod loading;
mod machine;
mod origins;
mod placement;
mod raw_stack;
mod recording;
mod replay;
mod root_choice;
mod runs;
mod samples;
mod skew;
mod typed_names;

use super::scan::scan;
use super::side_file;
use crate::binaries::images::Images;
use crate::builder::event_names::make_names_unique;
use crate::formats::import_options::ImportOptions;
use crate::input::store::Store;
use crate::limits::{self, Usage};
use allocations::Allocations;
use placement::{Placement, has_unplaced_programs};
use pmcconv_model::{Batch, Diagnostic, Error, EventMatching, Profile, Source};
use pmcconv_symbols::{ModuleLayout, System, Wanted};
use pmclog::Generation;
use recording::Recording;
use replay::{Replayed, replay};
use runs::RootChoice;
use samples::LogSamples;

pub(crate) const NAME: &str = "pmclog";

pub(crate) fn read(store: &Store, options: &ImportOptions) -> Result<Profile, Error> {
    let log = scan(store, options.word_size)?;
    let side_file = options.side_file.as_ref().map(|path| side_file::stored::read(path, store));
    let recording_count = log.recordings.len();
    let mut usage = Usage::default();
    let mut profiles = Vec::with_capacity(recording_count);
    for (index, scanned) in log.recordings.into_iter().enumerate() {
        // A side file says nothing of the recordings that were appended to its log.
        let own_side_file = if index == 0 { side_file.iter().flatten().next() } else { None };
        let recording = Recording::new(&scanned, own_side_file, options, usage)?;
        let records_end = scanned.blocks.last().map_or(0, |block| block.offset + block.len as u64);
        let is_cut = index + 1 == recording_count && records_end < store.len();
        profiles.push(read_recording(store, &recording, is_cut, options, &mut usage)?);
    }
    let mut profile = pmcconv_model::merge(profiles, EventMatching::ByName)?;
    limits::EVENTS.check(profile.events.len())?;
    profile.diagnostics.splice(..0, log.damage.into_diagnostics());
    profile.diagnostics.extend(side_file.and_then(Result::err));
    if recording_count > 1 {
        let message = format!("the log holds {recording_count} recordings, taken end to end");
        profile.diagnostics.push(Diagnostic::note(message));
    }
    Ok(profile)
}

/// Makes the profile of one recording, and adds what it holds to `usage`. `is_cut` says that the file ends in
/// the middle of one of its records.
fn read_recording(
    store: &Store,
    recording: &Recording<'_>,
    is_cut: bool,
    options: &ImportOptions,
    usage: &mut Usage,
) -> Result<Profile, Error> {
    let mut profile = Profile::new(NAME);
    description::describe(recording, options, &mut profile);
    let allocations = Allocations::new(recording, options, &mut profile)?;
    make_names_unique(&mut profile.events);
    profile.why_empty = Some(why_empty(recording, &allocations, &profile).into());
    completeness::review(recording, &allocations, is_cut, &mut profile);

    // Only a system-wide log of generation B lists every thread.
    let names_threads = recording.generation != Generation::A && !allocations.sampling_by_cpu.is_empty();
    let mut images = Images::new(&options.finder, wanted_files(recording));
    if let Some(side_file) = recording.side_file {
        images.build_ids_by_path.extend(side_file.file_build_ids());
    }
    let Replayed { mut history, findings } = replay(recording, &mut images, &RootChoice::ForAll(0), &[])?;
    let wrong_kernel = kernel::review(recording, &mut images, &options.finder, wanted_files(recording))?;
    profile.diagnostics.extend(wrong_kernel);
    let mut placement = Placement { recording, images, names_threads };
    let thread_index = placement.fill_tables(&mut history, &mut profile)?;
    let mut samples = LogSamples {
        store: store.clone(),
        blocks: recording.sample_blocks(),
        checkpoint: recording.checkpoint,
        clock: recording.clock.clone(),
        skew: recording.skew.clone(),
        allocations,
        history,
        thread_index,
        is_wide: recording.machine.is_wide,
        has_unplaced_programs: has_unplaced_programs(&profile),
        kernel_to_call: machine::kernel_to_call(recording.machine, recording.generation),
    };
    let findings = placement.refine(findings, &mut samples, &mut profile)?;
    if samples.allocations.any_reused() {
        count_samples_by_reading(&samples, &mut profile)?;
    }
    *usage = usage.plus(Usage {
        threads: profile.threads.len(),
        images: profile.images.len(),
        marks: findings.marks.len(),
        ..samples.history.usage()
    })?;
    profile.marks = findings.marks;
    counting::add_counters(&findings.counts, &samples.allocations, &samples.clock, &mut profile);
    profile.source = Box::new(samples);
    Ok(profile)
}

/// Returns what all the files of a recording have in common.
fn wanted_files(recording: &Recording<'_>) -> Wanted<'static> {
    let mut wanted = Wanted::new(b"", System::FreeBsd);
    wanted.machine = Some(recording.machine);
    wanted.layout =
        if recording.generation == Generation::A { ModuleLayout::All } else { ModuleLayout::Allocated };
    wanted
}

/// Returns the likely reason, in case the recording has no samples.
fn why_empty(recording: &Recording<'_>, allocations: &Allocations, profile: &Profile) -> &'static str {
    if profile.events.is_empty() {
        "no counter was set up"
    } else if allocations.any_sampling && recording.may_lack_buffers() {
        "the events did not occur often enough for the sampling rate (pmcstat -n), or the samples were never \
         written, since the log was not closed"
    } else if allocations.any_sampling {
        "the events did not occur often enough for the sampling rate (pmcstat -n)"
    } else {
        "it was recorded in counting mode (pmcstat -p or -s); sample with -P or -S"
    }
}

fn count_samples_by_reading(samples: &LogSamples, profile: &mut Profile) -> Result<(), Error> {
    for event in &mut profile.events {
        event.samples = 0;
    }
    let mut batch = Batch::default();
    for index in 0..samples.batch_count() {
        batch.refill(samples, index)?;
        for (sample, _) in batch.stacks() {
            profile.events[sample.event.index()].samples += 1;
        }
    }
    Ok(())
}
