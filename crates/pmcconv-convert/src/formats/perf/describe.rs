//! A profile's events, facts and warnings, from what the first pass found.

use super::attribute::Attribute;
use super::periods::varying_periods;
use super::scan::{PerfScan, SampleTotals};
use crate::history::RawTime;
use linux_perf_event_reader::constants::{
    PERF_SAMPLE_BRANCH_STACK, PERF_SAMPLE_STACK_USER, PERF_SAMPLE_TIME,
};
use pmcconv_model::{Diagnostic, DiagnosticKind, Event, NameOrigin, Profile};

/// With this flag, a sample's branch stack holds its callers.
const PERF_SAMPLE_BRANCH_CALL_STACK: u64 = 1 << 11;
/// A few samples are still in the kernel when a recording ends. More than one in this many is a loss.
const SAMPLES_PER_UNFINISHED_CHAIN: u64 = 20;

/// `origin` is the time in the file that is the profile's time 0.
pub(super) fn describe(scan: &mut PerfScan, origin: RawTime, profile: &mut Profile) {
    profile.holds.times = sampled_attributes(scan).all(|attribute| attribute.samples_have(PERF_SAMPLE_TIME));
    profile.holds.processes = true;
    profile.holds.cpus = scan.has_cpus;
    profile.holds.accesses = scan.has_accesses;

    let features = &scan.header.features;
    profile.started = features.wall_clock_offset.and_then(|offset| offset.checked_add(origin));
    profile.nodes.clone_from(&features.nodes);
    profile.add_fact("system", "Linux");
    for fact in &features.facts {
        profile.add_fact(fact.key, &fact.value);
    }
    for (index, attribute) in scan.header.attributes.list.iter().enumerate() {
        let count = scan.event_counts.get(index).cloned().unwrap_or_default();
        profile.events.push(event(attribute, &count));
    }
    profile.diagnostics = std::mem::take(&mut scan.damage).into_diagnostics();
    profile.diagnostics.extend(scan.stray_times.warning());
    profile.diagnostics.extend(warnings(scan));
    let periods = scan.event_counts.iter().map(|count| &count.periods);
    profile.diagnostics.extend(varying_periods(&profile.events, periods));
}

fn has_callers_in_lbr(attribute: &Attribute) -> bool {
    attribute.samples_have(PERF_SAMPLE_BRANCH_STACK)
        && attribute.branch_type & PERF_SAMPLE_BRANCH_CALL_STACK != 0
}

/// Returns the attributes of the events that have samples.
fn sampled_attributes(scan: &PerfScan) -> impl Iterator<Item = &Attribute> {
    let counted = scan.header.attributes.list.iter().zip(&scan.event_counts);
    counted.filter(|(_, count)| count.samples > 0).map(|(attribute, _)| attribute)
}

fn event(attribute: &Attribute, count: &SampleTotals) -> Event {
    let name = attribute.name.as_deref().or(attribute.standard_name());
    let mut event = Event::new(name.map_or_else(|| format!("event-{:#x}", attribute.config), String::from));
    event.origin = if name.is_some() { NameOrigin::Recorded } else { NameOrigin::Unknown };
    event.id = Some(attribute.config);
    event.samples = count.samples;
    if let Some(mean_period @ 1..) = count.period_sum.checked_div(count.samples.into()) {
        event.period = Some(mean_period as u64);
    }
    event
}

/// The flags that these messages name are those of `perf record`.
fn warnings(scan: &PerfScan) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    // The two counts report the same loss, so they are not added.
    let lost = scan.lost_records.max(scan.lost_samples);
    if lost > 0 {
        warnings.push(lost_samples_warning(lost));
    }
    let samples: u64 = scan.event_counts.iter().map(|count| count.samples).sum();
    let unfinished = scan.deferred_chains.samples_without_user_frames();
    if unfinished > (samples / SAMPLES_PER_UNFINISHED_CHAIN).max(1) {
        warnings.push(Diagnostic::warning(format!(
            "{unfinished} samples lack their user callers, since their deferred call chains are not in \
             the file"
        )));
    }
    if sampled_attributes(scan).any(has_callers_in_lbr) {
        warnings.push(Diagnostic::warning(
            "user stacks are in LBR records, which pmcconv does not read, so callers are missing; record \
             with --call-graph fp",
        ));
    }
    if sampled_attributes(scan).any(|attribute| attribute.samples_have(PERF_SAMPLE_STACK_USER)) {
        warnings.push(Diagnostic::warning(
            "user stacks were recorded for DWARF unwinding, which pmcconv does not do, so callers are \
             missing; record with --call-graph fp",
        ));
    }
    if scan.header.features.is_part_of_a_folder {
        warnings.push(Diagnostic::warning(
            "it was recorded with --threads, and the samples in the files beside it are not read",
        ));
    }
    warnings
}

pub(crate) fn lost_samples_warning(lost: u64) -> Diagnostic {
    let message = format!(
        "the kernel lost {lost} samples while recording, so busy periods may be understated; record \
         with a lower -F or a larger -m"
    );
    Diagnostic::warning(message).of_kind(DiagnosticKind::LostSamples)
}
