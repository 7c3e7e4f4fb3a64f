//! The rows of the table, before their names are looked up.

use super::hash::hash_sequence;
use crate::formats::parquet::options::Bucket;
use pmcconv_model::{Amount, Cpu, EventId, FrameId, NamedSample, ThreadId};
use rayon::prelude::*;
use std::ops::Range;

/// What keeps rows apart. Its order puts equal stacks together, where they compress well.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct RowKey {
    /// In nanoseconds from the start of the recording.
    pub bucket_start: i64,
    pub event: EventId,
    /// Equal stacks have the same one, and others seldom do.
    stack_hash: u64,
    pub thread: ThreadId,
    pub cpu: Option<Cpu>,
    pub is_kernel: bool,
    pub is_idle: bool,
}

#[derive(Clone)]
pub(super) struct Row {
    pub key: RowKey,
    pub amount: Amount,
    /// Where its stack lies in [`Rows::frames`].
    stack: Range<usize>,
}

/// Some rows, with the frames of all their stacks in one allocation.
#[derive(Default)]
pub(super) struct Rows {
    rows: Vec<Row>,
    frames: Vec<FrameId>,
}

impl Rows {
    pub fn all(&self) -> &[Row] {
        &self.rows
    }

    pub fn stack(&self, row: &Row) -> &[FrameId] {
        &self.frames[row.stack.clone()]
    }

    /// Returns the bytes that the rows take.
    pub fn size(&self) -> usize {
        size_of_val(&self.rows[..]) + size_of_val(&self.frames[..])
    }

    pub fn push(&mut self, named: &NamedSample<'_>, bucket_start: i64) {
        let sample = named.sample;
        let key = RowKey {
            bucket_start,
            event: sample.event,
            stack_hash: hash_sequence(named.stack.iter().map(|frame| frame.0.into())),
            thread: sample.thread,
            cpu: sample.cpu,
            is_kernel: named.is_kernel,
            is_idle: named.is_idle,
        };
        self.push_row(key, Amount { samples: sample.count, weight: named.weight }, named.stack);
    }

    fn push_row(&mut self, key: RowKey, amount: Amount, stack: &[FrameId]) {
        let start = self.frames.len();
        self.frames.extend_from_slice(stack);
        self.rows.push(Row { key, amount, stack: start..self.frames.len() });
    }

    pub fn append(&mut self, other: Self) {
        let shift = self.frames.len();
        let shifted = |row: Row| Row { stack: row.stack.start + shift..row.stack.end + shift, ..row };
        self.rows.extend(other.rows.into_iter().map(shifted));
        self.frames.extend(other.frames);
    }

    /// Sorts the rows, and adds up those that are alike unless each sample is to have its own.
    pub fn combine(&mut self, bucket: Bucket) {
        self.rows.par_sort_unstable_by(|a, b| a.key.cmp(&b.key));
        if bucket == Bucket::Sample {
            return;
        }
        let frames = &self.frames;
        self.rows.dedup_by(|row, kept| {
            let is_alike = row.key == kept.key && frames[row.stack.clone()] == frames[kept.stack.clone()];
            if is_alike {
                kept.amount += row.amount;
            }
            is_alike
        });
    }

    /// Returns `some` of these rows, with only their own frames and those in order.
    pub fn copy_of(&self, some: &[Row]) -> Self {
        let frame_count = some.iter().map(|row| row.stack.len()).sum();
        let mut copy = Self { rows: Vec::with_capacity(some.len()), frames: Vec::with_capacity(frame_count) };
        for row in some {
            copy.push_row(row.key, row.amount, self.stack(row));
        }
        copy
    }
}

/// Returns the bytes that a copy of `rows` would take.
pub(super) fn size(rows: &[Row]) -> usize {
    rows.iter().map(|row| size_of::<Row>() + row.stack.len() * size_of::<FrameId>()).sum()
}
