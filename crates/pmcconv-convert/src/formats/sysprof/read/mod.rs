//! Reading a capture as a profile.
//!
//! After the first pass, a capture goes one of two ways. One that has a usable side file is read by
//! [`own`], and any other by [`recorded`]. Each gives [`source`] a way to resolve stacks.

mod bounds;
mod changes;
mod own;
mod recorded;
mod source;

use super::scan::CaptureScan;
use super::side_file;
use crate::formats::import_options::ImportOptions;
use crate::history::{RawTime, TimeSpan, since};
use crate::input::store::Store;
use own::OwnResolver;
use pmcconv_model::{Diagnostic, DiagnosticKind, Error, Event, Profile};
use recorded::RecordedResolver;
use source::{CaptureSource, SAMPLES};

pub(crate) const NAME: &str = "sysprof";

pub(crate) fn read(store: &Store, options: &ImportOptions) -> Result<Profile, Error> {
    let mut scan = CaptureScan::of(store)?;
    let mut profile = describe(&mut scan);
    let mut side_file = own::usable_side_file(store, &scan, &mut profile)?;
    profile.diagnostics.extend(bounds::mend(&mut scan, side_file.as_mut()));
    let start = scan.header.start;
    let lost_samples = scan.lost_samples;
    if let Some(side_file) = side_file {
        let origin = start.saturating_add(side_file.time_shift);
        let end = start.saturating_add(side_file.duration);
        let resolver = OwnResolver::new(store, &mut scan, side_file, &mut profile)?;
        let period = profile.events[SAMPLES.index()].period;
        profile.source = Box::new(CaptureSource::new(store, &scan, origin, period, resolver));
        add_timeline(&mut profile, scan, origin, end);
    } else {
        let end = scan.header.end;
        let resolver = RecordedResolver::new(store, &mut scan, options, &mut profile)?;
        profile.source = Box::new(CaptureSource::new(store, &scan, start, None, resolver));
        add_timeline(&mut profile, scan, start, end);
    }
    warn_of_loss(lost_samples, &mut profile);
    // A capture that has lost its side file still has the same facts in its metadata frames.
    profile.assumed_clock_hz = side_file::assumed_clock_hz(&profile.facts);
    Ok(profile)
}

/// A capture that pmcconv made from another has the loss in both its log lines and its side file.
fn warn_of_loss(lost_samples: u64, profile: &mut Profile) {
    let is_told = profile.diagnostics.iter().any(|told| told.kind == DiagnosticKind::LostSamples);
    if lost_samples > 0 && !is_told {
        let message = format!(
            "Sysprof lost {lost_samples} samples while recording, so busy periods may be understated"
        );
        profile.diagnostics.push(Diagnostic::warning(message).of_kind(DiagnosticKind::LostSamples));
    }
}

/// Begins the profile with what is read in the same way from every capture.
fn describe(scan: &mut CaptureScan) -> Profile {
    let mut profile = Profile::new(NAME);
    profile.holds.times = true;
    profile.holds.processes = true;
    profile.holds.cpus = true;
    if let Ok(date) = scan.header.date.parse::<jiff::Timestamp>() {
        profile.started = date.as_nanosecond().try_into().ok();
    }
    profile.facts = std::mem::take(&mut scan.facts);
    profile.diagnostics = std::mem::take(&mut scan.damage).into_diagnostics();
    profile.diagnostics.extend(scan.stray_times.warning());
    for file in scan.files.list() {
        profile.attachments.push((String::from_utf8_lossy(&file.path).into(), file.size));
    }
    profile.events = events(scan);
    profile
}

/// The events are in the order of the ids in [`source`].
fn events(scan: &CaptureScan) -> Vec<Event> {
    let mut samples = Event::new("samples");
    samples.samples = scan.samples;
    if scan.allocations == 0 {
        return vec![samples];
    }

    let mut allocations = Event::new("allocations");
    allocations.samples = scan.allocations;
    allocations.unit = "allocations".into();

    let mut bytes = Event::new("allocated-bytes");
    bytes.samples = scan.allocations;
    bytes.unit = "bytes".into();
    bytes.is_sized = true;
    bytes.period = Some(scan.allocated_bytes / scan.allocations);

    vec![samples, allocations, bytes]
}

/// Gives the profile its span and its counters, and makes the times of counters and marks count from
/// `origin`. The span reaches from the header's start to `end`, and further if frames lie outside.
fn add_timeline(profile: &mut Profile, scan: CaptureScan, origin: RawTime, end: RawTime) {
    let frames = scan.blocks.time_span().unwrap_or(TimeSpan::at(origin));
    let earliest = frames.earliest.min(scan.header.start);
    let latest = frames.latest.max(end).max(scan.header.start);
    profile.span = since(origin, earliest)..since(origin, latest);

    profile.counters = scan.counters.into_values().collect();
    for (time, _) in profile.counters.iter_mut().flat_map(|counter| &mut counter.points) {
        *time = since(origin, *time);
    }
    for mark in &mut profile.marks {
        mark.time = since(origin, mark.time);
    }
}
