//! A finished call tree, and the ways to prune and arrange it.

use super::label::{CallLabel, GroupLabels, LabelId};
use std::cmp::Reverse;

/// How a [`CallTree`] is built.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct CallTreeOptions {
    /// Whether the tree leads from the innermost frames to their callers, and ends in the groups.
    pub reverse: bool,
    /// Nodes with less than this share of the total width, from 0 to 1, are left out. Their width
    /// still counts in their parents.
    pub min_share: f64,
    /// Of the other nodes, only those stay that [`CallTree::keep_widest`] would keep. Memory then follows
    /// this number, and not the size of the whole tree. A [`CallChart`](crate::CallChart) does not use it.
    pub max_nodes: Option<usize>,
}

impl CallTreeOptions {
    pub(super) fn min_width(&self, total_width: u64) -> u64 {
        (total_width as f64 * self.min_share).ceil() as u64
    }
}

/// What the stacks that pass through a node add up to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CallValue {
    /// The size by which the node is placed and pruned. It is usually the weight of its samples.
    pub width: u64,
    /// In a tree that compares two events, the weight of each. Otherwise both are 0.
    pub compared: [u64; 2],
}

impl CallValue {
    /// Returns a value that compares nothing.
    #[inline]
    pub fn of_width(width: u64) -> Self {
        Self { width, ..Self::default() }
    }

    #[inline]
    pub(super) fn plus(self, other: Self) -> Self {
        let compared = std::array::from_fn(|side| self.compared[side] + other.compared[side]);
        Self { width: self.width + other.width, compared }
    }

    #[inline]
    pub(super) fn minus(self, other: Self) -> Self {
        let compared = std::array::from_fn(|side| self.compared[side] - other.compared[side]);
        Self { width: self.width - other.width, compared }
    }
}

/// A frame or group, as it is reached by one path of calls. [`CallTree::label`] says which.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct CallNode {
    pub(super) label: LabelId,
    /// How many ancestors it has.
    pub depth: u32,
    /// Its left edge, in the unit of the widths.
    pub start: u64,
    /// Its total, which includes its descendants.
    pub value: CallValue,
}

/// Stacks that are merged where they begin alike. No node has a width of 0.
#[derive(Clone, Debug)]
pub struct CallTree {
    pub(super) nodes: Vec<CallNode>,
    pub(super) total: CallValue,
    pub(super) group_labels: GroupLabels,
}

impl CallTree {
    /// Returns the nodes from left to right, each followed by its descendants.
    pub fn nodes(&self) -> &[CallNode] {
        &self.nodes
    }

    /// Returns the sum of all stacks, including those whose nodes were left out.
    pub fn total(&self) -> CallValue {
        self.total
    }

    /// Returns what one of this tree's nodes stands for.
    pub fn label(&self, node: &CallNode) -> CallLabel<'_> {
        self.group_labels.resolve(node.label)
    }

    /// Leaves out the nodes that are narrower than `min_width`. The others keep their places.
    pub fn drop_narrower_than(&mut self, min_width: u64) {
        self.nodes.retain(|node| node.value.width >= min_width);
    }

    /// Leaves out the narrowest nodes, so that at most `max_nodes` stay. Nodes of one width stay or go together.
    pub fn keep_widest(&mut self, max_nodes: usize) {
        let widths = self.nodes.iter().map(|node| node.value.width).collect();
        self.drop_narrower_than(min_width_to_keep(widths, max_nodes));
    }

    /// Moves each node's children to its left edge, and closes the gaps between them.
    pub fn pack(&mut self) {
        self.lay_out(&self.children());
    }

    /// Does what [`Self::pack`] does, and also sorts each node's children by falling width.
    pub fn pack_widest_first(&mut self) {
        let mut children = self.children();
        for siblings in children.by_parent.iter_mut().chain([&mut children.roots]) {
            siblings.sort_by_key(|&index| Reverse(self.nodes[index].value.width));
        }
        self.lay_out(&children);
    }

    fn children(&self) -> Children {
        let mut children = Children { roots: Vec::new(), by_parent: vec![Vec::new(); self.nodes.len()] };
        let mut ancestors: Vec<usize> = Vec::new();
        for (index, node) in self.nodes.iter().enumerate() {
            ancestors.truncate(node.depth as usize);
            match ancestors.last() {
                Some(&parent) => children.by_parent[parent].push(index),
                None => children.roots.push(index),
            }
            ancestors.push(index);
        }
        children
    }

    /// Puts siblings side by side in the given order. It does not recurse, since stacks can be very deep.
    fn lay_out(&mut self, children: &Children) {
        let mut packed = Vec::with_capacity(self.nodes.len());
        let mut levels = vec![UnplacedSiblings { indexes: children.roots.iter(), start: 0 }];
        while let Some(level) = levels.last_mut() {
            let Some(&index) = level.indexes.next() else {
                levels.pop();
                continue;
            };
            let node = CallNode { start: level.start, ..self.nodes[index] };
            level.start += node.value.width;
            packed.push(node);
            levels.push(UnplacedSiblings { indexes: children.by_parent[index].iter(), start: node.start });
        }
        self.nodes = packed;
    }
}

/// Returns the least width that at most `max_nodes` of these reach.
pub(super) fn min_width_to_keep(mut widths: Vec<u64>, max_nodes: usize) -> u64 {
    if widths.len() <= max_nodes {
        return 0;
    }
    let (_, widest_dropped, _) = widths.select_nth_unstable_by_key(max_nodes, |&width| Reverse(width));
    widest_dropped.saturating_add(1)
}

/// The structure of a tree, as indexes of its nodes.
struct Children {
    roots: Vec<usize>,
    by_parent: Vec<Vec<usize>>,
}

struct UnplacedSiblings<'a> {
    indexes: std::slice::Iter<'a, usize>,
    /// The left edge of the next one.
    start: u64,
}
