//! Reading every sample once, into the tables that a page is made from.
//!
//! Batches are named in parallel. Their stacks and tracks are numbered in the stream's fixed order, while
//! the next batches are read, so the numbers are the same for any number of threads.

use super::bins::{Bins, Entry};
use super::bursts::Mixes;
use super::frames::Frames;
use super::steps::{self, DECADE, Extent};
use super::tracks::{Origin, Tracks};
use super::tree::Tree;
use crate::report::bursts::LeafSample;
use crate::units::kept_time;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use pmcconv_model::{Account, Amount, Detail, Error, FrameId, NamedBatch, Profile, View, stream};
use rayon::prelude::*;
use std::ops::Range;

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
        view,
        tracks: Tracks::default(),
        stacks: StackTable::default(),
        bins: Bins::new(steps::common_divisor(best_step)),
        entry_limit,
        mixes: Mixes::new(profile, view),
    };

    // The page cuts stacks itself, because its function filters must see the frames past the cut.
    let mut whole_stacks = view.clone();
    whole_stacks.max_depth = None;
    let (streamed, account) =
        stream(profile, &whole_stacks, Detail::Function, CopiedBatch::new, |batch, _| {
            collector.add(&batch);
            Ok(())
        })?;
    if account.kept.iter().any(|kept| kept.samples.max(kept.weight) > LARGEST_TOTAL) {
        return Err(Error::Limit { what: "samples or events in an HTML page", limit: LARGEST_TOTAL });
    }

    let Collector { tracks, stacks, bins, mixes, .. } = collector;
    let frames = Frames::new(profile, &streamed, &tracks);
    let (bursts, tree) =
        rayon::join(|| mixes.into_json(&streamed), || Tree::of_stacks(&stacks.into_page_stacks(&frames)));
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
struct CopiedBatch {
    samples: Vec<CopiedSample>,
    /// The frames of the samples' stacks, one stack after another.
    frames: Vec<u32>,
}

struct CopiedSample {
    time: i64,
    amount: Amount,
    origin: Origin,
    /// Where its stack lies in the batch's frames.
    stack: Range<u32>,
    /// The stream's number for its stack, if that is a common one.
    stack_number: Option<u32>,
}

impl CopiedBatch {
    fn new(batch: NamedBatch<'_>) -> Self {
        let mut copy = Self::default();
        batch.for_each(|named| {
            let sample = named.sample;
            let start = copy.frames.len() as u32;
            copy.frames.extend(named.stack.iter().map(|frame| frame.0));
            copy.samples.push(CopiedSample {
                time: sample.time,
                amount: Amount { samples: sample.count, weight: named.weight },
                origin: Origin {
                    event: sample.event,
                    thread: sample.thread,
                    cpu: sample.cpu,
                    is_kernel: named.is_kernel,
                    is_idle: named.is_idle,
                },
                stack: start..copy.frames.len() as u32,
                stack_number: named.stack_number.map(|number| number as u32),
            });
        });
        copy
    }

    fn stack(&self, sample: &CopiedSample) -> &[u32] {
        &self.frames[sample.stack.start as usize..sample.stack.end as usize]
    }
}

struct Collector<'a> {
    profile: &'a Profile,
    view: &'a View,
    tracks: Tracks,
    stacks: StackTable,
    bins: Bins,
    entry_limit: usize,
    mixes: Mixes,
}

impl Collector<'_> {
    fn add(&mut self, batch: &CopiedBatch) {
        for sample in &batch.samples {
            let place = self.tracks.place(sample.origin, self.profile, self.view);
            let mut stack = self.stacks.number(batch.stack(sample), sample.stack_number);
            if !self.view.group_by.is_empty() {
                stack = self.stacks.number_in_group(place.group, stack);
            }
            let time = if self.profile.holds.times { sample.time } else { 0 };
            self.bins.add(time, Entry { track: place.track, stack, amount: sample.amount });
            if let Some(&leaf) = batch.stack(sample).last() {
                let Origin { event, cpu, .. } = sample.origin;
                self.mixes.add(
                    event,
                    LeafSample { time, cpu, function: FrameId(leaf), count: sample.amount.samples },
                );
            }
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

/// Numbers the distinct stacks.
#[derive(Default)]
struct StackTable {
    /// Each stack is the stream's frames, outermost first.
    stacks: IndexSet<Box<[u32]>, RandomState>,
    /// The number here of each stack that the stream has numbered. It spares most samples a search.
    of_stream: Vec<Option<u32>>,
    /// If samples are grouped, entries refer to these and not to `stacks`.
    grouped: IndexSet<GroupedStack, RandomState>,
    /// The group that each of `stacks` was last seen in. Most have only one, so this spares a search too.
    last_groups: Vec<Option<LastGroup>>,
}

#[derive(Clone, Copy)]
struct LastGroup {
    group: u32,
    /// An index into [`StackTable::grouped`].
    number: u32,
}

#[derive(PartialEq, Eq, Hash)]
struct GroupedStack {
    group: u32,
    stack: u32,
}

impl StackTable {
    #[inline]
    fn number(&mut self, stack: &[u32], number_in_stream: Option<u32>) -> u32 {
        let mut search = || match self.stacks.get_index_of(stack) {
            Some(number) => number as u32,
            None => self.stacks.insert_full(stack.into()).0 as u32,
        };
        let Some(index) = number_in_stream.map(|number| number as usize) else {
            return search();
        };
        if self.of_stream.len() <= index {
            self.of_stream.resize(index + 1, None);
        }
        *self.of_stream[index].get_or_insert_with(search)
    }

    fn number_in_group(&mut self, group: u32, stack: u32) -> u32 {
        self.last_groups.resize(self.stacks.len(), None);
        let last_group = &mut self.last_groups[stack as usize];
        if let Some(last) = last_group
            && last.group == group
        {
            return last.number;
        }
        let number = self.grouped.insert_full(GroupedStack { group, stack }).0 as u32;
        *last_group = Some(LastGroup { group, number });
        number
    }

    /// Returns each stack that entries refer to as the page's frames, with its group's labels first.
    fn into_page_stacks(self, frames: &Frames) -> Vec<Box<[u32]>> {
        let mut stacks = Vec::from_iter(self.stacks);
        stacks.par_iter_mut().flatten_iter().for_each(|frame| *frame = frames.of_stream[*frame as usize]);
        if self.grouped.is_empty() {
            return stacks;
        }
        let with_labels = |grouped: &GroupedStack| {
            [&frames.of_groups[grouped.group as usize][..], &stacks[grouped.stack as usize]].concat().into()
        };
        self.grouped.iter().map(with_labels).collect()
    }
}
