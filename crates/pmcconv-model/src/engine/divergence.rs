//! One word that says where and how a stack differs from a pivot, and that sorts as the stacks do.
//!
//! With the pivot `m n o`:
//!
//! | Stack | First difference | Rank | Frame there |
//! |---|---|---|---|
//! | `a` | at depth 0, less | 0 | `a` |
//! | `m n` | at depth 2, less | 2 | none |
//! | `m n o` | none | 3 | none |
//! | `m n z` | at depth 2, greater | `MAX_RANK` - 2 | `z` |
//! | `z` | at depth 0, greater | `MAX_RANK` | `z` |
//!
//! The later a stack differs, the closer it lies to the pivot, on either side.

use crate::profile::ids::FrameId;

const MAX_RANK: u64 = u32::MAX as u64;

/// The high half is the rank, and the low half is the frame at the first difference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct DivergenceKey(u64);

impl DivergenceKey {
    pub const UNSET: Self = Self(0);

    /// Compares `stack` with `pivot`, whose first `shared` frames are known to be the same.
    #[inline]
    pub(super) fn new(stack: &[FrameId], pivot: &[FrameId], shared: usize) -> Self {
        let depth = shared + stack[shared..].iter().zip(&pivot[shared..]).take_while(|(a, b)| a == b).count();
        // A stack that has ended sorts before any frame.
        let frame_of = |stack: &[FrameId]| stack.get(depth).map_or(0, |frame| u64::from(frame.0) + 1);
        let frame = frame_of(stack);
        let rank = if frame > frame_of(pivot) { MAX_RANK - depth as u64 } else { depth as u64 };
        Self(rank << u32::BITS | frame)
    }

    /// Returns how many frames the stacks with this key share. If they all end at their first
    /// difference from the pivot, it is one more than they have.
    pub(super) fn shared_frames(self) -> usize {
        let rank = self.0 >> u32::BITS;
        let depth = rank.min(MAX_RANK - rank);
        depth as usize + 1
    }
}
