//! The total of one distinct stack.

use super::account::Amount;
use crate::engine::divergence::DivergenceKey;
use crate::engine::frame_store::StackSpan;
use crate::profile::ids::{EventId, GroupId};

/// The samples of one event and group that have the same [`crate::Stacks::stack`].
#[derive(Clone, Copy, Debug)]
pub struct Row {
    /// Their labels.
    pub group: GroupId,
    /// Their event.
    pub event: EventId,
    /// Their total.
    pub amount: Amount,
    pub(crate) stack: StackSpan,
    /// Only the sort uses this. It lies in the row so that the sort needs no array of its own.
    pub(crate) sort_key: DivergenceKey,
}

impl Row {
    /// This stands in for a stack that the view drops, until the sort removes it.
    pub(crate) const EMPTY: Self = Self {
        group: GroupId(0),
        event: EventId(0),
        amount: Amount { samples: 0, weight: 0 },
        stack: StackSpan { chunk: 0, start: 0, len: 0 },
        sort_key: DivergenceKey::UNSET,
    };
}
