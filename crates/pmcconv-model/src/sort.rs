//! Sorting rows whose stacks have long beginnings in common.

use crate::Row;
use rayon::prelude::*;

/// Frames that are compared at once.
const STRIDE: usize = 4;
/// Below this, comparing whole stacks is quicker.
const FEW: usize = 24;
const WORTH_A_THREAD: usize = 2048;

type Keyed<'a> = (u128, &'a mut Row);

/// Sorts by group, frames and event.
///
/// Comparing whole stacks would walk their common beginning again each time. This sorts by a few
/// frames, and then each run of equals by the next few.
pub(crate) fn sorted(mut rows: Vec<Row>) -> Vec<Row> {
    let mut keyed: Vec<Keyed<'_>> = rows.par_iter_mut().map(|row| (row.group.0.into(), row)).collect();
    keyed.par_sort_unstable_by_key(|&(key, _)| key);
    rayon::scope(|scope| sort_runs(&mut keyed, 0, scope));
    keyed.into_par_iter().map(|(_, row)| Row { frames: std::mem::take(&mut row.frames), ..*row }).collect()
}

/// Sorts each run of equal keys by its frames from `depth` on.
fn sort_runs<'s>(keyed: &'s mut [Keyed<'_>], depth: usize, scope: &rayon::Scope<'s>) {
    let mut to_do = vec![(keyed, depth)];
    while let Some((keyed, depth)) = to_do.pop() {
        for run in keyed.chunk_by_mut(|a, b| a.0 == b.0) {
            if run.len() <= FEW || run[0].1.frames.len() < depth {
                run.sort_unstable_by(|(_, a), (_, b)| {
                    (a.frames.get(depth..), a.event).cmp(&(b.frames.get(depth..), b.event))
                });
            } else if run.len() < WORTH_A_THREAD {
                to_do.push((sort_by_stride(run, depth), depth + STRIDE));
            } else {
                scope.spawn(move |scope| sort_runs(sort_by_stride(run, depth), depth + STRIDE, scope));
            }
        }
    }
}

fn sort_by_stride<'s, 'r>(run: &'s mut [Keyed<'r>], depth: usize) -> &'s mut [Keyed<'r>] {
    for (key, row) in run.iter_mut() {
        // A stack that has ended sorts first.
        let frame =
            |ahead| row.frames.get(depth + ahead).map_or(0, |frame: &crate::FrameId| u128::from(frame.0) + 1);
        *key = (0..STRIDE).fold(0, |key, ahead| key << 32 | frame(ahead));
    }
    run.sort_unstable_by_key(|&(key, _)| key);
    run
}
