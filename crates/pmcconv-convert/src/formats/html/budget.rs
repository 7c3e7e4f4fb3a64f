//! Making the most detailed page that stays within its size.
//!
//! 1. A page that is large enough to open slowly gets wider bins, while enough remain to show time.
//! 2. A page that is over its limit gets bins as wide as it takes.
//! 3. If no bins are wide enough, rare stacks are merged. Since the stacks are then inexact anyway, the
//!    page keeps enough bins to show time if it can.

use super::collect::Collected;
use super::frames::RARE_STACKS;
use super::meta::Request;
use super::page::{self, Section};
use super::rare::{Pruned, Pruner};
use super::sections::{EncodedTree, PlainSection, deflate_all, encode_bins};
use super::steps;
use super::tree::Tree;
use crate::units::percent;
use pmcconv_model::{Diagnostic, DiagnosticKind, Error};

/// A page of this many bytes opens at once.
const QUICK_SIZE: u64 = 5_500_000;
/// Whoever raises the limit wants finer bins, so they may also fill this share of it.
const QUICK_SHARE_OF_LIMIT: f64 = 0.55;
/// Fewer bins than this say little of time.
const ENOUGH_BINS: i64 = 10;

/// An estimate of size encodes at least about this many entries, from at least this many bins.
const ESTIMATE_ENTRIES: usize = 100_000;
const ESTIMATE_BINS: usize = 4;
/// Base64 makes data this much longer.
const BASE64_GROWTH: f64 = 4.0 / 3.0;
/// Pruning aims at this share of the space, so that it seldom needs another try.
const PRUNING_AIM: f64 = 0.95;

/// A page, and what it gave up.
pub(super) struct Draft {
    pub sections: Vec<Section>,
    /// The bytes of the page that has these sections.
    size: u64,
    pub coarsened: Vec<Diagnostic>,
}

impl Draft {
    pub fn size(&self) -> u64 {
        self.size
    }
}

/// Returns the page, or an error if even the coarsest one is too large.
pub(super) fn fit(request: &Request<'_>, collected: &mut Collected) -> Result<Draft, Error> {
    let steps = collected.extent.steps_from(collected.best_step.max(collected.bins.step()));
    let last_useful = steps.iter().rposition(|&step| collected.extent.bin_count(step) >= ENOUGH_BINS);
    let (fine_steps, wide_steps) = steps.split_at(last_useful.unwrap_or(0));

    let drafter = Drafter::new(request, collected);
    let whole = drafter.encode_tree(&collected.tree, None)?;
    if let Some(draft) = drafter.quick_draft(&whole, fine_steps)? {
        return Ok(draft);
    }
    // Several drafts may follow, and each is faster with fewer entries.
    collected.bins.widen(steps::common_divisor(wide_steps[0]));
    Drafter::new(request, collected).draft_within_limit(&whole, wide_steps)
}

/// The stacks of a page, whole or with the rare ones merged.
struct Stacks {
    encoded: EncodedTree,
    /// This tells the user what was merged.
    merging: Option<Diagnostic>,
}

struct Drafter<'a> {
    request: &'a Request<'a>,
    collected: &'a Collected,
    max_size: u64,
    /// The samples of each stack that entries refer to.
    stack_samples: Vec<u64>,
    /// Whether any weight differs from its number of samples.
    has_weights: bool,
}

impl<'a> Drafter<'a> {
    fn new(request: &'a Request<'a>, collected: &'a Collected) -> Self {
        let mut stack_samples = vec![0_u64; collected.tree.node_of_stack.len()];
        let mut has_weights = false;
        for entry in collected.bins.entries() {
            let samples = &mut stack_samples[entry.stack as usize];
            *samples = samples.saturating_add(entry.amount.samples);
            has_weights |= entry.amount.weight != entry.amount.samples;
        }
        Self { request, collected, max_size: request.html.max_size, stack_samples, has_weights }
    }

    /// Returns the draft at the first of `steps` that makes it quick to open.
    fn quick_draft(&self, whole: &Stacks, steps: &[i64]) -> Result<Option<Draft>, Error> {
        let quick_size = QUICK_SIZE.max((self.max_size as f64 * QUICK_SHARE_OF_LIMIT) as u64);
        let size = quick_size.min(self.max_size);
        let Some(room_for_bins) = size.checked_sub(size_without_bins(whole)) else {
            return Ok(None);
        };
        for &step in steps {
            if self.estimate_bins(whole, step)?.is_none_or(|estimate| estimate <= room_for_bins) {
                let draft = self.draft(whole, step)?;
                if draft.size() <= size {
                    return Ok(Some(draft));
                }
            }
        }
        Ok(None)
    }

    /// Estimates the size of the bins from a few of them. Returns `None` if that would save no work.
    fn estimate_bins(&self, stacks: &Stacks, step: i64) -> Result<Option<u64>, Error> {
        let entry_count = self.collected.bins.entry_count();
        let bins = self.collected.bins.at_step(step);
        let stride = (bins.len() / ESTIMATE_BINS).min(entry_count / ESTIMATE_ENTRIES);
        if stride <= 1 {
            return Ok(None);
        }
        // The first bin is seldom typical.
        let chosen: Vec<_> = bins.into_iter().skip(stride / 2).step_by(stride).collect();
        let chosen_entries: usize = chosen.iter().map(|bin| bin.entry_count()).sum();
        let numbers = self.collected.extent.bins(step);
        let sections = encode_bins(&chosen, numbers, &stacks.encoded.stack_numbers, self.has_weights)?;
        let scale = entry_count as f64 / chosen_entries as f64;
        Ok(Some((size_in_page(&sections) as f64 * scale) as u64))
    }

    /// Returns the most detailed draft that fits. There is at least one step.
    fn draft_within_limit(&self, whole: &Stacks, steps: &[i64]) -> Result<Draft, Error> {
        let useful_step = steps[0];
        let widest_step = steps[steps.len() - 1];
        let useful = self.draft(whole, useful_step)?;
        if self.fits(&useful) {
            return Ok(useful);
        }
        if size_without_bins(whole) < self.max_size {
            for &step in &steps[1..] {
                let draft = self.draft(whole, step)?;
                if self.fits(&draft) {
                    return Ok(draft);
                }
            }
        }

        let pruner = Pruner::new(self.collected);
        let mut smallest_size = useful.size();
        for step in [useful_step, widest_step] {
            if let Some(draft) = self.pruned_draft(&pruner, step, useful.size())? {
                if self.fits(&draft) {
                    return Ok(draft);
                }
                smallest_size = smallest_size.min(draft.size());
            }
        }
        Err(Error::Unavailable(format!(
            "the page cannot be kept to {} bytes: it needs {smallest_size} even with the widest bins and \
             all stacks merged",
            self.max_size
        )))
    }

    /// Merges ever more stacks, until the draft fits or none are left. Returns `None` if there are no
    /// stacks. `whole_size` is the size of a draft with all of them.
    fn pruned_draft(&self, pruner: &Pruner<'_>, step: i64, whole_size: u64) -> Result<Option<Draft>, Error> {
        let size_of_data = |size: u64| size.saturating_sub(page::overhead() as u64) as f64;
        let mut node_count = self.collected.tree.nodes.len();
        let mut last_draft = None;
        let mut tries = 0;
        while node_count > 0 && !last_draft.as_ref().is_some_and(|draft| self.fits(draft)) {
            let size = last_draft.as_ref().map_or(whole_size, Draft::size);
            let wanted_share = PRUNING_AIM * size_of_data(self.max_size) / size_of_data(size);
            // A page shrinks more slowly than its tree, so each try cuts harder than the one before.
            tries += 1;
            let pruned = pruner.keep((node_count as f64 * wanted_share.powi(tries)) as usize);
            node_count = pruned.kept_nodes;
            let stacks = self.encode_tree(&pruned.tree, Some(self.merging_warning(&pruned)))?;
            last_draft = Some(self.draft(&stacks, step)?);
        }
        Ok(last_draft)
    }

    fn fits(&self, draft: &Draft) -> bool {
        draft.size() <= self.max_size
    }

    fn encode_tree(&self, tree: &Tree, merging: Option<Diagnostic>) -> Result<Stacks, Error> {
        Ok(Stacks { encoded: EncodedTree::new(tree, &self.collected.frames, &self.stack_samples)?, merging })
    }

    fn draft(&self, stacks: &Stacks, step: i64) -> Result<Draft, Error> {
        let Collected { bins, extent, .. } = self.collected;
        let coarsened: Vec<_> = self.widening_note(step).into_iter().chain(stacks.merging.clone()).collect();
        let meta = self.request.meta(self.collected, step, &coarsened).to_string();
        let mut sections = deflate_all(&[PlainSection { name: "meta", bytes: meta.into_bytes() }])?;
        sections.extend_from_slice(&stacks.encoded.sections);
        let stack_numbers = &stacks.encoded.stack_numbers;
        sections.extend(encode_bins(
            &bins.at_step(step),
            extent.bins(step),
            stack_numbers,
            self.has_weights,
        )?);

        let mut html = Vec::new();
        page::write(&self.request.title(), &sections, &mut html)?;
        Ok(Draft { sections, size: html.len() as u64, coarsened })
    }

    fn widening_note(&self, step: i64) -> Option<Diagnostic> {
        if step == self.collected.best_step {
            return None;
        }
        let message = format!(
            "to keep the page small, its bins of time were widened from {} to {}; totals are exact",
            steps::describe(self.collected.best_step),
            steps::describe(step)
        );
        Some(Diagnostic::note(message).of_kind(DiagnosticKind::Coarsened))
    }

    fn merging_warning(&self, pruned: &Pruned) -> Diagnostic {
        let mut all = 0_u64;
        let mut merged = 0_u64;
        for (&node, &samples) in pruned.tree.node_of_stack.iter().zip(&self.stack_samples) {
            all = all.saturating_add(samples);
            if pruned.tree.nodes[node as usize].frame == self.collected.frames.rare_stacks {
                merged = merged.saturating_add(samples);
            }
        }
        let message = format!(
            "to keep the page small, rare stacks were merged: {merged} of {all} samples ({:.1}%) have \
             {RARE_STACKS} in place of their inner frames; totals are exact, but the table, search, focus \
             and ignore cannot see the merged frames",
            percent(merged, all)
        );
        Diagnostic::warning(message).of_kind(DiagnosticKind::Coarsened)
    }
}

fn size_without_bins(stacks: &Stacks) -> u64 {
    page::overhead() as u64 + size_in_page(&stacks.encoded.sections)
}

fn size_in_page(sections: &[Section]) -> u64 {
    let deflated: usize = sections.iter().map(|section| section.deflated.len()).sum();
    (deflated as f64 * BASE64_GROWTH) as u64
}
