//! A look at a few of a profile's samples, to see whether its files are the ones that ran.

use crate::error::Error;
use crate::profile::batch::Batch;
use crate::profile::ids::ImageId;
use crate::profile::image::Presence;
use crate::profile::symbols::KernelEvidence;
use crate::profile::tables::Profile;
use crate::query::kernel_roots::KernelRoots;
use foldhash::HashSet;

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
    /// Reads at most `batch_limit` batches, evenly spread.
    pub fn new(profile: &Profile, batch_limit: usize) -> Result<Self, Error> {
        let mut check = Self { calls: vec![Vec::new(); profile.images.len()], ..Self::default() };
        if profile.images.iter().all(|image| image.presence != Presence::Found) {
            return Ok(check);
        }
        let batch_count = profile.source.batch_count();
        let step = batch_count.div_ceil(batch_limit).max(1);
        let mut batch = Batch::default();
        let mut calls = HashSet::default();
        for index in (0..batch_count).step_by(step) {
            batch.refill(&*profile.source, index)?;
            calls.extend(batch.locations.iter().copied().filter(|location| location.is_call()));
            check.add_stacks(&batch);
        }
        check.is_complete = step == 1 || calls.is_empty();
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

    fn add_stacks(&mut self, batch: &Batch) {
        let kernel = &mut self.kernel;
        for (sample, stack) in batch.stacks() {
            self.kernel_roots.add(stack.iter().copied());
            kernel.kept_samples = kernel.kept_samples.saturating_add(sample.count);
            if stack[0].is_kernel() && stack[0].image().is_none() {
                kernel.stray_samples = kernel.stray_samples.saturating_add(sample.count);
            }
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
