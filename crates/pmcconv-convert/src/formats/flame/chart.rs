//! Reading the samples in time order, for a flame chart.

use crate::formats::job::Job;
use crate::limits;
use pmcconv_model::{
    Account, CallChart, CallTree, Cpu, Diagnostic, DiagnosticKind, Error, Frame, FrameId, NamedBatch,
    ThreadId, TimeOrder, stream,
};

/// A call tree that is ready to draw, with the frames that it refers to and the account of its samples.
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
    let options = &job.options.flame;
    let mut chart = CallChart::new(job.profile, &job.view.group_by, options.call_tree_options());
    let mut order = TimeOrder::default();
    let mut total_weight = 0u64;
    let (frames, mut account) =
        stream(job.profile, job.view, options.detail(), timed_samples, |samples, progress| {
            order.add(samples);
            while let Some((_, sample)) = order.pop_until(progress.horizon) {
                total_weight = total_weight.saturating_add(sample.weight);
                limits::TOTAL.check(usize::try_from(total_weight).unwrap_or(usize::MAX))?;
                chart.add(sample.thread, sample.cpu, &sample.stack, sample.weight);
            }
            Ok(())
        })?;
    let frame_count = chart.node_count();
    let mut tree = chart.finish();
    if let Some(max_frames) = options.max_frames() {
        tree.keep_widest(max_frames);
    }
    account.diagnostics.extend(warn_if_most_are_dropped(frame_count, &tree));
    Ok(SampledTree { tree, frames, account })
}

fn warn_if_most_are_dropped(frame_count: u64, tree: &CallTree) -> Option<Diagnostic> {
    let drawn = tree.nodes().len() as u64;
    let dropped = frame_count - drawn;
    if dropped <= drawn {
        return None;
    }
    let message =
        format!("the chart leaves out {dropped} of its {frame_count} frames, which are too narrow to draw");
    Some(Diagnostic::warning(message).of_kind(DiagnosticKind::NarrowChart))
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
