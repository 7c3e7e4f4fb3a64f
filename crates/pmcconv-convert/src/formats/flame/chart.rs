//! A flame chart: stacks in time order, each group on its own.

use super::labels::{Labels, of_frame};
use super::tree::{LabelId, Tree, Value};
use crate::formats::export::Job;
use foldhash::HashMap;
use pmcconv_model::{Account, Detail, Error, Frame, NamedBatch, TimeOrder, stream};

/// Groups stand side by side, in the order of their first samples.
pub(super) fn tree(
    job: &Job<'_>,
    labels: &mut Labels,
    least_share: f64,
) -> Result<(Tree, Vec<Frame>, Account), Error> {
    job.needs_times("a flame chart")?;
    let encode = |batch: NamedBatch<'_>| {
        let mut run = Vec::new();
        batch.for_each(|named| {
            let stack: Box<[_]> = named.stack.iter().map(of_frame).collect();
            run.push((named.sample.time, (named.sample.thread, named.sample.cpu, named.weight, stack)));
        });
        run
    };
    let (mut order, mut lanes) = (TimeOrder::default(), Vec::<(Vec<LabelId>, Tree)>::new());
    let (mut by_thread, mut by_labels) = (HashMap::default(), HashMap::default());
    let (mut stack, mut total) = (Vec::new(), 0u64);
    let (frames, account) = stream(job.profile, job.view, Detail::Kind, encode, |run, progress| {
        order.add(run);
        while let Some((_, (thread, cpu, width, frames))) = order.pop_until(progress.horizon) {
            let lane = *by_thread.entry((thread, cpu)).or_insert_with(|| {
                let group =
                    job.view.group_by.iter().map(|by| labels.of_group(&by.label(job.profile, thread, cpu)));
                *by_labels.entry(group.collect::<Vec<_>>()).or_insert_with_key(|group| {
                    lanes.push((group.clone(), Tree::default()));
                    lanes.len() - 1
                })
            });
            let (group, tree) = &mut lanes[lane];
            stack.clear();
            stack.extend(group.iter().chain(&frames));
            if job.options.flame.reverse {
                stack.reverse();
            }
            total = total.saturating_add(width);
            crate::limits::TOTAL.check(usize::try_from(total).unwrap_or(usize::MAX))?;
            // What is narrow beside the total so far will be narrower still in the end.
            tree.least_width = (total as f64 * least_share).ceil() as u64;
            tree.add(&stack, Value { width, ..Value::default() });
        }
        Ok(())
    })?;
    let mut whole = Tree::new((total as f64 * least_share).ceil() as u64);
    lanes.into_iter().for_each(|(_, tree)| whole.append(tree));
    Ok((whole, frames, account))
}
