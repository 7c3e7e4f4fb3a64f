//! A profile's distinct stacks with their totals.

use crate::sort::Parting;
use crate::{Account, Amount, EventId, Frame, FrameId, Group, GroupId};
use prefetch_index::prefetch_index;
use std::borrow::Borrow;

/// The samples of one event and group that have the same [`Stacks::stack`].
#[derive(Clone, Copy, Debug)]
pub struct Row {
    /// Their labels.
    pub group: GroupId,
    /// Their event.
    pub event: EventId,
    /// Their total.
    pub amount: Amount,
    pub(crate) piece: u32,
    pub(crate) start: u32,
    pub(crate) len: u32,
    pub(crate) parting: Parting,
}

impl Row {
    /// In place of one that was dropped.
    pub(crate) const EMPTY: Self = Self {
        group: GroupId(0),
        event: EventId(0),
        amount: Amount { samples: 0, weight: 0 },
        piece: 0,
        start: 0,
        len: 0,
        parting: Parting::NONE,
    };

    #[inline]
    pub(crate) fn stack<'a>(&self, pieces: &'a [Vec<FrameId>]) -> &'a [FrameId] {
        &pieces[self.piece as usize][self.start as usize..][..self.len as usize]
    }

    /// Starts fetching the stack from memory, from `depth` on.
    #[inline]
    pub(crate) fn prefetch(&self, pieces: &[Vec<FrameId>], depth: usize) {
        let stack = self.stack(pieces);
        for frame in [depth, (depth + stack.len()) / 2, stack.len() - 1] {
            prefetch_index(stack, frame);
        }
    }
}

/// A profile's distinct stacks. Frames and groups are numbered in the order of their labels, and
/// rows are sorted by group, frames and event. So rows come as in a walk of the call tree.
#[derive(Debug)]
#[non_exhaustive]
pub struct Stacks {
    /// Every frame that was met, some perhaps only in stacks that were filtered out.
    pub frames: Vec<Frame>,
    /// The groups.
    pub groups: Vec<Group>,
    /// The stacks.
    pub rows: Vec<Row>,
    /// What was kept.
    pub account: Account,
    /// The rows' frames, many to an allocation.
    pub(crate) pieces: Vec<Vec<FrameId>>,
}

impl Stacks {
    /// The frames of one of its rows, outermost first. There is at least one.
    #[inline]
    pub fn stack(&self, row: &Row) -> &[FrameId] {
        row.stack(&self.pieces)
    }

    /// These rows with their stacks. Stacks do not lie in the rows' order, so this fetches them ahead.
    pub fn walk<'a, R: Borrow<Row>>(
        &'a self,
        rows: &'a [R],
    ) -> impl Iterator<Item = (&'a Row, &'a [FrameId])> {
        rows.chunks(32).flat_map(|rows| {
            rows.iter().for_each(|row| row.borrow().prefetch(&self.pieces, 0));
            rows.iter().map(|row| (row.borrow(), self.stack(row.borrow())))
        })
    }

    /// The account, once the stacks have been used. Freeing them takes a while, so it is left to the pool.
    pub fn into_account(self) -> Account {
        let Self { frames, rows, pieces, account, .. } = self;
        rayon::spawn(|| drop((pieces, rows, frames)));
        account
    }
}
