//! The samples of one CPU, or of the whole machine, over time.

use super::share::Share;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use pmcconv_model::{Cpu, FrameId};
use std::ops::Range;

/// A run of bins.
pub(super) type Span = Range<u32>;

/// A recording often begins before its load and ends after it. This part of its samples is a trickle at
/// either end, if it takes more than [`TRICKLE_TIME`] of the time.
const TRICKLE_SAMPLES: f64 = 0.01;
const TRICKLE_TIME: f64 = 0.25;

/// The samples of one function in one bin.
#[derive(Clone, Copy)]
pub(super) struct Count {
    pub function: FrameId,
    pub bin: u32,
    pub samples: u32,
}

/// Sorts counts by function and then by bin, and adds up those that are alike.
pub(super) fn merge_counts(counts: &mut Vec<Count>) {
    let key = |count: &Count| u64::from(count.function.0) << u32::BITS | u64::from(count.bin);
    // Most counts are still in order from the last time, and the stable sort makes use of that.
    counts.sort_by_key(key);
    counts.dedup_by(|later, kept| {
        let is_alike = key(later) == key(kept);
        if is_alike {
            kept.samples = kept.samples.saturating_add(later.samples);
        }
        is_alike
    });
}

/// Samples over time, kept as running totals so that any span is quick to add up.
#[derive(Default)]
struct Series {
    /// The bins that have samples, in order.
    bins: Vec<u32>,
    /// The samples up to and including each of `bins`.
    totals: Vec<u64>,
}

impl Series {
    fn with_capacity(bins: usize) -> Self {
        Self { bins: Vec::with_capacity(bins), totals: Vec::with_capacity(bins) }
    }

    fn push(&mut self, bin: u32, samples: u64) {
        self.totals.push(self.total() + samples);
        self.bins.push(bin);
    }

    fn total(&self) -> u64 {
        self.totals.last().copied().unwrap_or(0)
    }

    /// Returns how many of the bins with samples come before `bin`.
    fn position(&self, bin: u32) -> usize {
        self.bins.partition_point(|&other| other < bin)
    }

    fn total_before(&self, position: usize) -> u64 {
        position.checked_sub(1).map_or(0, |previous| self.totals[previous])
    }

    fn within(&self, span: &Span) -> u64 {
        self.total_before(self.position(span.end)) - self.total_before(self.position(span.start))
    }
}

/// A bin in which a function has samples.
pub(super) struct Sighting {
    pub bin: u32,
    pub share: Share,
    /// The samples of other functions between the sighting before and this one.
    pub samples_missed: u64,
}

/// A span of a lane, with the samples that all functions have in it.
pub(super) struct Window {
    pub span: Span,
    samples: u64,
}

pub(super) struct Lane {
    pub cpu: Option<Cpu>,
    all: Series,
    /// They are in the order of their ids.
    functions: IndexMap<FrameId, Series, RandomState>,
}

impl Lane {
    pub fn new(cpu: Option<Cpu>, mut counts: Vec<Count>) -> Self {
        merge_counts(&mut counts);
        let first_bin = counts.iter().map(|count| count.bin).min().unwrap_or(0);
        let last_bin = counts.iter().map(|count| count.bin).max().unwrap_or(0);
        let mut samples_by_bin = vec![0; (last_bin - first_bin) as usize + 1];
        let mut functions = IndexMap::default();
        for of_function in counts.chunk_by(|count, next| count.function == next.function) {
            let mut series = Series::with_capacity(of_function.len());
            for count in of_function {
                series.push(count.bin, count.samples.into());
                samples_by_bin[(count.bin - first_bin) as usize] += u64::from(count.samples);
            }
            functions.insert(of_function[0].function, series);
        }
        let mut all = Series::default();
        for (bin, samples) in (first_bin..).zip(samples_by_bin).filter(|&(_, samples)| samples > 0) {
            all.push(bin, samples);
        }
        Self { cpu, all, functions }
    }

    /// Returns the span from the lane's first sample to its last.
    pub fn extent(&self) -> Span {
        match (self.all.bins.first(), self.all.bins.last()) {
            (Some(&first), Some(&last)) => first..last + 1,
            _ => 0..0,
        }
    }

    /// Returns the extent without a trickle of samples before the load or after it.
    pub fn loaded_extent(&self) -> Span {
        let extent = self.extent();
        let trickle = (TRICKLE_SAMPLES * self.samples() as f64) as u64;
        let bin_reaching =
            |samples: u64| self.all.bins.get(self.all.totals.partition_point(|&total| total < samples));
        let is_long = |span: Span| span.len() as f64 > TRICKLE_TIME * extent.len() as f64;
        let start = bin_reaching(trickle).filter(|&&bin| is_long(extent.start..bin));
        let last = bin_reaching(self.samples() - trickle).filter(|&&bin| is_long(bin..extent.end));
        start.map_or(extent.start, |&bin| bin)..last.map_or(extent.end, |&bin| bin + 1)
    }

    pub fn samples(&self) -> u64 {
        self.all.total()
    }

    pub fn functions(&self) -> impl Iterator<Item = FrameId> {
        self.functions.keys().copied()
    }

    /// Returns a function's share of the whole lane.
    pub fn overall(&self, function: FrameId) -> Share {
        Share { own: self.functions.get(&function).map_or(0, Series::total), all: self.samples() }
    }

    pub fn within(&self, function: FrameId, span: &Span) -> Share {
        self.share_of(function, &self.window(span.clone()))
    }

    pub fn share_of(&self, function: FrameId, window: &Window) -> Share {
        let own = self.functions.get(&function).map_or(0, |series| series.within(&window.span));
        Share { own, all: window.samples }
    }

    pub fn outside(&self, function: FrameId, span: &Span) -> Share {
        self.overall(function) - self.within(function, span)
    }

    /// Cuts the lane into windows of `width` bins.
    pub fn windows(&self, width: u32) -> impl Iterator<Item = Window> {
        self.extent().step_by(width as usize).map(move |start| self.window(start..start + width))
    }

    fn window(&self, span: Span) -> Window {
        Window { samples: self.all.within(&span), span }
    }

    /// Returns the bins in which a function has samples, in order.
    pub fn sightings(&self, function: FrameId) -> Vec<Sighting> {
        let Some(series) = self.functions.get(&function) else {
            return Vec::new();
        };
        let mut sightings = Vec::with_capacity(series.bins.len());
        let mut seen = Share::default();
        for (&bin, &own) in series.bins.iter().zip(&series.totals) {
            let position = self.all.position(bin);
            let before = self.all.total_before(position);
            let all =
                if self.all.bins.get(position) == Some(&bin) { self.all.totals[position] } else { before };
            let share = Share { own: own - seen.own, all: all - before };
            sightings.push(Sighting { bin, share, samples_missed: before - seen.all });
            seen = Share { own, all };
        }
        sightings
    }
}
