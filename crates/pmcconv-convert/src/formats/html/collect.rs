//! Reading every sample once, into the tables that a page is made from.
//!
//! Batches are named and their stacks numbered in parallel. Their samples are then put into tracks and bins in
//! the stream's fixed order, while the next batches are read, so a page is the same for any number of threads.

use super::bins::{Bins, Entry};
use super::bursts::Mixes;
use super::frames::Frames;
use super::steps::{self, DECADE, Extent};
use super::tracks::{Groups, Origin, Tracks};
use super::tree::Tree;
use crate::formats::stack_set::{Stack, StackId, StackSet};
use crate::report::bursts::LeafSample;
use crate::units::kept_time;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use pmcconv_model::{Account, Amount, Detail, Error, FrameId, NamedBatch, Profile, View, stream};

/// JavaScript's numbers are exact up to here.
const LARGEST_TOTAL: u64 = (1 << f64::MANTISSA_DIGITS) - 1;

/// Past this many entries, those that are alike are added up, so that memory does not follow the number
/// of samples.
const ENTRY_LIMIT: usize = 12_000_000;

/// The samples of a view.
pub(super) struct Collected {
    pub frames: Frames,
    pub tracks: Tracks,
    /// The tree of the stacks that the entries of `bins` refer to.
    pub tree: Tree,
    pub bins: Bins,
    pub extent: Extent,
    /// The step that the page has if its size allows.
    pub best_step: i64,
    pub bursts: Vec<serde_json::Value>,
    pub account: Account,
}

/// Reads the samples that `view` keeps, for a page of at most `max_size` bytes.
pub(super) fn collect(profile: &Profile, view: &View, max_size: u64) -> Result<Collected, Error> {
    let recorded = recorded_extent(profile, view);
    let best_step = recorded.best_step(sample_rate(profile, view));
    // An entry takes about a byte of the page, so a larger page can use more of them.
    let entry_limit = ENTRY_LIMIT.max(usize::try_from(max_size).unwrap_or(usize::MAX));
    let mut collector = Collector {
        profile,
        tracks: Tracks::default(),
        bins: Bins::new(steps::common_divisor(best_step)),
        entry_limit,
        mixes: Mixes::new(profile, view),
    };

    // The page cuts stacks itself, because its function filters must see the frames past the cut.
    let mut whole_stacks = view.clone();
    whole_stacks.max_depth = None;
    let numberer = Numberer { profile, view, groups: Groups::default(), stacks: StackSet::default() };
    let number = |batch: NamedBatch<'_>| numberer.number(batch);
    let (streamed, account) = stream(profile, &whole_stacks, Detail::Function, number, |batch, _| {
        collector.add(&batch);
        Ok(())
    })?;
    if account.kept.iter().any(|kept| kept.samples.max(kept.weight) > LARGEST_TOTAL) {
        return Err(Error::Limit { what: "samples or events in an HTML page", limit: LARGEST_TOTAL });
    }

    let Numberer { groups, mut stacks, .. } = numberer;
    let Collector { tracks, bins, mixes, .. } = collector;
    let frames = Frames::new(profile, &streamed, &groups.into_labels());
    let (bursts, tree) =
        rayon::join(|| mixes.into_json(&streamed), || Tree::of_stacks(&stacks.stacks(), &frames));
    let extent = match bins.starts() {
        Some(starts) => Extent(*starts.start().min(recorded.0.start())..=*starts.end().max(recorded.0.end())),
        None => recorded,
    };
    Ok(Collected { frames, tracks, tree, bins, extent, best_step, bursts, account })
}

fn recorded_extent(profile: &Profile, view: &View) -> Extent {
    if !profile.holds.times {
        return Extent(0..=0);
    }
    let time = kept_time(profile, view);
    Extent(time.start..=time.end.saturating_sub(1).max(time.start))
}

/// Returns the samples per nanosecond of the view's most frequent event.
fn sample_rate(profile: &Profile, view: &View) -> f64 {
    let samples = view.events.iter().map(|event| profile.events[event.index()].samples).max();
    samples.unwrap_or(0) as f64 / profile.duration().max(1) as f64
}

/// What is needed of a batch after the stream has moved on.
#[derive(Default)]
struct NumberedBatch {
    samples: Vec<NumberedSample>,
    /// The distinct origins of the samples, each with the number of its group.
    origins: IndexMap<Origin, u32, RandomState>,
}

struct NumberedSample {
    time: i64,
    amount: Amount,
    /// An index into [`NumberedBatch::origins`].
    origin: u32,
    stack: StackId,
    leaf: FrameId,
}

/// What all workers share, to give groups and stacks their numbers.
struct Numberer<'a> {
    profile: &'a Profile,
    view: &'a View,
    groups: Groups,
    stacks: StackSet,
}

impl Numberer<'_> {
    fn number(&self, batch: NamedBatch<'_>) -> NumberedBatch {
        let mut numbered = NumberedBatch::default();
        self.stacks.with_interner(|interner| {
            batch.for_each(|named| {
                let origin = Origin::of(&named);
                let entry = numbered.origins.entry(origin);
                let origin_index = entry.index() as u32;
                let group = *entry.or_insert_with(|| self.groups.number(origin, self.profile, self.view));
                numbered.samples.push(NumberedSample {
                    time: if self.profile.holds.times { named.sample.time } else { 0 },
                    amount: Amount { samples: named.sample.count, weight: named.weight },
                    origin: origin_index,
                    stack: interner.intern(Stack { group, frames: named.stack }, named.stack_number),
                    leaf: named.stack.last().copied().unwrap_or_default(),
                });
            });
        });
        numbered
    }
}

struct Collector<'a> {
    profile: &'a Profile,
    tracks: Tracks,
    bins: Bins,
    entry_limit: usize,
    mixes: Mixes,
}

impl Collector<'_> {
    fn add(&mut self, batch: &NumberedBatch) {
        let origins: Vec<_> = batch.origins.keys().copied().collect();
        let tracks: Vec<_> = origins.iter().map(|&origin| self.tracks.number(origin, self.profile)).collect();
        let entry_of = |sample: &NumberedSample| Entry {
            track: tracks[sample.origin as usize],
            stack: sample.stack.0,
            amount: sample.amount,
        };
        self.bins.add_all(&batch.samples, |sample| sample.time, entry_of);
        for &NumberedSample { time, amount, origin, leaf, .. } in &batch.samples {
            let Origin { event, cpu, .. } = origins[origin as usize];
            self.mixes.add(event, LeafSample { time, cpu, function: leaf, count: amount.samples });
        }
        if self.bins.entry_count() > self.entry_limit {
            self.make_room();
        }
    }

    /// Frees at least half of the entries, or else allows more.
    fn make_room(&mut self) {
        let step = self.bins.step();
        self.bins.widen(step);
        let is_crowded = self.bins.entry_count() > self.entry_limit / 2;
        let wider = step.saturating_mul(DECADE);
        if is_crowded && wider < self.profile.duration() / DECADE {
            self.bins.widen(wider);
        }
        self.entry_limit = self.entry_limit.max(2 * self.bins.entry_count());
    }
}
