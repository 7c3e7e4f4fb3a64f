//! Sorting rows whose stacks have long beginnings in common.

use crate::{FrameId, Row};
use rayon::prelude::*;
use std::cmp::Ordering;

/// Below this, comparing whole stacks is quicker.
const FEW: usize = 8;
const WORTH_A_THREAD: usize = 2048;
/// Stacks that are fetched from memory together.
const STEP_LEN: usize = 32;

/// Where and how a stack parts from another, in one word that sorts as the stacks do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Parting(u64);

impl Parting {
    pub const NONE: Self = Self(0);
    const LAST_PLACE: u64 = u32::MAX as u64;

    /// They are equal up to `depth`.
    #[inline]
    fn new(stack: &[FrameId], pivot: &[FrameId], depth: usize) -> Self {
        let at = depth + stack[depth..].iter().zip(&pivot[depth..]).take_while(|(a, b)| a == b).count();
        // A stack that has ended sorts first.
        let frame = |stack: &[FrameId]| stack.get(at).map_or(0, |frame| u64::from(frame.0) + 1);
        // The later a stack parts, the closer it lies to the pivot, on either side.
        let place = match frame(stack).cmp(&frame(pivot)) {
            Ordering::Greater => Self::LAST_PLACE - at as u64,
            _ => at as u64,
        };
        Self(place << 32 | frame(stack))
    }

    /// Stacks with the same parting are equal up to this depth.
    fn depth(self) -> usize {
        let place = self.0 >> 32;
        place.min(Self::LAST_PLACE - place) as usize + 1
    }
}

/// Sorts by group, frames and event, and adds up the rows that are equal in all three. Empty rows go.
///
/// Comparing whole stacks would walk their common beginning again each time. This compares each
/// with one pivot, sorts by where they part from it, and goes on from there in each run of equals.
pub(crate) fn sort_and_merge(rows: &mut Vec<Row>, pieces: &[Vec<FrameId>]) {
    rows.retain(|row| row.amount.samples > 0);
    rows.par_sort_unstable_by_key(|row| row.group);
    rayon::scope(|scope| {
        sort_runs(rows.chunk_by_mut(|a, b| a.group == b.group).map(|run| (run, 0)).collect(), pieces, scope)
    });
    rows.retain(|row| row.amount.samples > 0);
}

fn prefetch(rows: &[Row], pieces: &[Vec<FrameId>], depth: usize) {
    rows.iter().for_each(|row| row.prefetch(pieces, depth));
}

/// The rows of each run are equal up to its depth. A row that is added to another is left empty.
fn sort_runs<'s>(
    mut runs: Vec<(&'s mut [Row], usize)>,
    pieces: &'s [Vec<FrameId>],
    scope: &rayon::Scope<'s>,
) {
    while let Some((run, depth)) = runs.pop() {
        if run.len() <= FEW || run[0].stack(pieces).len() < depth {
            prefetch(run, pieces, depth);
            let rest = |row: &Row| (row.stack(pieces).get(depth..), row.event);
            run.sort_unstable_by_key(rest);
            for equals in run.chunk_by_mut(|a, b| rest(a) == rest(b)) {
                for index in 1..equals.len() {
                    let amount = std::mem::take(&mut equals[index].amount);
                    equals[0].amount += amount;
                }
            }
        } else if run.len() >= WORTH_A_THREAD && !runs.is_empty() {
            scope.spawn(move |scope| sort_runs(vec![(run, depth)], pieces, scope));
        } else {
            // The heaviest stack follows the path that most others share.
            let pivot =
                run.iter().max_by_key(|row| row.amount.samples).map_or(&[][..], |row| row.stack(pieces));
            for rows in run.chunks_mut(STEP_LEN) {
                prefetch(rows, pieces, depth);
                rows.iter_mut().for_each(|row| row.parting = Parting::new(row.stack(pieces), pivot, depth));
            }
            run.sort_unstable_by_key(|row| row.parting);
            for equals in run.chunk_by_mut(|a, b| a.parting == b.parting).filter(|equals| equals.len() > 1) {
                let depth = equals[0].parting.depth();
                runs.push((equals, depth));
            }
        }
    }
}
