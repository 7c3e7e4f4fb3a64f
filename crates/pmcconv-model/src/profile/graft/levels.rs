//! Finding the levels, such as a process's name, that folded stacks have above their frames.
//!
//! A cut takes the outermost frames and keeps the levels, so lost callers belong between the two. The text
//! does not say which names are levels, but its deepest stacks show where they were cut.

use super::functions::{FrameKey, Program, StackKey};
use super::survey::DistinctStack;
use foldhash::HashSet;
use indexmap::IndexSet;

/// This allows for a node, a CPU, a process and a thread.
const MOST_LEVELS: usize = 4;

/// Returns how many names stand above the place where the deepest stacks were cut, or 0 if nothing shows.
pub(super) fn count_levels(stacks: &[DistinctStack]) -> usize {
    let depth = stacks.iter().map(|stack| stack.key.frames.len()).max().unwrap_or_default();
    let samples_at = |depth: usize| -> u128 {
        let at_depth = stacks.iter().filter(|stack| stack.key.frames.len() == depth);
        at_depth.map(|stack| u128::from(stack.samples)).sum()
    };
    let piles_up = samples_at(depth) > samples_at(depth.saturating_sub(1));
    for levels in (0..=MOST_LEVELS).take_while(|&levels| could_be_levels(stacks, levels)) {
        // In a profile that is whole, one of the deepest stacks can skip a caller by chance.
        let needed = if levels == 0 || piles_up { 1 } else { 2 };
        if cut_beginnings(stacks, depth, levels).len() >= needed {
            return levels;
        }
    }
    0
}

/// Every stack has the levels, and no level is code of the kernel.
fn could_be_levels(stacks: &[DistinctStack], levels: usize) -> bool {
    let is_outside_kernel = |names: &[FrameKey]| names.iter().all(|name| name.program.is_some());
    stacks.iter().all(|stack| stack.key.frames.get(..levels).is_some_and(is_outside_kernel))
}

/// Returns the frames below the levels with which only the deepest stacks begin, and whose call of the next
/// frame lies further in elsewhere.
fn cut_beginnings(stacks: &[DistinctStack], depth: usize, levels: usize) -> HashSet<FrameKey> {
    let all = || stacks.iter().map(|stack| stack.key.frames.as_slice());
    let shallower = all().filter(|frames| frames.len() < depth);
    let whole_beginnings: HashSet<_> = shallower.filter_map(|frames| frames.get(..=levels)).collect();
    let inner_calls: HashSet<_> = all().flat_map(|frames| frames.windows(2).skip(levels + 1)).collect();
    all()
        .filter(|frames| frames[levels..].get(..2).is_some_and(|call| inner_calls.contains(call)))
        .filter(|frames| frames.len() == depth && !whole_beginnings.contains(&frames[..=levels]))
        .map(|frames| frames[levels])
        .collect()
}

/// Returns the stacks in their order, without their levels. Stacks with the same levels are one program's.
pub(super) fn without_levels(stacks: &[DistinctStack], levels: usize) -> Vec<DistinctStack> {
    let mut programs = IndexSet::new();
    let mut bare_stacks = Vec::with_capacity(stacks.len());
    for stack in stacks {
        let (names, frames) = stack.key.frames.split_at(levels);
        let (index, _) = programs.insert_full(names);
        let program = Program(index as u32);
        let frames = frames.iter().map(|frame| frame.in_program(program)).collect();
        bare_stacks.push(DistinctStack {
            key: StackKey { frames, program, event: stack.key.event },
            locations: stack.locations[..stack.locations.len() - levels].to_vec(),
            samples: stack.samples,
        });
    }
    bare_stacks
}
