//! Writing the Firefox Profiler's processed format.
//!
//! The format has tables of frames, stacks and samples for each thread, so nothing can be written before
//! the last sample is read. Until then a sample takes 16 bytes in its track, and each distinct stack is
//! kept once for all tracks. A thread's tables are far larger, and exist only while it is being written.

mod json;
mod stack_tree;
mod tracks;

use crate::formats::job::Job;
use crate::formats::stack_set::{Stack, StackSet};
use crate::limits;
use crate::sink::Sink;
use pmcconv_model::{Account, Detail, Diagnostic, Error, NamedBatch, TimeOrder, Weight, stream};
use stack_tree::NamedStacks;
use tracks::{ThreadSample, TracksBuilder};

pub(crate) fn write(job: &Job<'_>, sink: Sink<'_>) -> Result<Account, Error> {
    job.needs_times("a Firefox profile")?;
    let mut view = job.view.clone();
    view.weight = Weight::Samples;

    let mut stacks = StackSet::default();
    let mut tracks = TracksBuilder::new(job.profile);
    let mut order = TimeOrder::default();
    let mut sample_count = 0;
    let encode = |batch: NamedBatch<'_>| timed_samples(batch, &stacks);
    let (frames, mut account) = stream(job.profile, &view, Detail::Kind, encode, |samples, progress| {
        sample_count += samples.len();
        order.add(samples);
        while let Some((time, sample)) = order.pop_until(progress.horizon) {
            tracks.add_sample(time, sample);
        }
        limits::FIREFOX_SAMPLES.check(sample_count)
    })?;
    if tracks.has_clipped_weights() || job.view.weight != Weight::Samples {
        let message = "a Firefox profile counts samples, or sizes below 2 GiB, and no other weight";
        account.diagnostics.push(Diagnostic::warning(message));
    }
    json::write(job, &tracks.finish(), &NamedStacks { stacks: stacks.stacks(), frames }, sink)?;
    Ok(account)
}

/// Returns a batch's samples in the form that [`TimeOrder`] takes, and adds their stacks to `stacks`.
fn timed_samples(batch: NamedBatch<'_>, stacks: &StackSet) -> Vec<(i64, ThreadSample)> {
    let mut samples = Vec::new();
    stacks.with_interner(|interner| {
        batch.for_each(|named| {
            let stack = interner.intern(Stack { group: 0, frames: named.stack }, named.stack_number);
            let sample = ThreadSample { thread: named.sample.thread, stack, weight: named.weight };
            samples.push((named.sample.time, sample));
        });
    });
    samples
}
