//! A profile's distinct stacks with their totals.

use super::account::Account;
use super::group::Group;
use super::row::Row;
use crate::engine::frame_store::FrameStore;
use crate::profile::frame::Frame;
use crate::profile::ids::FrameId;
use std::borrow::Borrow;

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
    pub(super) store: FrameStore,
}

impl Stacks {
    /// The frames of one of its rows, outermost first. There is at least one.
    #[inline]
    pub fn stack(&self, row: &Row) -> &[FrameId] {
        self.store.get(row.stack)
    }

    /// Visits these rows with their stacks. Stacks do not lie in the rows' order, so this is faster than
    /// calling [`Self::stack`] for each.
    pub fn walk<'a, R: Borrow<Row>>(
        &'a self,
        rows: &'a [R],
    ) -> impl Iterator<Item = (&'a Row, &'a [FrameId])> {
        let rows = self.store.read_ahead(rows, |row: &R| row.borrow().stack);
        rows.map(|row| (row.borrow(), self.stack(row.borrow())))
    }

    /// Returns the account, once the stacks have been used. Freeing them takes a while, so that is left
    /// to the pool.
    pub fn into_account(self) -> Account {
        let Self { frames, rows, store, account, .. } = self;
        rayon::spawn(move || {
            drop(store);
            drop(rows);
            drop(frames);
        });
        account
    }
}
