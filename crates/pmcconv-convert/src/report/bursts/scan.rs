//! Finding the spans in which a function's share of one lane rose by more than noise explains.

use super::lane::{Sighting, Span};
use super::noise::{Noise, overlap};
use super::share::Share;
use pmcconv_model::FrameId;
use rayon::prelude::*;

/// A rise needs this log-likelihood ratio, after it is divided by the noise. Chance gives that about once
/// in ten billion spans, and a long log of many CPUs and functions has tens of millions.
const MIN_EVIDENCE: f64 = 20.0;

/// With enough samples any wobble is beyond chance, so a share must also rise by this much,
const MIN_RISE: f64 = 0.05;
/// and its odds must grow this many times.
const MIN_ODDS_RATIO: f64 = 2.0;

/// What lasts for more than this part of a lane's time is its usual state.
const LONGEST_PART: f64 = 0.6;

/// The scan looks for a function that takes each of these parts of what the others usually have.
const TRIAL_GAINS: [f64; 3] = [0.05, 0.25, 0.75];

/// Fewer samples than this are no burst, however rare their function is.
const MIN_SAMPLES: u64 = 10;

/// A span in which a function rose.
pub(super) struct Rise {
    pub function: FrameId,
    pub span: Span,
    /// The log-likelihood ratio of its share there against that elsewhere.
    pub evidence: f64,
}

/// Tells whether a share is enough above the usual one to matter.
pub(super) fn is_large_rise(share: Share, usual: Share) -> bool {
    share.fraction() - usual.fraction() >= MIN_RISE && share.odds() >= MIN_ODDS_RATIO * usual.odds()
}

/// Returns a lane's rises. Those of one function do not overlap.
pub(super) fn scan(noise: &Noise<'_>) -> Vec<Rise> {
    let lane = noise.lane;
    let could_rise = |&function: &FrameId| lane.overall(function).own >= MIN_SAMPLES;
    let functions: Vec<_> = lane.functions().filter(could_rise).collect();
    functions.into_par_iter().flat_map_iter(|function| rises_of(noise, function)).collect()
}

fn rises_of(noise: &Noise<'_>, function: FrameId) -> Vec<Rise> {
    let mut candidates: Vec<_> = candidate_spans(noise, function)
        .into_iter()
        .filter_map(|span| measure(noise, function, span))
        .collect();
    candidates.sort_by(|first, second| second.evidence.total_cmp(&first.evidence));
    let mut rises = Vec::<Rise>::new();
    for candidate in candidates {
        if !rises.iter().any(|rise| overlap(&rise.span, &candidate.span))
            && candidate.evidence >= MIN_EVIDENCE * noise.around(function, &candidate.span)
        {
            rises.push(candidate);
        }
    }
    rises
}

/// Returns the rise in a span, unless it is too long, too small or too weak for the lane's common noise.
fn measure(noise: &Noise<'_>, function: FrameId, span: Span) -> Option<Rise> {
    let lane = noise.lane;
    let share = lane.within(function, &span);
    let usual = lane.outside(function, &span);
    let evidence = share.evidence_against(usual);
    let is_passing = span.len() as f64 <= LONGEST_PART * lane.extent().len() as f64;
    let is_large = share.own >= MIN_SAMPLES && is_large_rise(share, usual);
    let is_rise = is_passing && is_large && evidence >= MIN_EVIDENCE * noise.common;
    is_rise.then_some(Rise { function, span, evidence })
}

/// Finds rough spans with each trial share, and then their edges with the share that they really have.
fn candidate_spans(noise: &Noise<'_>, function: FrameId) -> Vec<Span> {
    let lane = noise.lane;
    let sightings = lane.sightings(function);
    let overall = lane.overall(function);
    let never_seen = Share { own: 0, ..overall }.smoothed();
    let usual = noise.typical_share(function).clamp(never_seen, 1.0 - never_seen);
    let threshold = MIN_EVIDENCE * noise.common;

    let mut spans = Vec::new();
    for gain in TRIAL_GAINS {
        let trial = Hypothesis::new(usual, usual + gain * (1.0 - usual));
        for rough in trial.spans(&sightings, threshold) {
            let raised = lane.within(function, &rough).smoothed();
            if raised > usual {
                spans.extend(Hypothesis::new(usual, raised).spans(near(&sightings, &rough), threshold));
            }
        }
    }
    spans.sort_by_key(|span| (span.start, span.end));
    spans.dedup();
    spans
}

/// Returns the sightings in a span, and in as long a time before and after it.
fn near<'a>(sightings: &'a [Sighting], span: &Span) -> &'a [Sighting] {
    let margin = span.len() as u32;
    let position = |bin: u32| sightings.partition_point(|sighting| sighting.bin < bin);
    &sightings[position(span.start.saturating_sub(margin))..position(span.end + margin)]
}

/// That a function has a raised share, as the log-likelihood ratio that each sample adds.
struct Hypothesis {
    /// What a sample of the function adds.
    hit: f64,
    /// What a sample of another function adds, which is negative.
    miss: f64,
}

impl Hypothesis {
    fn new(usual: f64, raised: f64) -> Self {
        Self { hit: (raised / usual).ln(), miss: ((1.0 - raised) / (1.0 - usual)).ln() }
    }

    /// Returns the spans that speak for the hypothesis, by Page's cumulative sum. A span ends at the sum's
    /// peak, once the sum has fallen to zero or by `threshold`. Its peak must be half of `threshold`, since
    /// the hypothesis may fit it only roughly.
    fn spans(&self, sightings: &[Sighting], threshold: f64) -> Vec<Span> {
        let mut spans = Vec::new();
        let mut span = 0..0;
        let mut sum = 0.0;
        let mut peak = 0.0;
        for Sighting { bin, share, samples_missed } in sightings {
            sum += *samples_missed as f64 * self.miss;
            if sum <= 0.0 || sum < peak - threshold {
                if peak >= threshold / 2.0 {
                    spans.push(span);
                }
                span = *bin..*bin;
                sum = 0.0;
                peak = 0.0;
            }
            sum += share.own as f64 * self.hit + (share.all - share.own) as f64 * self.miss;
            if sum > peak {
                peak = sum;
                span.end = bin + 1;
            }
        }
        if peak >= threshold / 2.0 {
            spans.push(span);
        }
        spans
    }
}
