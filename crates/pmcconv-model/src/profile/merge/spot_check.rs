//! A look at a few of a profile's samples, to see whether its files are the ones that ran.

use crate::error::Error;
use crate::profile::batch::Batch;
use crate::profile::ids::ImageId;
use crate::profile::image::Presence;
use crate::profile::location::Location;
use crate::profile::symbols::KernelEvidence;
use crate::profile::tables::Profile;
use crate::query::kernel_roots::KernelRoots;
use foldhash::HashSet;

/// The checks of one merge read about this many batches, and at least one of each profile.
const BATCHES_IN_ALL: usize = 64;
/// Of a batch they look at no more than their share of this many samples, unless that is too few.
const SAMPLES_IN_ALL: usize = 1 << 15;
const MIN_SAMPLES_PER_BATCH: usize = 64;
/// Fewer distinct calls than this say too little of the samples that were not read.
const MIN_CALLS: usize = 16;

#[derive(Default)]
pub(super) struct SpotCheck {
    /// The sorted offsets of the distinct calls in each image.
    calls: Vec<Vec<u64>>,
    kernel: KernelEvidence,
    kernel_roots: KernelRoots,
    /// Whether further samples would show no more, because all were read or they have no callers.
    is_complete: bool,
}

impl SpotCheck {
    /// Looks at one of `profile_count` profiles, which share a fixed amount of work. What it reads is evenly spread.
    pub fn new(profile: &Profile, profile_count: usize) -> Result<Self, Error> {
        let mut check = Self { calls: vec![Vec::new(); profile.images.len()], ..Self::default() };
        if profile.images.iter().all(|image| image.presence != Presence::Found) {
            return Ok(check);
        }
        let source = &*profile.source;
        let batch_step = source.batch_count().div_ceil(BATCHES_IN_ALL.div_ceil(profile_count)).max(1);
        let sample_limit = (SAMPLES_IN_ALL / profile_count).max(MIN_SAMPLES_PER_BATCH);
        let mut has_seen_all = batch_step == 1;
        let mut batch = Batch::default();
        let mut calls = HashSet::default();
        for index in (0..source.batch_count()).step_by(batch_step) {
            batch.clear();
            source.skim(index, &mut batch)?;
            let sample_step = batch.samples.len().div_ceil(sample_limit).max(1);
            has_seen_all &= sample_step == 1;
            let chosen = (0..batch.samples.len()).step_by(sample_step);
            batch.wanted.extend(chosen.filter(|&sample| batch.samples[sample].skimmed_callers.is_some()));
            batch.complete(source, index)?;
            for (sample, stack) in batch.stacks().step_by(sample_step) {
                calls.extend(stack.iter().copied().filter(|location| location.is_call()));
                check.add_stack(stack, sample.count);
            }
        }
        check.is_complete = has_seen_all || calls.is_empty();
        for call in calls {
            if let Some(image) = call.image() {
                check.calls[image.index()].push(call.offset());
            }
            if call.is_kernel() {
                check.kernel.calls += 1;
                check.kernel.stray_calls += usize::from(call.image().is_none());
            }
        }
        check.calls.iter_mut().for_each(|calls| calls.sort_unstable());
        Ok(check)
    }

    fn add_stack(&mut self, stack: &[Location], samples: u64) {
        let kernel = &mut self.kernel;
        self.kernel_roots.add(stack.iter().copied());
        kernel.kept_samples = kernel.kept_samples.saturating_add(samples);
        if stack[0].is_kernel() && stack[0].image().is_none() {
            kernel.stray_samples = kernel.stray_samples.saturating_add(samples);
        }
    }

    /// Returns the calls that were seen in an image, if they are enough to judge it by.
    pub fn calls_in(&self, image: ImageId) -> Option<&[u64]> {
        let calls = &self.calls[image.index()];
        (self.is_complete || calls.len() >= MIN_CALLS).then_some(calls)
    }

    pub fn kernel_evidence(&self, image: ImageId) -> KernelEvidence {
        KernelEvidence { roots: self.kernel_roots.of_whole_stacks(image), ..self.kernel.clone() }
    }
}
