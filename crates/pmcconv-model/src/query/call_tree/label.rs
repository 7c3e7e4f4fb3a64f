//! What the nodes of a call tree stand for: frames, and the labels of groups.

use crate::profile::ids::FrameId;
use foldhash::fast::RandomState;
use indexmap::IndexSet;

/// What a node of a [`CallTree`](crate::CallTree) stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallLabel<'a> {
    /// A frame of the stacks that the tree was made from.
    Frame(FrameId),
    /// One of a group's labels, such as the name of a process.
    Group(&'a str),
}

/// A [`CallLabel`] in four bytes, so that stacks are quick to copy and compare.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct LabelId(u32);

/// With this bit, the rest of a [`LabelId`] is an index into [`GroupLabels`]. Without, it is a [`FrameId`].
const GROUP_BIT: u32 = 1 << 31;

impl LabelId {
    #[inline]
    pub fn of_frame(frame: &FrameId) -> Self {
        Self(frame.0)
    }
}

/// The groups' labels that occur in one tree.
#[derive(Clone, Debug, Default)]
pub(super) struct GroupLabels(IndexSet<String, RandomState>);

impl GroupLabels {
    pub fn intern(&mut self, label: String) -> LabelId {
        let (index, _) = self.0.insert_full(label);
        LabelId(GROUP_BIT | index as u32)
    }

    pub fn resolve(&self, LabelId(id): LabelId) -> CallLabel<'_> {
        if id & GROUP_BIT == 0 {
            CallLabel::Frame(FrameId(id))
        } else {
            CallLabel::Group(&self.0[(id & !GROUP_BIT) as usize])
        }
    }
}

/// Fills `path` with the labels of the nodes that a stack passes through, from the root of the tree.
#[inline]
pub(super) fn set_path(
    path: &mut Vec<LabelId>,
    group: &[LabelId],
    frames: impl Iterator<Item = LabelId>,
    reverse: bool,
) {
    path.clear();
    path.extend_from_slice(group);
    path.extend(frames);
    if reverse {
        path.reverse();
    }
}
