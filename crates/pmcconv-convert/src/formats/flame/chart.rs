//! Reading the samples in time order, for a flame chart.

use crate::formats::job::Job;
use crate::limits;
use pmcconv_model::{
    Account, CallChart, CallTree, Cpu, Detail, Error, Frame, FrameId, NamedBatch, ThreadId, TimeOrder, stream,
};

/// A call tree, with the frames that it refers to and the account of its samples.
pub(super) struct SampledTree {
    pub tree: CallTree,
    pub frames: Vec<Frame>,
    pub account: Account,
}

/// What a chart needs of a sample, besides its time.
struct ChartSample {
    thread: ThreadId,
    cpu: Option<Cpu>,
    weight: u64,
    stack: Box<[FrameId]>,
}

pub(super) fn tree_in_time_order(job: &Job<'_>) -> Result<SampledTree, Error> {
    job.needs_times("a flame chart")?;
    let mut chart = CallChart::new(job.profile, &job.view.group_by, job.options.flame.call_tree_options());
    let mut order = TimeOrder::default();
    let mut total_weight = 0u64;
    let (frames, account) =
        stream(job.profile, job.view, Detail::Kind, timed_samples, |samples, progress| {
            order.add(samples);
            while let Some((_, sample)) = order.pop_until(progress.horizon) {
                total_weight = total_weight.saturating_add(sample.weight);
                limits::TOTAL.check(usize::try_from(total_weight).unwrap_or(usize::MAX))?;
                chart.add(sample.thread, sample.cpu, &sample.stack, sample.weight);
            }
            Ok(())
        })?;
    Ok(SampledTree { tree: chart.finish(), frames, account })
}

/// Copies a batch's samples in the form that [`TimeOrder`] takes.
fn timed_samples(batch: NamedBatch<'_>) -> Vec<(i64, ChartSample)> {
    let mut samples = Vec::new();
    batch.for_each(|named| {
        let sample = named.sample;
        let copy = ChartSample {
            thread: sample.thread,
            cpu: sample.cpu,
            weight: named.weight,
            stack: named.stack.into(),
        };
        samples.push((sample.time, copy));
    });
    samples
}
