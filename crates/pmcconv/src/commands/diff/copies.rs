//! Finding runs that are copies of each other. A copy looks like a repeat without any noise.

use super::runs::Run;
use pmcconv_model::{Detail, Error, View, tally};
use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::sync::Arc;

/// How two runs are alike.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Likeness {
    /// They are one file, or they have the same samples over the same time.
    SameRecording,
    /// They have the same stacks and counts, but no times. Two short runs can do that by chance.
    SameCounts,
}

/// A run that another one repeats.
pub struct Original<'a> {
    pub run: &'a Run,
    pub likeness: Likeness,
}

/// Returns the first of `others` that `run` is a copy of.
pub fn original_of<'a>(run: &Run, others: &'a [Run]) -> Result<Option<Original<'a>>, Error> {
    for other in others {
        if let Some(likeness) = likeness(run, other)? {
            return Ok(Some(Original { run: other, likeness }));
        }
    }
    Ok(None)
}

fn likeness(one: &Run, other: &Run) -> Result<Option<Likeness>, Error> {
    if is_same_file(one, other) {
        return Ok(Some(Likeness::SameRecording));
    }
    let has_times = one.profile().holds.times && other.profile().holds.times;
    // The cheap tests come first, so that different runs are seldom read for this.
    let is_alike = one.event().samples == other.event().samples
        && (!has_times || one.profile().span == other.profile().span)
        && samples_by_stack(one)? == samples_by_stack(other)?;
    Ok(is_alike.then_some(if has_times { Likeness::SameRecording } else { Likeness::SameCounts }))
}

fn is_same_file(one: &Run, other: &Run) -> bool {
    let files = one.input.metadata().zip(other.input.metadata());
    files.is_some_and(|(one, other)| one.dev() == other.dev() && one.ino() == other.ino())
}

fn samples_by_stack(run: &Run) -> Result<BTreeMap<Vec<Arc<str>>, u64>, Error> {
    let mut view = View::default();
    view.events = vec![run.event];
    let stacks = tally(run.profile(), &view, Detail::Label)?;
    let mut samples = BTreeMap::new();
    for row in &stacks.rows {
        let names = stacks.stack(row).iter().map(|frame| stacks.frames[frame.index()].label.clone());
        *samples.entry(names.collect()).or_default() += row.amount.samples;
    }
    Ok(samples)
}
