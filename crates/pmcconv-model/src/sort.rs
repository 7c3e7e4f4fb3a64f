//! Sorting rows whose stacks have long beginnings in common.

use crate::{FrameId, Row};
use rayon::prelude::*;

/// Frames that are compared at once.
const STRIDE: usize = 3;
/// Below this, comparing whole stacks is quicker.
const FEW: usize = 16;
const WORTH_A_THREAD: usize = 2048;

/// Sorts by group, frames and event, and adds up the rows that are equal in all three.
///
/// Comparing whole stacks would walk their common beginning again each time. This sorts by a few
/// frames, and then each run of equals by the next few.
pub(crate) fn sort_and_merge(rows: &mut Vec<Row>, pieces: &[Vec<FrameId>]) {
    rows.par_sort_unstable_by_key(|row| row.group);
    rayon::scope(|scope| {
        sort_runs(rows.chunk_by_mut(|a, b| a.group == b.group).map(|run| (run, 0)).collect(), pieces, scope)
    });
    rows.retain(|row| row.amount.samples > 0);
}

/// The rows of each run are equal up to its depth. A row that is added to another is left empty.
fn sort_runs<'s>(
    mut runs: Vec<(&'s mut [Row], usize)>,
    pieces: &'s [Vec<FrameId>],
    scope: &rayon::Scope<'s>,
) {
    while let Some((run, depth)) = runs.pop() {
        if run.len() <= FEW || run[0].stack(pieces).len() < depth {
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
            for row in run.iter_mut() {
                // A stack that has ended sorts first.
                let rest = &row.stack(pieces)[depth..];
                row.sort_key = std::array::from_fn::<_, STRIDE, _>(|ahead| {
                    rest.get(ahead).map_or(0, |frame| frame.0 + 1)
                });
            }
            run.sort_unstable_by_key(|row| {
                row.sort_key.iter().fold(0, |key, &frame| key << 32 | u128::from(frame))
            });
            let longer = run.chunk_by_mut(|a, b| a.sort_key == b.sort_key).filter(|equals| equals.len() > 1);
            runs.extend(longer.map(|equals| (equals, depth + STRIDE)));
        }
    }
}
