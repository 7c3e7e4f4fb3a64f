//! The call tree of a page.

use rayon::prelude::*;

#[derive(Clone, Copy)]
pub(super) struct Node {
    pub frame: u32,
    /// This is 0 for an outermost frame.
    pub depth: u32,
}

/// A call tree without a root.
pub(super) struct Tree {
    /// The nodes are in preorder, and siblings are in the order of their frames.
    pub nodes: Vec<Node>,
    /// The node in which each stack ends. Several stacks can end in one node.
    pub node_of_stack: Vec<u32>,
}

impl Tree {
    /// Joins stacks, each of which has at least one frame and begins with its outermost.
    pub fn of_stacks(stacks: &[Box<[u32]>]) -> Self {
        let mut sorted: Vec<_> = stacks.iter().map(|stack| &stack[..]).zip(0..stacks.len()).collect();
        sorted.par_sort_unstable_by_key(|&(stack, _)| stack);

        let mut tree = Self { nodes: Vec::new(), node_of_stack: vec![0; stacks.len()] };
        let mut previous: &[u32] = &[];
        for (stack, number) in sorted {
            let shared = stack.iter().zip(previous).take_while(|(a, b)| a == b).count();
            let nodes = stack.iter().zip(0..).map(|(&frame, depth)| Node { frame, depth });
            tree.nodes.extend(nodes.skip(shared));
            // A stack sorts before those that it is the beginning of, so it ends in the newest node.
            tree.node_of_stack[number] = tree.nodes.len() as u32 - 1;
            previous = stack;
        }
        tree
    }

    /// Returns the parent of each node in turn.
    pub fn parents(&self) -> impl Iterator<Item = Option<u32>> {
        let mut path = Vec::new();
        self.nodes.iter().zip(0..).map(move |(node, index)| {
            path.truncate(node.depth as usize);
            let parent = path.last().copied();
            path.push(index);
            parent
        })
    }
}
