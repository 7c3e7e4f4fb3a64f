//! Samples counted by CPU, innermost function and bin of time, in bounded memory.

use super::Burst;
use super::gather::gather;
use super::lane::{Count, Lane, merge_counts};
use crate::units::kept_time;
use foldhash::HashMap;
use pmcconv_model::{Cpu, FrameId, Profile, View};
use rayon::prelude::*;

/// A bin is a millisecond wide at least, so the times of a burst are exact with three decimals.
const SHORTEST_STEP: u64 = 1_000_000;
const MAX_BINS: u64 = 16_384;

/// Past this many counts, those that are alike are added up, and bins are widened if that is not enough.
const COUNT_LIMIT: usize = 4_000_000;

/// An interrupt or a time slice can last for this many nanoseconds, and any steady load has those.
const SHORTEST_BURST: u64 = 5_000_000;
/// The recorder's own work, and a load's start and end, show in this many nanoseconds at either end.
const SETTLING_TIME: i64 = 25_000_000;

/// What the search for bursts needs of a sample.
pub(crate) struct LeafSample {
    pub time: i64,
    pub cpu: Option<Cpu>,
    /// The innermost frame.
    pub function: FrameId,
    pub count: u64,
}

/// What ran when and where. It is for the samples of one event.
pub(crate) struct Mix {
    /// The time at which the first bin begins.
    origin: i64,
    /// The width of a bin in nanoseconds.
    step: u64,
    last_bin: u32,
    counts_by_cpu: HashMap<Option<Cpu>, Vec<Count>>,
    len: usize,
    len_limit: usize,
}

impl Mix {
    pub fn new(profile: &Profile, view: &View) -> Self {
        let time = kept_time(profile, view);
        let origin = time.start.saturating_sub(time.start.rem_euclid(SHORTEST_STEP as i64));
        let duration = time.end.max(origin).abs_diff(origin);
        let step = (duration / MAX_BINS + 1).next_multiple_of(SHORTEST_STEP);
        let last_bin = (duration / step) as u32;
        Self { origin, step, last_bin, counts_by_cpu: HashMap::default(), len: 0, len_limit: COUNT_LIMIT }
    }

    #[inline]
    pub fn add(&mut self, sample: LeafSample) {
        let elapsed = sample.time.max(self.origin).abs_diff(self.origin);
        self.counts_by_cpu.entry(sample.cpu).or_default().push(Count {
            function: sample.function,
            bin: (elapsed / self.step).min(self.last_bin.into()) as u32,
            samples: u32::try_from(sample.count).unwrap_or(u32::MAX),
        });
        self.len += 1;
        if self.len > self.len_limit {
            self.make_room();
        }
    }

    /// Frees at least half of the counts, or else allows more.
    fn make_room(&mut self) {
        self.merge();
        while self.len > self.len_limit / 2 && self.last_bin > 0 {
            self.step = self.step.saturating_mul(2);
            self.last_bin /= 2;
            self.counts_by_cpu.values_mut().flatten().for_each(|count| count.bin /= 2);
            self.merge();
        }
        self.len_limit = self.len_limit.max(2 * self.len);
    }

    fn merge(&mut self) {
        self.counts_by_cpu.par_iter_mut().for_each(|(_, counts)| merge_counts(counts));
        self.len = self.counts_by_cpu.values().map(Vec::len).sum();
    }

    /// Returns the bursts, strongest first.
    pub fn into_bursts(mut self) -> Vec<Burst> {
        self.merge();
        let Self { origin, step, counts_by_cpu, .. } = self;
        let all_counts = Vec::from_iter(counts_by_cpu.values().map(Vec::as_slice)).concat();
        let (machine, mut lanes): (_, Vec<_>) = rayon::join(
            || Lane::new(None, all_counts),
            || counts_by_cpu.into_par_iter().map(|(cpu, counts)| Lane::new(cpu, counts)).collect(),
        );
        lanes.sort_by_key(|lane| lane.cpu);
        let start_of_bin = |bin: u32| origin.saturating_add_unsigned(step.saturating_mul(bin.into()));
        let loaded = machine.loaded_extent();
        let settled = start_of_bin(loaded.start).saturating_add(SETTLING_TIME)
            ..start_of_bin(loaded.end).saturating_sub(SETTLING_TIME);

        let mut bursts = gather(&lanes, &machine, start_of_bin);
        bursts.retain(|burst| burst.time.end.abs_diff(burst.time.start) >= SHORTEST_BURST);
        bursts.retain(|burst| burst.time.end > settled.start && burst.time.start < settled.end);
        bursts
    }
}
