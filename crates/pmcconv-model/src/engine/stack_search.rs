//! Reading a batch, and looking up its samples' stacks in a [`StackIndex`].
//!
//! Each step is dearer than the one before, and sees only the samples that are still not found:
//!
//! 1. The batch is skimmed, and each kept sample is looked up by its callers.
//! 2. The symbols give the extent of each leaf, and the sample is looked up by callers and extent.
//! 3. The source locates the callers of what is left. Those samples are the misses.

use super::extent::Extent;
use super::fingerprint::{Fingerprint, Partition};
use super::recent_extents::RecentExtents;
use super::stack_index::{StackIndex, StackKey};
use crate::error::Error;
use crate::profile::batch::Batch;
use crate::profile::frame::Detail;
use crate::profile::location::Location;
use crate::profile::sample::Sample;
use crate::profile::symbols::Naming;
use crate::profile::tables::Profile;
use crate::query::selector::Selector;
use crate::query::view::View;

/// This many samples are looked up together. That is enough to overlap the waits for memory, and few
/// enough for what is fetched to stay in the processor's cache until it is used.
const PROBES_PER_FETCH: usize = 64;

/// What all searches of one query share.
pub(crate) struct SearchContext<'a> {
    profile: &'a Profile,
    selector: Selector<'a>,
    naming: Naming,
    /// Whether frames show lines or addresses, so that the leaves of one function differ.
    keeps_leaves_apart: bool,
}

impl<'a> SearchContext<'a> {
    /// Fails if the profile lacks something that the view asks about.
    pub fn new(profile: &'a Profile, view: &'a View, detail: Detail) -> Result<Self, Error> {
        let naming = view.naming;
        let keeps_leaves_apart = detail >= Detail::Line || naming.lines || naming.addresses;
        Ok(Self { profile, selector: Selector::new(profile, view)?, naming, keeps_leaves_apart })
    }

    /// Widens the extent of each miss from its one leaf to all that have the same frames.
    fn widen_leaves(&self, misses: &mut [Miss], recent: &mut Option<RecentExtents>) {
        if self.keeps_leaves_apart {
            return;
        }
        let recent =
            recent.get_or_insert_with(|| RecentExtents::for_batches(self.profile.source.batch_count()));
        for miss in misses.iter() {
            recent.prefetch(miss.key.leaves.first());
        }
        let mut unknown = Vec::with_capacity(misses.len());
        for Miss { key, .. } in misses {
            match recent.get(key.leaves.first()) {
                Some(extent) => key.leaves = extent,
                None => unknown.push(&mut key.leaves),
            }
        }
        for leaves in &unknown {
            self.prefetch_extent_of(leaves.first());
        }
        for leaves in unknown {
            let leaf = leaves.first();
            *leaves = self.extent_of(leaf);
            recent.set(leaf, *leaves);
        }
    }

    #[inline]
    fn prefetch_extent_of(&self, leaf: Location) {
        if let Some(image) = leaf.image()
            && let Some(symbols) = &self.profile.images[image.index()].symbols
        {
            symbols.prefetch_extent(leaf.offset());
        }
    }

    #[inline]
    fn extent_of(&self, leaf: Location) -> Extent {
        let Some(image) = leaf.image() else {
            return Extent::unmapped(leaf);
        };
        // The review of an image's symbols needs the exact offset of each call.
        if leaf.is_call() {
            return Extent::only(leaf);
        }
        match &self.profile.images[image.index()].symbols {
            Some(symbols) => Extent::around(leaf, symbols.extent(leaf.offset(), self.naming)),
            None => Extent::around(leaf, 0..Location::OFFSET_LIMIT),
        }
    }
}

/// A sample that the selector keeps.
#[derive(Clone, Copy)]
pub(super) struct Selected {
    /// Its index in the batch.
    pub index: usize,
    pub weight: u64,
}

/// A sample that is about to be looked up by its callers.
#[derive(Clone, Copy)]
struct Probe {
    selected: Selected,
    callers: Fingerprint,
    leaf: Location,
}

/// A sample whose stack is not in the index.
#[derive(Clone, Copy)]
pub(super) struct Miss {
    pub selected: Selected,
    pub key: StackKey,
}

/// A batch and its misses. It is reused from one batch to the next.
#[derive(Default)]
pub(crate) struct StackSearch {
    pub(super) batch: Batch,
    pub(super) misses: Vec<Miss>,
    /// These are made when a leaf is first widened.
    recent_extents: Option<RecentExtents>,
}

impl StackSearch {
    /// Reads a batch, and looks up each sample that the view keeps and `partition_of` gives a partition.
    /// Those whose stacks are in `stacks` go to `found`. The others are left in `self.misses`.
    #[inline(always)]
    pub(super) fn run<V>(
        &mut self,
        batch_index: usize,
        context: &SearchContext<'_>,
        stacks: &StackIndex<V>,
        partition_of: impl Fn(&Sample) -> Option<Partition>,
        mut found: impl FnMut(&Sample, Selected, &V),
    ) -> Result<(), Error> {
        let source = &*context.profile.source;
        let Self { batch, misses, recent_extents } = self;
        batch.clear();
        misses.clear();
        source.skim(batch_index, batch)?;
        search_by_callers(batch, &context.selector, stacks, partition_of, &mut found, misses);

        context.widen_leaves(misses, recent_extents);
        search_by_whole_stack(batch, stacks, &mut found, misses);

        let missed = misses.iter().map(|miss| miss.selected.index);
        batch.wanted.extend(missed.filter(|&index| batch.samples[index].skimmed_callers.is_some()));
        batch.complete(source, batch_index)?;
        // One leaf stands for its whole extent, so that a function adds only one location to be named.
        for miss in misses {
            let leaf_position = batch.samples[miss.selected.index].stack_range().start;
            batch.locations[leaf_position] = miss.key.leaves.first();
        }
        Ok(())
    }

    #[inline]
    pub(super) fn sample(&self, miss: &Miss) -> &Sample {
        &self.batch.samples[miss.selected.index]
    }

    /// Returns the whole stack of a miss, innermost first. Its leaf is the first of its extent.
    #[inline]
    pub(super) fn stack(&self, miss: &Miss) -> &[Location] {
        self.batch.stack(self.sample(miss))
    }
}

/// This is the loop that sees every sample. It stays out of line, to have the registers to itself.
#[inline(never)]
fn search_by_callers<V>(
    batch: &Batch,
    selector: &Selector<'_>,
    stacks: &StackIndex<V>,
    partition_of: impl Fn(&Sample) -> Option<Partition>,
    found: &mut impl FnMut(&Sample, Selected, &V),
    misses: &mut Vec<Miss>,
) {
    let fingerprinter = batch.fingerprinter;
    let unused = Probe {
        selected: Selected { index: 0, weight: 0 },
        callers: Fingerprint::default(),
        leaf: Location::UNKNOWN,
    };
    let mut probes = [unused; PROBES_PER_FETCH];
    for (chunk_index, samples) in batch.samples.chunks(PROBES_PER_FETCH).enumerate() {
        let mut count = 0;
        for (index, sample) in (chunk_index * PROBES_PER_FETCH..).zip(samples) {
            if let Some(weight) = selector.weigh(batch, sample)
                && let Some(partition) = partition_of(sample)
            {
                let stack = sample.stack_range();
                let callers = match sample.skimmed_callers {
                    Some(callers) => callers,
                    None => fingerprinter.of_locations(&batch.locations[stack.start + 1..stack.end]),
                };
                probes[count] = Probe {
                    selected: Selected { index, weight },
                    callers: fingerprinter.with_partition(callers, partition),
                    leaf: batch.leaf(sample),
                };
                count += 1;
            }
        }
        stacks.prefetch(probes[..count].iter().map(|probe| probe.callers));
        for &Probe { selected, callers, leaf } in &probes[..count] {
            match stacks.get_by_callers(callers, leaf) {
                Some(value) => found(&batch.samples[selected.index], selected, value),
                None => {
                    // The next step widens `leaves` and sets `whole`.
                    let key = StackKey { callers, leaves: Extent::only(leaf), whole: callers };
                    misses.push(Miss { selected, key });
                }
            }
        }
    }
}

/// Completes the keys of `misses`, and removes those that are then found.
#[inline(always)]
fn search_by_whole_stack<V>(
    batch: &Batch,
    stacks: &StackIndex<V>,
    found: &mut impl FnMut(&Sample, Selected, &V),
    misses: &mut Vec<Miss>,
) {
    for Miss { key, .. } in misses.iter_mut() {
        key.whole = batch.fingerprinter.with_leaf(key.callers, key.leaves.first());
    }
    stacks.prefetch(misses.iter().map(|miss| miss.key.whole));
    misses.retain(|miss| {
        let Some(value) = stacks.get_by_whole(&miss.key) else {
            return true;
        };
        found(&batch.samples[miss.selected.index], miss.selected, value);
        false
    });
}
