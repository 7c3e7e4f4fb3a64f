//! The call tree of a page.

use super::frames::Frames;
use crate::formats::stack_set::Stack;
use rayon::prelude::*;

const STACKS_PER_JOB: usize = 4096;

/// Some stacks as the page's frames, one after another.
#[derive(Default)]
struct Paths {
    frames: Vec<u32>,
    ends: Vec<usize>,
}

impl Paths {
    fn iter(&self) -> impl Iterator<Item = &[u32]> {
        let starts = std::iter::once(&0).chain(&self.ends);
        starts.zip(&self.ends).map(|(&start, &end)| &self.frames[start..end])
    }
}

/// The page's frames for the stack of this number.
struct Path<'a> {
    frames: &'a [u32],
    stack: usize,
}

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
    /// Joins a stream's stacks, each of which stands on the labels of its group.
    pub fn of_stacks(stacks: &[Stack<'_>], frames: &Frames) -> Self {
        let paths_of = |stacks: &[Stack<'_>]| {
            let mut paths = Paths::default();
            for stack in stacks {
                paths.frames.extend(&frames.of_groups[stack.group as usize]);
                paths.frames.extend(stack.frames.iter().map(|frame| frames.of_stream[frame.index()]));
                paths.ends.push(paths.frames.len());
            }
            paths
        };
        let paths: Vec<_> = stacks.par_chunks(STACKS_PER_JOB).map(paths_of).collect();
        Self::of_paths(paths.iter().flat_map(Paths::iter))
    }

    /// Joins paths, each of which has at least one frame and begins with its outermost.
    fn of_paths<'a>(paths: impl Iterator<Item = &'a [u32]>) -> Self {
        let mut sorted: Vec<_> = paths.enumerate().map(|(stack, frames)| Path { frames, stack }).collect();
        sorted.par_sort_unstable_by_key(|path| path.frames);

        let new_nodes = |index: usize| {
            let frames = sorted[index].frames;
            let previous = sorted[..index].last().map_or(&[][..], |path| path.frames);
            let shared = frames.iter().zip(previous).take_while(|(a, b)| a == b).count();
            (shared..frames.len()).map(|depth| Node { frame: frames[depth], depth: depth as u32 })
        };
        let mut tree = Self { nodes: Vec::new(), node_of_stack: vec![0; sorted.len()] };
        let tails: Vec<_> = (0..sorted.len()).into_par_iter().map(new_nodes).collect();
        for (path, tail) in sorted.iter().zip(tails) {
            tree.nodes.extend(tail);
            // A path sorts before those that it is the beginning of, so it ends in the newest node.
            tree.node_of_stack[path.stack] = tree.nodes.len() as u32 - 1;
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
