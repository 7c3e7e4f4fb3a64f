//! Counting the samples of each row of a timeline, by CPU and by function.

use super::steps::Steps;
use crate::limits;
use crate::quick_view::without_debug_info;
use foldhash::HashMap;
use pmcconv_model::{
    Account, Cpu, Detail, Error, Frame, FrameId, NamedBatch, Profile, Progress, View, stream,
};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// What happened in one step.
#[derive(Clone, Default)]
pub(super) struct Row {
    pub samples: u64,
    /// The samples that are not idle.
    pub busy: u64,
    /// There is one for each of [`Counts::cpus`].
    pub busy_by_cpu: Vec<u64>,
    /// The function that the most busy samples were taken in.
    pub top_function: Option<Arc<str>>,
}

pub(super) struct Counts {
    /// The CPUs that have samples, in rising order.
    pub cpus: Vec<Cpu>,
    pub rows: Vec<Row>,
}

impl Counts {
    pub fn of(profile: &Profile, view: &View, steps: &Steps) -> Result<(Self, Account), Error> {
        let mut builder = CountsBuilder::new(steps);
        let count = |batch: NamedBatch<'_>| count_batch(batch, steps);
        let add = |batch, progress: Progress<'_>| builder.add(batch, progress);
        // The top function is the outer one, unless lines are wanted and the debug information is read anyway.
        let view = if view.naming.lines { view.clone() } else { without_debug_info(profile, view) };
        let (frames, account) = stream(profile, &view, Detail::Label, count, add)?;
        Ok((builder.finish(&frames)?, account))
    }
}

#[derive(PartialEq, Eq, Hash)]
struct RowAndCpu {
    row: usize,
    cpu: Option<Cpu>,
}

/// What tells samples apart in a timeline.
#[derive(PartialEq, Eq, Hash)]
struct SampleKey {
    place: RowAndCpu,
    /// This is `None` for idle samples.
    leaf: Option<FrameId>,
}

fn count_batch(batch: NamedBatch<'_>, steps: &Steps) -> HashMap<SampleKey, u64> {
    let mut samples_by_key = HashMap::default();
    batch.for_each(|named| {
        let sample = named.sample;
        let place = RowAndCpu { row: steps.row_at(sample.time), cpu: sample.cpu };
        let leaf = if named.is_idle { None } else { named.stack.last().copied() };
        *samples_by_key.entry(SampleKey { place, leaf }).or_default() += sample.count;
    });
    samples_by_key
}

/// Adds up the batches.
struct CountsBuilder<'a> {
    steps: &'a Steps,
    rows: Vec<Row>,
    busy: HashMap<RowAndCpu, u64>,
    /// Only the rows that can still get samples are here, so that memory does not follow rows times functions.
    leaves_by_row: BTreeMap<usize, HashMap<FrameId, u64>>,
}

impl<'a> CountsBuilder<'a> {
    fn new(steps: &'a Steps) -> Self {
        let rows = vec![Row::default(); steps.count];
        Self { steps, rows, busy: HashMap::default(), leaves_by_row: BTreeMap::new() }
    }

    fn add(&mut self, samples_by_key: HashMap<SampleKey, u64>, progress: Progress<'_>) -> Result<(), Error> {
        for (SampleKey { place, leaf }, samples) in samples_by_key {
            let index = place.row;
            self.rows[index].samples += samples;
            let busy_on_cpu = self.busy.entry(place).or_default();
            if let Some(leaf) = leaf {
                *busy_on_cpu += samples;
                self.rows[index].busy += samples;
                *self.leaves_by_row.entry(index).or_default().entry(leaf).or_default() += samples;
            }
        }
        self.name_rows_before(self.steps.row_at(progress.horizon), progress.frames);
        limits::TIMELINE_CELLS.check(self.busy.len())
    }

    /// Finds the top functions of the rows before `end`. Of equal ones, the first by name is taken.
    fn name_rows_before(&mut self, end: usize, frames: &[Frame]) {
        let open_rows = self.leaves_by_row.split_off(&end);
        for (row, leaves) in std::mem::replace(&mut self.leaves_by_row, open_rows) {
            let ranks =
                leaves.into_iter().map(|(leaf, samples)| (Reverse(samples), &frames[leaf.index()].label));
            self.rows[row].top_function = ranks.min().map(|(_, label)| label.clone());
        }
    }

    fn finish(mut self, frames: &[Frame]) -> Result<Counts, Error> {
        self.name_rows_before(self.steps.count, frames);
        let cpus: BTreeSet<_> = self.busy.keys().filter_map(|place| place.cpu).collect();
        let cpus = Vec::from_iter(cpus);
        limits::TIMELINE_CELLS.check(self.rows.len().saturating_mul(cpus.len()))?;
        for (index, row) in self.rows.iter_mut().enumerate() {
            let busy_on =
                |&cpu| self.busy.get(&RowAndCpu { row: index, cpu: Some(cpu) }).copied().unwrap_or(0);
            row.busy_by_cpu = cpus.iter().map(busy_on).collect();
        }
        Ok(Counts { cpus, rows: self.rows })
    }
}
