//! Writing a capture that shows the same in Sysprof 3.46 and 48, with no binaries at hand.
//!
//! The samples are written in one pass, with invented addresses. The names of those addresses follow
//! at the end of the capture, once all are known.

mod annotations;
mod counters;
mod names;
mod pid_map;
mod samples;
mod stack_encoder;
mod tracks;
mod used_address;

use super::side_file::{self, LEAST_DURATION, SideFile};
use super::stored_warning::StoredWarning;
use crate::binaries::kallsyms;
use crate::formats::job::Job;
use crate::sink::Sink;
use crate::units;
use pid_map::PidMap;
use pmcconv_model::{Account, Diagnostic, Error, Profile, Weight};
use samples::WrittenSamples;
use stack_encoder::MOST_ENTRIES;
use std::io;
use sysprof_capture::{Header, Writer, symbols};
use used_address::UsedAddress;

pub(crate) fn write(job: &Job<'_>, sink: Sink<'_>) -> Result<Account, Error> {
    job.needs_times("a Sysprof capture")?;
    let profile = job.profile;
    let pid_map = PidMap::new(profile);
    let mut side_file = begin_side_file(job, &pid_map);
    let mut writer = Writer::new(sink, &header(profile))?;
    annotations::write_facts(&mut writer, job)?;
    annotations::write_processes(&mut writer, profile, &pid_map)?;

    let WrittenSamples { frames, mut account, used_addresses, tracks, cut_samples } =
        samples::write(&mut writer, job, &pid_map)?;
    account.diagnostics.extend(omissions(job, cut_samples));
    let diagnostics = profile.diagnostics.iter().chain(&account.diagnostics);
    side_file.warnings = diagnostics.filter_map(StoredWarning::of).collect();

    let derived = tracks.into_counters(profile);
    side_file.counters = counters::write(&mut writer, profile, &derived.counters)?;

    // With millions of frames, each of these two jobs takes long enough to deserve a thread.
    let mut used = Vec::new();
    let build_bundle = || {
        used = UsedAddress::merge(used_addresses);
        names::bundle(profile, &frames, &used, &pid_map)
    };
    let write_marks_and_finish_side_file = || -> io::Result<Vec<u8>> {
        annotations::write_marks(&mut writer, profile, &pid_map)?;
        annotations::write_diagnostics(&mut writer, job, &account)?;
        names::add_to_side_file(profile, &frames, &mut side_file);
        Ok(serde_json::to_vec(&side_file)?)
    };
    let (bundle, side_file_json) = rayon::join(build_bundle, write_marks_and_finish_side_file);
    names::write_jitmap(&mut writer, &frames, &used)?;

    // Sysprof 3.46 finds the bundle only if no other file's chunk comes just before it.
    writer.write_file(0, symbols::PATH, &bundle?)?;
    // Sysprof 48 warns if a capture has no kallsyms, and an empty one satisfies it.
    writer.write_file(0, kallsyms::PATH, b"")?;
    writer.write_file(0, b"/proc/cpuinfo", annotations::cpu_info(profile, derived.cpu_count).as_bytes())?;
    writer.write_file(0, side_file::PATH, &side_file_json?)?;
    writer.finish()?;

    // Freeing so many names takes a while, and the caller need not wait for that.
    rayon::spawn(|| {
        drop(frames);
        drop(used);
    });
    Ok(account)
}

/// A capture's time 0 is the start of the profile's span.
fn header(profile: &Profile) -> Header {
    let date = profile.started.map(|started| units::date(started.saturating_add(profile.span.start)));
    Header::new(&date.unwrap_or_default(), 0, profile.duration().max(LEAST_DURATION))
}

/// Returns the side file with all that is known before the samples are read.
fn begin_side_file(job: &Job<'_>, pid_map: &PidMap) -> SideFile {
    let profile = job.profile;
    let event = job.event().map(|event| side_file::Event {
        name: event.name.clone(),
        id: event.id,
        period: event.period,
    });
    SideFile {
        version: side_file::VERSION,
        time_shift: -profile.span.start,
        started: profile.started,
        duration: profile.duration(),
        // The frequency serves to tell how busy a CPU was, which only a whole, single recording can.
        cpu_hz: profile.cpu_hz.filter(|_| profile.seams.is_empty()),
        facts: profile.facts.clone(),
        event,
        processes: pid_map.side_file_processes(profile),
        threads: pid_map.side_file_threads(profile),
        nodes: profile.nodes.iter().map(|(cpu, &node)| (cpu.0, node)).collect(),
        ..SideFile::default()
    }
}

/// Tells the user what the capture has no place for.
fn omissions(job: &Job<'_>, cut_samples: u64) -> Vec<Diagnostic> {
    let mut diagnostics = Vec::new();
    if cut_samples > 0 {
        diagnostics.push(Diagnostic::warning(format!(
            "{cut_samples} samples lost their outermost frames: Sysprof shows at most {MOST_ENTRIES}"
        )));
    }
    if job.view.weight != Weight::Samples || job.event().is_some_and(|event| event.is_sized) {
        diagnostics.push(Diagnostic::warning("a capture has no weights, so each sample counts as one"));
    }
    if job.profile.holds.accesses {
        let message = "sysprof output leaves out data addresses, latencies and data sources";
        diagnostics.push(Diagnostic::note(message));
    }
    diagnostics
}
