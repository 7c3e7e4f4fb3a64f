//! What a profile says about its recording as a whole: its span, its facts, and what was lost.

use super::recording::Recording;
use crate::formats::hwpmc::clock::Clock;
use crate::formats::hwpmc::event_names::cpu_type_name;
use crate::formats::hwpmc::release::Release;
use crate::formats::hwpmc::scan_result::Drops;
use crate::formats::import_options::ImportOptions;
use pmcconv_model::{Diagnostic, DiagnosticKind, Profile};
use pmcconv_symbols::Family;

pub(super) fn describe(recording: &Recording<'_>, options: &ImportOptions, profile: &mut Profile) {
    profile.holds.times = true;
    profile.holds.processes = true;
    profile.holds.cpus = true;
    profile.holds.accesses = recording.scanned.has_multipart_samples;
    describe_machine(recording, profile);
    describe_clock(recording, options, profile);
    describe_losses(recording, profile);
}

fn describe_machine(recording: &Recording<'_>, profile: &mut Profile) {
    let header = recording.header;
    if let Some(host) = recording.side_file.and_then(|side_file| side_file.host.as_ref()) {
        profile.add_fact("hostname", host);
    }
    profile.add_fact("system", "FreeBSD");
    // A side file or a prefix states the release exactly.
    if let Some(release) = recording.side_file.and_then(|side_file| side_file.release.as_ref()) {
        profile.add_fact("release", release);
    } else if header.prefix.is_none() {
        profile.add_fact("release", Release::of(header, recording.generation, recording.libraries));
    }
    profile.add_fact("version", header.version);
    profile.add_fact("architecture", recording.machine);
    match cpu_type_name(header.cpu_type) {
        Some(name) => profile.add_fact("cpu type", name),
        None => profile.add_fact("cpu type", format!("{:#x}", header.cpu_type)),
    }
    profile.add_fact("cpu id", &header.cpu_id);
    if let Some(prefix) = &header.prefix {
        profile.add_fact("cpu model", &prefix.cpu_model);
        profile.add_fact("os release", &prefix.os_release);
        profile.add_fact("kernel build id", &prefix.kernel_build_id);
    }
}

fn describe_clock(recording: &Recording<'_>, options: &ImportOptions, profile: &mut Profile) {
    let records_span = recording.time_span();
    profile.span = records_span.map_or(0..0, |span| recording.clock.span(span.earliest, span.latest));
    profile.started = recording.header.date;
    profile.diagnostics.extend(recording.skew.warnings(&recording.clock));
    match &recording.clock {
        Clock::Wall(clock) => profile.started = Some(clock.origin),
        Clock::Ticks(clock) if recording.header.known_hz(options).is_some() => {
            profile.add_fact("clock", format!("{} Hz", clock.hz));
            // The time stamp counter of x86 ticks at the nominal frequency. Other families use a timer.
            if recording.machine.family == Some(Family::X86) {
                profile.cpu_hz = Some(clock.hz);
            }
        }
        Clock::Ticks(clock) => {
            profile.assumed_clock_hz = Some(clock.hz);
            profile.add_fact("clock", format!("{} Hz (assumed)", clock.hz));
            let message = "the log gives no clock frequency, so all times assume 1 GHz";
            profile.diagnostics.push(Diagnostic::note(message).of_kind(DiagnosticKind::AssumedClock));
        }
    }
}

fn describe_losses(recording: &Recording<'_>, profile: &mut Profile) {
    let scanned = recording.scanned;
    profile.add_fact("close record", if scanned.closed_at.is_some() { "present" } else { "absent" });
    let losses = recording.side_file.map(|side_file| side_file.losses).unwrap_or_default();
    let summary = losses.summary();
    profile.add_fact(
        "losses",
        summary.as_deref().unwrap_or("unknown: the kernel drops records without logging it"),
    );
    profile.diagnostics.extend(losses.warnings(recording.generation));
    profile.diagnostics.extend(drops_warning(&scanned.drops));
    if scanned.unknown_records > 0 {
        let message = format!("{} records of unknown types were skipped", scanned.unknown_records);
        profile.diagnostics.push(Diagnostic::warning(message));
    }
}

fn drops_warning(drops: &Drops) -> Option<Diagnostic> {
    let &Drops { reports, samples } = drops;
    if reports == 0 {
        return None;
    }
    let message =
        format!("the kernel reported dropping data {reports} times, with at least {samples} samples");
    Some(Diagnostic::warning(message).of_kind(DiagnosticKind::LostSamples))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_picture_carries_the_warning_of_drops() {
        assert_eq!(drops_warning(&Drops::default()), None);
        let warning = drops_warning(&Drops { reports: 2, samples: 500 }).unwrap();
        assert!(warning.kind.belongs_on_a_picture());
    }
}
