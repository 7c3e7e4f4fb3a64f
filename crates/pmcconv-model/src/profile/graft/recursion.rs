//! Finding recursion, through which no stack is completed: nothing shows how often a lost cycle went round.

use super::functions::FrameKey;
use super::survey::DistinctStack;
use foldhash::HashSet;

/// A longer cycle shows when this many frames in a row come twice in a stack. A function that merely comes
/// twice is no cycle: `netisr_dispatch_src` does in every forwarded packet, once for each layer.
const REPEATED_RUN: usize = 3;

/// The cycles that any stack of a profile has.
#[derive(Default)]
pub(super) struct Recursion<'a> {
    /// The functions that call themselves, directly or through one other.
    functions: HashSet<FrameKey>,
    repeated_runs: HashSet<&'a [FrameKey]>,
}

impl<'a> Recursion<'a> {
    pub fn among(stacks: &'a [DistinctStack]) -> Self {
        let mut recursion = Self::default();
        let mut runs = HashSet::default();
        for stack in stacks {
            let frames = &stack.key.frames;
            for (index, frame) in frames.iter().enumerate() {
                if frames[index + 1..].iter().take(REPEATED_RUN - 1).any(|callee| callee == frame) {
                    recursion.functions.insert(*frame);
                }
            }
            runs.clear();
            recursion.repeated_runs.extend(frames.windows(REPEATED_RUN).filter(|&run| !runs.insert(run)));
        }
        recursion
    }

    /// Whether a path, which is given outermost first, goes through one of the cycles.
    pub fn touches(&self, path: &[FrameKey]) -> bool {
        path.iter().any(|frame| self.functions.contains(frame))
            || path.windows(REPEATED_RUN).any(|run| self.repeated_runs.contains(run))
    }
}
