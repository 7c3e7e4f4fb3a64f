//! Joining the rises of all lanes into bursts, and saying which CPUs each was on.

use super::Burst;
use super::lane::{Lane, Span};
use super::noise::{Noise, overlap};
use super::scan::{Rise, is_large_rise, scan};
use super::share::Share;
use pmcconv_model::FrameId;
use rayon::prelude::*;
use std::collections::BTreeSet;

/// Once a burst's span and function are known, this log-likelihood ratio shows that a CPU took part.
const MIN_EVIDENCE_TO_JOIN: f64 = 8.0;
/// A burst that no CPU shows alone is spread thinly, so less is asked of each.
const MIN_EVIDENCE_IF_SPREAD: f64 = 2.0;
/// This log-likelihood ratio shows that the other CPUs lost what one gained.
const MIN_EVIDENCE_OF_MOVE: f64 = 5.0;

/// A CPU with fewer samples than this outside a span has no usual mix of its own.
const MIN_USUAL_SAMPLES: u64 = 10;
/// A CPU whose samples come within this part of the recording's start or end may only have lost the rest.
const EDGE_PART: f64 = 0.05;

/// A rise, and the indexes of the lanes that it was on.
struct Finding {
    rise: Rise,
    lanes: BTreeSet<usize>,
}

/// A function's share of a lane during a span, and at other times.
struct Contrast {
    share: Share,
    usual: Share,
}

impl Contrast {
    fn excess(&self) -> f64 {
        self.share.excess_over(self.usual)
    }

    fn evidence(&self) -> f64 {
        self.share.evidence_against(self.usual)
    }
}

/// Returns the bursts, strongest first. `machine` has the samples of all `lanes`.
pub(super) fn gather(lanes: &[Lane], machine: &Lane, start_of_bin: impl Fn(u32) -> i64) -> Vec<Burst> {
    let machine = Machine { cpus: lanes.par_iter().map(Noise::of).collect(), whole: machine };
    let mut findings = Vec::new();
    for finding in machine.findings_of_each_cpu() {
        add_finding(&mut findings, finding);
    }
    for finding in &mut findings {
        finding.lanes.extend(machine.lanes_with(&finding.rise, MIN_EVIDENCE_TO_JOIN));
    }
    for finding in machine.findings_of_all_cpus() {
        if !findings.iter().any(|known| known.explains(&finding)) {
            findings.push(finding);
        }
    }
    sort_by_evidence(&mut findings);
    findings.iter().map(|finding| machine.burst(finding, &start_of_bin)).collect()
}

fn sort_by_evidence(findings: &mut [Finding]) {
    findings.sort_by(|first, second| second.rise.evidence.total_cmp(&first.rise.evidence));
}

/// Adds a finding that is no stronger than those before it, which may be part of one of them.
fn add_finding(findings: &mut Vec<Finding>, new: Finding) {
    if let Some(known) = findings.iter_mut().find(|known| known.is_same_burst(&new)) {
        known.rise.evidence += new.rise.evidence;
        known.lanes.extend(new.lanes);
    } else if !findings.iter().any(|known| known.covers(&new)) {
        findings.push(new);
    }
}

impl Finding {
    /// Tells whether the same function rose at about the same time.
    fn is_same_burst(&self, other: &Self) -> bool {
        self.rise.function == other.rise.function && is_mostly_within(&other.rise.span, &self.rise.span)
    }

    /// Tells whether the other is a lesser function of this burst.
    fn covers(&self, other: &Self) -> bool {
        other.lanes.is_subset(&self.lanes) && is_mostly_within(&other.rise.span, &self.rise.span)
    }

    /// Tells whether this could be the cause of a rise in the whole machine.
    fn explains(&self, other: &Self) -> bool {
        let is_same_function = self.rise.function == other.rise.function;
        self.covers(other) || (is_same_function && overlap(&self.rise.span, &other.rise.span))
    }
}

fn is_mostly_within(span: &Span, other: &Span) -> bool {
    let common = span.start.max(other.start)..span.end.min(other.end);
    2 * common.len() >= span.len()
}

struct Machine<'a> {
    cpus: Vec<Noise<'a>>,
    whole: &'a Lane,
}

impl Machine<'_> {
    /// Returns the rises that one CPU shows by itself, strongest first.
    fn findings_of_each_cpu(&self) -> Vec<Finding> {
        let of_lane = |index: usize| {
            let rises =
                scan(&self.cpus[index]).into_iter().filter(move |rise| !self.has_only_moved(rise, index));
            rises.map(move |rise| Finding { rise, lanes: [index].into() })
        };
        let mut findings: Vec<_> = (0..self.cpus.len()).into_par_iter().flat_map_iter(of_lane).collect();
        sort_by_evidence(&mut findings);
        findings
    }

    /// Returns the rises in the sum of all CPUs, strongest first. They include those that are spread too
    /// thinly for any one CPU to show, and those on a CPU that is otherwise silent.
    fn findings_of_all_cpus(&self) -> Vec<Finding> {
        if self.cpus.len() < 2 {
            return Vec::new();
        }
        let mut rises = scan(&Noise::of(self.whole));
        // The machine's mix also changes when a CPU's data ends, but then no CPU's own mix does.
        rises.retain(|rise| {
            let of_cpus: f64 = self.cpus.iter().map(|cpu| self.contrast(cpu.lane, rise).excess()).sum();
            of_cpus >= self.contrast(self.whole, rise).excess() / 2.0
        });
        let with_lanes = |rise| Finding { lanes: self.lanes_with(&rise, MIN_EVIDENCE_IF_SPREAD), rise };
        let mut findings: Vec<_> = rises.into_iter().map(with_lanes).collect();
        findings.retain(|finding| !finding.lanes.is_empty());
        sort_by_evidence(&mut findings);
        findings
    }

    /// Tells whether the other CPUs lost most of what one gained, as they do when a thread migrates.
    fn has_only_moved(&self, rise: &Rise, index: usize) -> bool {
        let here = own_contrast(self.cpus[index].lane, rise.function, &rise.span);
        let whole = own_contrast(self.whole, rise.function, &rise.span);
        let others = Contrast { share: whole.share - here.share, usual: whole.usual - here.usual };
        let lost_by = |cpu: &Noise<'_>| -self.contrast(cpu.lane, rise).excess();
        let lost = self.cpus.iter().map(lost_by).sum::<f64>() + here.excess();
        lost > here.excess() / 2.0 && others.evidence() >= MIN_EVIDENCE_OF_MOVE
    }

    /// Returns the lanes in which a rise's function rose during its span.
    fn lanes_with(&self, rise: &Rise, min_evidence: f64) -> BTreeSet<usize> {
        let took_part = |&index: &usize| {
            let cpu = &self.cpus[index];
            let contrast = self.contrast(cpu.lane, rise);
            is_large_rise(contrast.share, contrast.usual) && contrast.evidence() >= min_evidence * cpu.common
        };
        (0..self.cpus.len()).filter(took_part).collect()
    }

    /// Compares a span with the rest of its lane, or of the machine if the lane only woke for the span.
    fn contrast(&self, lane: &Lane, rise: &Rise) -> Contrast {
        let mut contrast = own_contrast(lane, rise.function, &rise.span);
        if contrast.usual.all < MIN_USUAL_SAMPLES {
            let is_waking = self.is_far_from_edges(&rise.span);
            contrast.usual =
                if is_waking { self.whole.outside(rise.function, &rise.span) } else { contrast.share };
        }
        contrast
    }

    fn is_far_from_edges(&self, span: &Span) -> bool {
        let recording = self.whole.extent();
        let margin = (EDGE_PART * recording.len() as f64) as u32;
        span.start > recording.start + margin && span.end + margin < recording.end
    }

    fn burst(&self, Finding { rise, lanes }: &Finding, start_of_bin: impl Fn(u32) -> i64) -> Burst {
        let lanes = lanes.iter().map(|&index| self.cpus[index].lane);
        let contrasts: Vec<_> = lanes.clone().map(|lane| self.contrast(lane, rise)).collect();
        let share: Share = contrasts.iter().map(|contrast| contrast.share).sum();
        let expected = |contrast: &Contrast| contrast.share.all as f64 * contrast.usual.fraction();
        Burst {
            time: start_of_bin(rise.span.start)..start_of_bin(rise.span.end),
            cpus: lanes.filter_map(|lane| lane.cpu).collect(),
            function: rise.function,
            samples: share.own,
            share: share.fraction(),
            usual_share: contrasts.iter().map(expected).sum::<f64>() / share.all.max(1) as f64,
        }
    }
}

fn own_contrast(lane: &Lane, function: FrameId, span: &Span) -> Contrast {
    Contrast { share: lane.within(function, span), usual: lane.outside(function, span) }
}
