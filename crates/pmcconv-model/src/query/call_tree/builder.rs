//! Building a call tree from left to right, in which each path is merged with the one before it.
//!
//! Adding a path touches only the nodes at which it differs from the last one. A node remembers the
//! running total when it is opened, and takes the difference when it is closed. For `a;b 2`, `a;c 3`:
//! `a` and `b` open at 0, `b` closes at 2, `c` opens at 2, and `c` and `a` close at 5.
//!
//! A narrow node is dropped as it closes, so memory follows the size of the result.

use super::label::{GroupLabels, LabelId};
use super::tree::{CallNode, CallTree, CallValue, min_width_to_keep};

#[derive(Debug, Default)]
pub(super) struct TreeBuilder {
    nodes: Vec<CallNode>,
    total: CallValue,
    /// The indexes of the nodes of the last path. The value of each is still the total when it was opened.
    open: Vec<usize>,
    /// A node that is narrower than this when it closes is dropped.
    pub min_width: u64,
    /// How many nodes have been opened, including those that were dropped.
    pub opened_count: u64,
}

impl TreeBuilder {
    pub fn new(min_width: u64) -> Self {
        Self { min_width, ..Self::default() }
    }

    #[inline]
    pub fn add(&mut self, path: &[LabelId], value: CallValue) {
        let open_labels = self.open.iter().map(|&index| &self.nodes[index].label);
        let shared = open_labels.zip(path).take_while(|(open, new)| open == new).count();
        self.close_from(shared);
        self.opened_count += (path.len() - shared) as u64;
        for &label in &path[shared..] {
            let depth = self.open.len() as u32;
            self.open.push(self.nodes.len());
            self.nodes.push(CallNode { label, depth, start: self.total.width, value: self.total });
        }
        self.total = self.total.plus(value);
    }

    /// Raises [`Self::min_width`] if far more than `max_nodes` have been closed, and drops what is narrower.
    /// Those nodes cannot be among the widest of any tree that this one becomes a part of.
    #[inline]
    pub fn limit_to(&mut self, max_nodes: usize) {
        if self.nodes.len() - self.open.len() > max_nodes.saturating_mul(2) {
            self.keep_widest_closed(max_nodes);
        }
    }

    fn keep_widest_closed(&mut self, max_nodes: usize) {
        let nodes = std::mem::take(&mut self.nodes);
        let open = std::mem::take(&mut self.open);
        let is_open = |index: usize| open.get(nodes[index].depth as usize) == Some(&index);
        let closed = (0..nodes.len()).filter(|&index| !is_open(index));
        self.min_width = min_width_to_keep(closed.map(|index| nodes[index].value.width).collect(), max_nodes);
        for (index, &node) in nodes.iter().enumerate() {
            if is_open(index) {
                self.open.push(self.nodes.len());
                self.nodes.push(node);
            } else if node.value.width >= self.min_width {
                self.nodes.push(node);
            }
        }
    }

    /// Closes the open nodes at `depth` and deeper.
    #[inline]
    fn close_from(&mut self, depth: usize) {
        for index in self.open.drain(depth..).rev() {
            let node = &mut self.nodes[index];
            node.value = self.total.minus(node.value);
            if node.value.width < self.min_width.max(1) {
                // All later nodes are its descendants.
                self.nodes.truncate(index);
            }
        }
    }
}

/// Finishes some trees and puts them side by side.
pub(super) fn join(parts: impl IntoIterator<Item = TreeBuilder>, group_labels: GroupLabels) -> CallTree {
    let mut nodes = Vec::new();
    let mut total = CallValue::default();
    for mut part in parts {
        part.close_from(0);
        nodes.extend(part.nodes.iter().map(|node| CallNode { start: total.width + node.start, ..*node }));
        total = total.plus(part.total);
    }
    CallTree { nodes, total, group_labels }
}
