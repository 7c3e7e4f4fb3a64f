//! Encoding the sections of a page's data, which `explorer/data/decode.js` reads.
//!
//! Numbers are unsigned LEB128. Each kind of number has a section of its own, since like numbers
//! compress well together. A cell is the samples of one track in one bin, and an entry is those of one
//! stack in a cell.
//!
//! | Section | Content |
//! |---|---|
//! | `meta` | The JSON of `meta.rs`. |
//! | `labels` | A line for each frame. |
//! | `names` | A line for each frame, which is empty unless its function's name differs from its label. The section is empty if all are. |
//! | `frames` | For each frame: its flags; and 0, or 1 more than the index of its file. |
//! | `tree-pops` | For each node in preorder: how many levels are left before it. A child of the node before has 0. |
//! | `tree-frames` | For each node: its frame. |
//! | `stacks` | For each stack, the most frequent first: its node. |
//! | `cells` | For each bin: its number of cells. Then for each of those: its track, as the gap from the one before; and its number of entries. |
//! | `entry-stacks` | For each entry: its stack, as the gap from the one before in its cell. |
//! | `entry-counts` | For each entry: its number of samples. |
//! | `entry-weights` | For each entry: its weight. The section is empty if weights equal counts. |

use super::bins::WideBin;
use super::frames::{Frames, PageFrame};
use super::page::Section;
use super::tree::Tree;
use crate::formats::deflate_pieces::{LAST_BLOCK, deflate_piece};
use flate2::Compression;
use prost::encoding::encode_varint;
use rayon::prelude::*;
use std::cmp::Reverse;
use std::io;
use std::ops::RangeInclusive;

/// A section is compressed in parallel, in pieces of this many bytes.
const PIECE_LEN: usize = 512 << 10;

/// A section before it is compressed.
pub(super) struct PlainSection {
    pub name: &'static str,
    pub bytes: Vec<u8>,
}

pub(super) fn deflate_all(sections: &[PlainSection]) -> io::Result<Vec<Section>> {
    let deflate_one =
        |plain: &PlainSection| Ok(Section { name: plain.name, deflated: deflate(&plain.bytes)? });
    sections.par_iter().map(deflate_one).collect()
}

fn deflate(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let pieces = bytes.par_chunks(PIECE_LEN).map(|piece| deflate_piece(piece, Compression::default()));
    let mut pieces = pieces.collect::<io::Result<Vec<_>>>()?;
    pieces.push(LAST_BLOCK.into());
    Ok(pieces.concat())
}

fn numbers(numbers: impl IntoIterator<Item = u64>) -> Vec<u8> {
    let mut bytes = Vec::new();
    for number in numbers {
        encode_varint(number, &mut bytes);
    }
    bytes
}

/// The sections that do not depend on the bins.
pub(super) struct EncodedTree {
    pub sections: Vec<Section>,
    /// The page's number for each stack that entries refer to.
    pub stack_numbers: Vec<u32>,
}

impl EncodedTree {
    /// Encodes a tree and the frames that it uses. `stack_samples` has the samples of each of its stacks.
    pub fn new(tree: &Tree, frames: &Frames, stack_samples: &[u64]) -> io::Result<Self> {
        let used = UsedFrames::new(tree, frames);
        let stacks = NumberedStacks::new(tree, stack_samples);
        let tree_frames = tree.nodes.iter().map(|node| used.numbers[node.frame as usize].into());
        let sections = deflate_all(&[
            PlainSection { name: "labels", bytes: used.lines(|frame| &frame.label) },
            PlainSection { name: "names", bytes: used.names() },
            PlainSection { name: "frames", bytes: used.flags_and_files() },
            PlainSection { name: "tree-pops", bytes: pops(tree) },
            PlainSection { name: "tree-frames", bytes: numbers(tree_frames) },
            PlainSection { name: "stacks", bytes: numbers(stacks.nodes.iter().map(|&node| node.into())) },
        ])?;
        Ok(Self { sections, stack_numbers: stacks.numbers })
    }
}

fn pops(tree: &Tree) -> Vec<u8> {
    let mut open_levels = 0;
    numbers(tree.nodes.iter().map(|node| {
        let pops = open_levels - node.depth;
        open_levels = node.depth + 1;
        pops.into()
    }))
}

/// The frames that a tree has, in their order.
struct UsedFrames<'a> {
    frames: Vec<&'a PageFrame>,
    /// For each of all frames, this is its index in `frames` if it is used.
    numbers: Vec<u32>,
}

impl<'a> UsedFrames<'a> {
    fn new(tree: &Tree, all: &'a Frames) -> Self {
        let mut is_used = vec![false; all.frames.len()];
        for node in &tree.nodes {
            is_used[node.frame as usize] = true;
        }
        let mut used = Self { frames: Vec::new(), numbers: Vec::new() };
        for (frame, is_used) in all.frames.iter().zip(is_used) {
            used.numbers.push(used.frames.len() as u32);
            if is_used {
                used.frames.push(frame);
            }
        }
        used
    }

    fn lines(&self, text: impl Fn(&PageFrame) -> &str) -> Vec<u8> {
        self.frames.iter().flat_map(|frame| [text(frame), "\n"]).collect::<String>().into_bytes()
    }

    fn names(&self) -> Vec<u8> {
        let has_names = self.frames.iter().any(|frame| !frame.name.is_empty());
        if has_names { self.lines(|frame| &frame.name) } else { Vec::new() }
    }

    fn flags_and_files(&self) -> Vec<u8> {
        let file_number = |frame: &PageFrame| frame.file.map_or(0, |file| file as u64 + 1);
        numbers(self.frames.iter().flat_map(|frame| [frame.flags.into(), file_number(frame)]))
    }
}

/// The nodes in which stacks end. The most frequent get the smallest numbers, which keeps gaps short.
struct NumberedStacks {
    nodes: Vec<u32>,
    /// For each of the tree's stacks, this is the index of its node in `nodes`.
    numbers: Vec<u32>,
}

impl NumberedStacks {
    fn new(tree: &Tree, stack_samples: &[u64]) -> Self {
        let mut node_samples = vec![0_u64; tree.nodes.len()];
        for (&node, &samples) in tree.node_of_stack.iter().zip(stack_samples) {
            node_samples[node as usize] = node_samples[node as usize].saturating_add(samples);
        }
        let mut nodes = tree.node_of_stack.clone();
        nodes.par_sort_unstable();
        nodes.dedup();
        nodes.par_sort_by_key(|&node| Reverse(node_samples[node as usize]));

        let mut number_of_node = vec![0; tree.nodes.len()];
        for (&node, number) in nodes.iter().zip(0..) {
            number_of_node[node as usize] = number;
        }
        let numbers = tree.node_of_stack.iter().map(|&node| number_of_node[node as usize]).collect();
        Self { nodes, numbers }
    }
}

/// Encodes the bins of these `numbers`. Those that have samples are in `bins`, in their order.
pub(super) fn encode_bins(
    bins: &[WideBin<'_>],
    numbers: RangeInclusive<i64>,
    stack_numbers: &[u32],
    has_weights: bool,
) -> io::Result<Vec<Section>> {
    let encode = |bin| EncodedBins::of_one(bin, stack_numbers, has_weights);
    let encoded: Vec<_> = bins.par_iter().with_max_len(1).map(encode).collect();
    let mut filled = bins.iter().zip(encoded).peekable();
    let mut all = EncodedBins::default();
    for number in numbers {
        match filled.next_if(|(bin, _)| bin.number == number) {
            Some((_, encoded)) => all.append(encoded),
            None => encode_varint(0, &mut all.cells),
        }
    }
    deflate_all(&[
        PlainSection { name: "cells", bytes: all.cells },
        PlainSection { name: "entry-stacks", bytes: all.stacks },
        PlainSection { name: "entry-counts", bytes: all.counts },
        PlainSection { name: "entry-weights", bytes: all.weights },
    ])
}

/// What some bins add to each of their sections.
#[derive(Default)]
struct EncodedBins {
    cells: Vec<u8>,
    stacks: Vec<u8>,
    counts: Vec<u8>,
    weights: Vec<u8>,
}

impl EncodedBins {
    fn of_one(bin: &WideBin<'_>, stack_numbers: &[u32], has_weights: bool) -> Self {
        let entries = bin.merged_entries(|stack| stack_numbers[stack as usize]);
        let cells: Vec<_> = entries.chunk_by(|a, b| a.track == b.track).collect();
        let mut encoded = Self::default();
        encode_varint(cells.len() as u64, &mut encoded.cells);
        let mut previous_track = 0;
        for cell in cells {
            encode_varint((cell[0].track - previous_track).into(), &mut encoded.cells);
            encode_varint(cell.len() as u64, &mut encoded.cells);
            previous_track = cell[0].track;
            let mut previous_stack = 0;
            for entry in cell {
                encode_varint((entry.stack - previous_stack).into(), &mut encoded.stacks);
                encode_varint(entry.amount.samples, &mut encoded.counts);
                if has_weights {
                    encode_varint(entry.amount.weight, &mut encoded.weights);
                }
                previous_stack = entry.stack;
            }
        }
        encoded
    }

    fn append(&mut self, later: Self) {
        self.cells.extend(later.cells);
        self.stacks.extend(later.stacks);
        self.counts.extend(later.counts);
        self.weights.extend(later.weights);
    }
}
