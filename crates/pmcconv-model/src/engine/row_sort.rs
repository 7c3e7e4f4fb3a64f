//! Sorting rows whose stacks have long beginnings in common.
//!
//! Comparing whole stacks would walk their common beginning again each time. This compares each stack
//! once with a pivot, sorts by [`DivergenceKey`], and goes on from there in each run of equal keys.
//!
//! Take `m n o`, `m x b`, `m a` and `m x a`, with the first as the pivot. One pass orders them as
//! `m a`, `m n o`, and a run of the two that begin with `m x`. Only that run is sorted further, and
//! its first two frames are never read again.

use super::divergence::DivergenceKey;
use super::frame_store::{FrameStore, STACKS_PER_FETCH};
use crate::query::row::Row;
use rayon::Scope;
use rayon::prelude::*;

/// Up to this many rows, comparing whole stacks is quicker.
const FEW_ROWS: usize = 8;
/// A run of this many rows is worth handing to another thread.
const ROWS_WORTH_A_THREAD: usize = 2048;
/// A run of this many rows would keep the other threads waiting, so they share the work of splitting it.
const ROWS_WORTH_ALL_THREADS: usize = 1 << 16;

/// Sorts by group, frames and event, and adds up the rows that are equal in all three. Rows without
/// samples are removed.
pub(crate) fn sort_and_merge(rows: &mut Vec<Row>, store: &FrameStore) {
    rows.retain(|row| row.amount.samples > 0);
    rows.par_sort_unstable_by_key(|row| row.group);
    rayon::scope(|scope| {
        let groups = rows.chunk_by_mut(|a, b| a.group == b.group);
        sort_runs(groups.map(|rows| Run { rows, shared: 0 }).collect(), store, scope);
    });
    rows.retain(|row| row.amount.samples > 0);
}

/// Rows of one group that are still to be sorted among themselves.
struct Run<'a> {
    rows: &'a mut [Row],
    /// How many outermost frames their stacks share. If it is more than they have, the stacks are equal.
    shared: usize,
}

/// Works through a list of runs. Recursion instead could overflow the thread's stack on deep stacks.
fn sort_runs<'a>(mut runs: Vec<Run<'a>>, store: &'a FrameStore, scope: &Scope<'a>) {
    while let Some(run) = runs.pop() {
        if run.rows.len() <= FEW_ROWS || run.has_equal_stacks() {
            run.sort_by_comparing(store);
        } else if run.rows.len() >= ROWS_WORTH_A_THREAD && !runs.is_empty() {
            scope.spawn(move |scope| sort_runs(vec![run], store, scope));
        } else {
            run.split_around_pivot(store, &mut runs);
        }
    }
}

impl<'a> Run<'a> {
    fn has_equal_stacks(&self) -> bool {
        (self.rows[0].stack.len as usize) < self.shared
    }

    /// Sorts the run to its end. A row that is added to an equal one is left without samples.
    fn sort_by_comparing(self, store: &FrameStore) {
        let Self { rows, shared } = self;
        prefetch(rows, store, shared);
        let key = |row: &Row| (store.get(row.stack).get(shared..), row.event);
        rows.sort_unstable_by_key(key);
        for equals in rows.chunk_by_mut(|a, b| key(a) == key(b)) {
            for index in 1..equals.len() {
                let amount = std::mem::take(&mut equals[index].amount);
                equals[0].amount += amount;
            }
        }
    }

    /// Sorts the run by how its stacks differ from a pivot, and adds the rows that tie to `runs`.
    fn split_around_pivot(self, store: &FrameStore, runs: &mut Vec<Self>) {
        let Self { rows, shared } = self;
        let best = rows.iter().max_by_key(|row| worth_as_pivot(row, shared));
        let pivot = best.map(|row| store.get(row.stack)).unwrap_or_default();
        let set_keys = |rows: &mut [Row]| {
            prefetch(rows, store, shared);
            for row in rows {
                row.sort_key = DivergenceKey::new(store.get(row.stack), pivot, shared);
            }
        };
        if rows.len() >= ROWS_WORTH_ALL_THREADS {
            rows.par_chunks_mut(STACKS_PER_FETCH).for_each(set_keys);
            rows.par_sort_unstable_by_key(|row| row.sort_key);
        } else {
            rows.chunks_mut(STACKS_PER_FETCH).for_each(set_keys);
            rows.sort_unstable_by_key(|row| row.sort_key);
        }
        for ties in rows.chunk_by_mut(|a, b| a.sort_key == b.sort_key) {
            if ties.len() > 1 {
                runs.push(Run { shared: ties[0].sort_key.shared_frames(), rows: ties });
            }
        }
    }
}

/// A heavy stack follows the path that most others share. But all that go on past its end tie, and must be
/// compared again, so a good pivot is also deep.
fn worth_as_pivot(row: &Row, shared: usize) -> usize {
    let magnitude = row.amount.samples.ilog2() as usize + 1;
    magnitude * (row.stack.len as usize - shared)
}

fn prefetch(rows: &[Row], store: &FrameStore, depth: usize) {
    for row in rows {
        store.prefetch(row.stack, depth);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::frame_store::StackSpan;
    use crate::{Amount, EventId, FrameId, GroupId};
    use std::collections::BTreeMap;

    #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
    struct Key {
        group: GroupId,
        stack: Vec<FrameId>,
        event: EventId,
    }

    /// Sorts a row for each key, with 0 to 3 samples, and compares the result with a `BTreeMap`.
    fn assert_sorts_like_a_map(keys: Vec<Key>) {
        let store = FrameStore::new(keys.iter().map(|key| key.stack.clone()).collect());
        let mut rows = Vec::new();
        let mut plain = BTreeMap::<Key, Amount>::new();
        for (key, chunk) in keys.into_iter().zip(0..) {
            let amount = Amount { samples: u64::from(chunk + 1) % 4, weight: chunk.into() };
            let stack = StackSpan { chunk, start: 0, len: key.stack.len() as u32 };
            rows.push(Row { group: key.group, event: key.event, amount, stack, ..Row::EMPTY });
            if amount.samples > 0 {
                *plain.entry(key).or_default() += amount;
            }
        }
        sort_and_merge(&mut rows, &store);
        let key =
            |row: &Row| Key { group: row.group, stack: store.get(row.stack).to_vec(), event: row.event };
        let sorted: Vec<_> = rows.iter().map(|row| (key(row), row.amount)).collect();
        assert_eq!(sorted, Vec::from_iter(plain));
    }

    #[test]
    fn stacks_that_share_beginnings_sort_as_in_a_map() {
        let mut rng = fastrand::Rng::with_seed(1);
        for count in (0..60).chain([500, 8 * ROWS_WORTH_A_THREAD, 3 * ROWS_WORTH_ALL_THREADS]) {
            let mut keys = Vec::<Key>::new();
            for _ in 0..count {
                let mut stack = rng.choice(&keys).map(|key| key.stack.clone()).unwrap_or_default();
                stack.truncate(stack.len().saturating_sub(rng.usize(..3)));
                let added = rng.usize(usize::from(stack.is_empty())..4);
                stack.extend((0..added).map(|_| FrameId(rng.u32(..3))));
                keys.push(Key { group: GroupId(rng.u32(..2)), stack, event: EventId(rng.u32(..2)) });
            }
            assert_sorts_like_a_map(keys);
        }
    }

    #[test]
    fn many_copies_of_a_stack_and_of_its_beginnings_are_added_up() {
        let key = |index: u32| Key {
            group: GroupId(0),
            stack: vec![FrameId(0); 1 + index as usize % 5],
            event: EventId(index % 3),
        };
        assert_sorts_like_a_map((0..300).map(key).collect());
    }
}
