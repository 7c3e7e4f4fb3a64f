//! Making a call tree smaller by merging its rare stacks.
//!
//! A node is rare if its subtree has a small share of every event. The rare children of a node are
//! replaced by one stand-in that takes all their samples, so each node that remains keeps its total.

use super::collect::Collected;
use super::tree::{Node, Tree};
use rayon::prelude::*;
use std::iter::successors;
use std::ops::Range;

/// A tree whose rare stacks were merged.
pub(super) struct Pruned {
    pub tree: Tree,
    /// How many nodes remain, the stand-ins aside.
    pub kept_nodes: usize,
}

/// Knows how rare each node of the whole tree is.
pub(super) struct Pruner<'a> {
    tree: &'a Tree,
    stand_in: u32,
    /// For each node, this is the sum of the shares that its subtree has of each event's weight. Shares
    /// keep an event with few samples from vanishing beside one with many.
    shares: Vec<f64>,
    /// For each node, this is the index after its subtree.
    ends: Vec<usize>,
}

/// A node that is still to be added to a pruned tree.
enum Pending {
    Kept(usize),
    /// The stand-in for the rare ones among the siblings whose subtrees fill this range.
    StandIn(Range<usize>),
}

impl<'a> Pruner<'a> {
    pub fn new(collected: &'a Collected) -> Self {
        let Collected { tree, tracks, account, .. } = collected;
        let mut stack_shares = vec![0.0; tree.node_of_stack.len()];
        for entry in collected.bins.entries() {
            let whole = account.kept[tracks.tracks[entry.track as usize].event.index()].weight;
            stack_shares[entry.stack as usize] += entry.amount.weight as f64 / whole.max(1) as f64;
        }
        let mut shares = own_shares(tree, stack_shares);

        let mut ends: Vec<_> = (1..=tree.nodes.len()).collect();
        let parents: Vec<_> = tree.parents().collect();
        for (node, parent) in parents.into_iter().enumerate().rev() {
            if let Some(parent) = parent.map(|parent| parent as usize) {
                shares[parent] += shares[node];
                ends[parent] = ends[parent].max(ends[node]);
            }
        }
        Self { tree, stand_in: collected.frames.rare_stacks, shares, ends }
    }

    /// Keeps at most `node_count` nodes, which must be fewer than the tree has.
    pub fn keep(&self, node_count: usize) -> Pruned {
        let largest_rare_share =
            *self.shares.clone().select_nth_unstable_by(node_count, |a, b| b.total_cmp(a)).1;
        let is_rare = |node: usize| self.shares[node] <= largest_rare_share;

        let mut nodes = Vec::new();
        let mut kept_nodes = 0;
        let mut new_indexes = vec![0; self.tree.nodes.len()];
        let mut pending = Vec::new();
        self.push_siblings(0..self.tree.nodes.len(), is_rare, &mut pending);
        while let Some(next) = pending.pop() {
            let new_index = nodes.len() as u32;
            match next {
                Pending::Kept(node) => {
                    nodes.push(self.tree.nodes[node]);
                    kept_nodes += 1;
                    new_indexes[node] = new_index;
                    self.push_siblings(node + 1..self.ends[node], is_rare, &mut pending);
                }
                Pending::StandIn(subtrees) => {
                    nodes.push(Node { frame: self.stand_in, depth: self.tree.nodes[subtrees.start].depth });
                    for node in self.siblings(subtrees).filter(|&node| is_rare(node)) {
                        new_indexes[node..self.ends[node]].fill(new_index);
                    }
                }
            }
        }
        let node_of_stack = self.tree.node_of_stack.iter().map(|&node| new_indexes[node as usize]).collect();
        Pruned { tree: Tree { nodes, node_of_stack }, kept_nodes }
    }

    /// Pushes what remains of some siblings, so that they are popped in the order of their frames.
    fn push_siblings(
        &self,
        subtrees: Range<usize>,
        is_rare: impl Fn(usize) -> bool,
        pending: &mut Vec<Pending>,
    ) {
        let first = pending.len();
        let mut has_rare = false;
        let mut place_of_stand_in = first;
        for node in self.siblings(subtrees.clone()) {
            if is_rare(node) {
                has_rare = true;
                continue;
            }
            pending.push(Pending::Kept(node));
            if self.tree.nodes[node].frame < self.stand_in {
                place_of_stand_in = pending.len();
            }
        }
        if has_rare {
            pending.insert(place_of_stand_in, Pending::StandIn(subtrees));
        }
        pending[first..].reverse();
    }

    /// Returns the nodes whose subtrees fill a range.
    fn siblings(&self, subtrees: Range<usize>) -> impl Iterator<Item = usize> {
        successors(Some(subtrees.start), |&node| self.ends.get(node).copied())
            .take_while(move |&node| node < subtrees.end)
    }
}

/// Returns for each node the sum of the shares of the stacks that end in it.
///
/// The order of the stacks depends on the workers' timing, and the rounding of a sum on the order of its terms.
/// So the shares are added from the smallest up, or a tie between two nodes could fall either way.
fn own_shares(tree: &Tree, stack_shares: Vec<f64>) -> Vec<f64> {
    let mut by_share: Vec<_> = stack_shares.into_iter().zip(&tree.node_of_stack).collect();
    by_share.par_sort_unstable_by(|(a, _), (b, _)| a.total_cmp(b));
    let mut shares = vec![0.0; tree.nodes.len()];
    for (share, &node) in by_share {
        shares[node as usize] += share;
    }
    shares
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_order_of_the_stacks_that_end_in_a_node_does_not_change_its_share() {
        let tree = Tree { nodes: vec![Node { frame: 0, depth: 0 }], node_of_stack: vec![0; 3] };
        // Added as they stand, these give 0.6000000000000001 and 0.6.
        assert_eq!(own_shares(&tree, vec![0.1, 0.2, 0.3]), own_shares(&tree, vec![0.3, 0.2, 0.1]));
    }
}
