//! Whether a recording holds all that its CPUs sampled.
//!
//! From generation B on, each CPU fills a buffer of its own. The kernel writes a buffer when it is full, or
//! when the log is closed. So a log that was never closed lacks each CPU's last buffer, which may be its only
//! one. In generation A all CPUs share one small buffer, and the close record is usually absent.

use super::allocations::Allocations;
use super::cpu_list::name_cpus;
use super::recording::Recording;
use pmcconv_model::{Cpu, Diagnostic, DiagnosticKind, Gap, Profile};
use pmclog::Generation;
use std::collections::BTreeMap;
use std::ops::Range;

/// A CPU ends early if it lacks more than one part in this many of the time that has samples.
const EARLY_END_PARTS: i64 = 20;
/// Such a CPU must also have been silent for this many of its mean intervals, since a rare event leaves long pauses.
const EARLY_END_INTERVALS: i64 = 10;
/// In a whole log, a CPU without samples is worth a note only if another has this many.
const SAMPLES_OF_A_BUSY_CPU: u64 = 1000;

/// The samples of one CPU, in the profile's time.
struct SampledCpu {
    samples: u64,
    time: Range<i64>,
}

impl SampledCpu {
    /// Whether it stops well before the end of `sampled_time`, which covers the samples of all CPUs.
    fn ends_early(&self, sampled_time: &Range<i64>) -> bool {
        let silence = sampled_time.end - self.time.end;
        let mean_interval = (self.time.end - sampled_time.start) / self.samples.max(1) as i64;
        silence > (sampled_time.end - sampled_time.start) / EARLY_END_PARTS
            && silence / EARLY_END_INTERVALS > mean_interval
    }
}

/// How the samples of the system-wide counters are spread over the CPUs. Each list is in rising order.
struct Coverage {
    sampled: BTreeMap<Cpu, SampledCpu>,
    /// These have a counter but no samples.
    absent: Vec<Cpu>,
    ending_early: Vec<Cpu>,
}

impl Coverage {
    fn new(recording: &Recording<'_>, allocations: &Allocations) -> Self {
        let elapsed = |time| recording.clock.elapsed(time, None);
        let mut sampled = BTreeMap::new();
        for (&cpu, taken) in &recording.cpus {
            let time = elapsed(taken.span.earliest)..elapsed(taken.span.latest) + 1;
            sampled.insert(cpu, SampledCpu { samples: taken.samples, time });
        }
        let start = sampled.values().map(|cpu| cpu.time.start).min().unwrap_or(0);
        let end = sampled.values().map(|cpu| cpu.time.end).max().unwrap_or(0);

        let mut absent = Vec::new();
        let mut ending_early = Vec::new();
        for (&cpu, counters) in &allocations.sampling_by_cpu {
            // A sample of the oldest kind names its counter but not its CPU.
            let has_samples = counters.iter().any(|id| recording.scanned.sample_counts.contains_key(id));
            match sampled.get(&cpu) {
                Some(own) if own.ends_early(&(start..end)) => ending_early.push(cpu),
                None if !has_samples => absent.push(cpu),
                _ => {}
            }
        }
        Self { sampled, absent, ending_early }
    }

    /// Returns the time in which the CPUs that have samples are all present, if some of them end early.
    fn all_present(&self) -> Option<Range<i64>> {
        let end = self.ending_early.iter().map(|cpu| self.sampled[cpu].time.end).min()?;
        let start = self.sampled.values().map(|cpu| cpu.time.start).max()?;
        (start < end).then_some(start..end)
    }

    fn gaps(&self, span: &Range<i64>) -> Vec<Gap> {
        let whole = self.absent.iter().map(|&cpu| Gap::new(cpu, span.clone()));
        let tails = self.ending_early.iter().map(|&cpu| Gap::new(cpu, self.sampled[&cpu].time.end..span.end));
        whole.chain(tails).collect()
    }

    /// Says which CPUs are absent or end early, if any are.
    fn shortfall(&self) -> Option<String> {
        let mut clauses = Vec::new();
        if !self.absent.is_empty() {
            clauses.push(self.absent_clause());
        }
        if !self.ending_early.is_empty() {
            let verb = if self.ending_early.len() == 1 { "ends" } else { "end" };
            clauses.push(format!("{} {verb} early", name_cpus(&self.ending_early)));
        }
        (!clauses.is_empty()).then(|| clauses.join(", and "))
    }

    fn absent_clause(&self) -> String {
        let verb = if self.absent.len() == 1 { "has" } else { "have" };
        format!("{} {verb} a counter but no samples", name_cpus(&self.absent))
    }

    fn has_busy_cpu(&self) -> bool {
        self.sampled.values().any(|cpu| cpu.samples >= SAMPLES_OF_A_BUSY_CPU)
    }
}

/// Tells what the recording may lack, and fills the profile's gaps. `is_cut` says that the file ends in the
/// middle of one of this recording's records.
pub(super) fn review(
    recording: &Recording<'_>,
    allocations: &Allocations,
    is_cut: bool,
    profile: &mut Profile,
) {
    let coverage = Coverage::new(recording, allocations);
    // The close record is written before the other CPUs' last buffers, so a cut can take those and leave it.
    let is_cut_after_closing =
        is_cut && recording.generation != Generation::A && !recording.may_lack_buffers();
    if !recording.may_lack_buffers() && !is_cut_after_closing {
        if !coverage.absent.is_empty() && coverage.has_busy_cpu() {
            let absent = coverage.absent_clause();
            let message = format!("{absent}: either no event occurred there, or the samples were lost");
            profile.diagnostics.push(Diagnostic::note(message));
        }
        return;
    }

    let consequence = match coverage.shortfall() {
        Some(shortfall) => format!("{shortfall}, so shares by CPU or thread may not be the machine's"),
        None if allocations.any_per_process_sampling => {
            "its last samples are probably missing, so it may cover only part of the run".into()
        }
        None => return,
    };
    // The cut has a warning of its own, which this only explains.
    let diagnostic = if is_cut_after_closing {
        Diagnostic::note(format!("the log is cut short, and {consequence}"))
    } else {
        Diagnostic::warning(format!("the log has no close record, and {consequence}"))
    };
    let kind = DiagnosticKind::IncompleteRecording { all_present: coverage.all_present() };
    profile.diagnostics.push(diagnostic.of_kind(kind));
    profile.gaps = coverage.gaps(&profile.span);
}
