//! How much more a lane's shares vary than independent samples would.
//!
//! Real samples come in clumps, because a thread keeps its CPU for a while and packets come in batches.
//! Each measure here is a ratio of variances, which is 1 for independent samples. Each is made so that a
//! few bursts do not raise it, since they would otherwise hide each other.

use super::lane::{Lane, Span, Window};
use super::share::Share;
use pmcconv_model::FrameId;
use std::cmp::Reverse;

/// A lane is cut into this many windows at least, so that most of them are free of bursts.
const MIN_WINDOWS: u32 = 24;
/// More windows than this would only cost time.
const MAX_WINDOWS: u32 = 1024;

/// A window for clumps aims at this many samples, which is far more than a clump has.
const SAMPLES_PER_WINDOW: u64 = 500;
/// Clumps are measured on this many of the commonest functions.
const COMMON_FUNCTIONS: usize = 16;

/// This many of a function's largest jumps are left out, which allows for the edges of two other bursts.
const JUMPS_LEFT_OUT: usize = 6;

/// The median of the square of a standard normal variable.
const MEDIAN_CHI_SQUARED: f64 = 0.455;

/// Clumps have heavier tails than their variance suggests, so their part of it counts this many times.
const TAIL_ALLOWANCE: f64 = 2.5;

/// The noise of one lane.
pub(super) struct Noise<'a> {
    pub lane: &'a Lane,
    /// What the lane's functions have in common. It also stands for those that are too rare to measure.
    pub common: f64,
    widest_windows: Vec<Window>,
}

impl<'a> Noise<'a> {
    pub fn of(lane: &'a Lane) -> Self {
        let mut functions: Vec<_> = lane.functions().collect();
        functions.sort_by_cached_key(|&function| Reverse(lane.overall(function).own));
        functions.truncate(COMMON_FUNCTIONS);

        let width = SAMPLES_PER_WINDOW * lane.extent().len() as u64 / lane.samples().max(1);
        let windows = windows_near(lane, width as u32);
        let mean_jump = |pair: &[Window]| {
            let jump =
                |&function| lane.share_of(function, &pair[0]).chi_squared(lane.share_of(function, &pair[1]));
            mean(&functions.iter().filter_map(jump).collect::<Vec<_>>())
        };
        let clumping = median(windows.windows(2).filter_map(mean_jump).collect());
        Self {
            lane,
            common: with_tails(clumping.unwrap_or(1.0)),
            widest_windows: windows_near(lane, u32::MAX),
        }
    }

    /// Returns the share that a function has for most of the lane's time, whatever bursts it has.
    pub fn typical_share(&self, function: FrameId) -> f64 {
        let shares = shares_in(self.lane, function, &self.widest_windows);
        median(shares.iter().map(|share| share.fraction()).collect()).unwrap_or(0.0)
    }

    /// Returns a function's noise in windows that are about as long as `span`, and lie outside it.
    pub fn around(&self, function: FrameId, span: &Span) -> f64 {
        let mut windows = windows_near(self.lane, span.len() as u32);
        windows.retain(|window| !overlap(&window.span, span));
        let shares = shares_in(self.lane, function, &windows);
        let own = jumpiness(&shares).unwrap_or(1.0).max(drift(&shares).unwrap_or(1.0));
        with_tails(own).max(self.common)
    }
}

pub(super) fn overlap(first: &Span, second: &Span) -> bool {
    first.start < second.end && second.start < first.end
}

/// Cuts a lane into windows that are as near to `width` as the limits on their number allow.
fn windows_near(lane: &Lane, width: u32) -> Vec<Window> {
    let bins = lane.extent().len() as u32;
    lane.windows(width.clamp(bins / MAX_WINDOWS, bins / MIN_WINDOWS).max(1)).collect()
}

/// Returns a function's share of each window that has samples.
fn shares_in(lane: &Lane, function: FrameId, windows: &[Window]) -> Vec<Share> {
    windows.iter().map(|window| lane.share_of(function, window)).filter(|share| share.all > 0).collect()
}

/// Measures the jumps from each window to the next, which are large for a function that comes and goes.
fn jumpiness(shares: &[Share]) -> Option<f64> {
    let mut jumps: Vec<_> =
        shares.windows(2).map(|pair| pair[0].chi_squared(pair[1]).unwrap_or(0.0)).collect();
    jumps.sort_by(f64::total_cmp);
    mean(&jumps[..jumps.len().saturating_sub(JUMPS_LEFT_OUT)])
}

/// Measures the distances from the median share, which are large for a function that wanders slowly.
fn drift(shares: &[Share]) -> Option<f64> {
    let centre = median(shares.iter().map(|share| share.fraction()).collect())?;
    let variance = centre * (1.0 - centre);
    if variance == 0.0 {
        return None;
    }
    let distance = |share: &Share| (share.fraction() - centre).powi(2) * share.all as f64 / variance;
    Some(median(shares.iter().map(distance).collect())? / MEDIAN_CHI_SQUARED)
}

fn with_tails(ratio: f64) -> f64 {
    1.0 + TAIL_ALLOWANCE * (ratio - 1.0).max(0.0)
}

fn mean(values: &[f64]) -> Option<f64> {
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}

/// Returns the middle value, or the lower of the two.
fn median(mut values: Vec<f64>) -> Option<f64> {
    let middle = values.len().checked_sub(1)? / 2;
    Some(*values.select_nth_unstable_by(middle, f64::total_cmp).1)
}
