//! One thread's stacks as the format has them: a tree of nodes, each of which names its caller and its frame.
//!
//! Functions, frames and nodes are numbered in the order in which the thread's samples first use them.

use super::tracks::TrackSample;
use crate::formats::stack_set::{Stack, StackId};
use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use pmcconv_model::{Frame, FrameId};

/// The stacks of all threads by their ids, with the frames that they refer to.
pub(super) struct NamedStacks<'a> {
    pub stacks: Vec<Stack<'a>>,
    pub frames: Vec<Frame>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct TreeFrame {
    pub function: u32,
    pub is_kernel: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Node {
    pub caller: Option<u32>,
    pub frame: u32,
}

#[derive(Default)]
pub(super) struct StackTree<'a> {
    pub functions: IndexSet<&'a str, RandomState>,
    pub frames: IndexSet<TreeFrame, RandomState>,
    pub nodes: IndexSet<Node, RandomState>,
    /// The node of each sample's leaf.
    pub leaves: Vec<Option<u32>>,
    /// Where each of the stream's frames is in `frames`. Those that look alike in the viewer share a place.
    frame_indexes: HashMap<FrameId, u32>,
}

impl<'a> StackTree<'a> {
    pub fn new(samples: &[TrackSample], stacks: &'a NamedStacks<'_>) -> Self {
        let mut tree = Self::default();
        let mut known = HashMap::default();
        let leaf = |sample: &TrackSample| {
            *known.entry(sample.stack).or_insert_with(|| tree.add_stack(sample.stack, stacks))
        };
        tree.leaves = samples.iter().map(leaf).collect();
        tree
    }

    /// Returns the node of the stack's leaf.
    fn add_stack(&mut self, stack: StackId, stacks: &'a NamedStacks<'_>) -> Option<u32> {
        let mut caller = None;
        for &frame in stacks.stacks[stack.0 as usize].frames {
            let node = Node { caller, frame: self.add_frame(frame, stacks) };
            caller = Some(self.nodes.insert_full(node).0 as u32);
        }
        caller
    }

    fn add_frame(&mut self, id: FrameId, stacks: &'a NamedStacks<'_>) -> u32 {
        *self.frame_indexes.entry(id).or_insert_with(|| {
            let frame = &stacks.frames[id.index()];
            let function = self.functions.insert_full(&frame.label).0 as u32;
            self.frames.insert_full(TreeFrame { function, is_kernel: frame.is_kernel }).0 as u32
        })
    }
}
