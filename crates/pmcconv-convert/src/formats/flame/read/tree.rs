//! The call tree of a picture, in which the counts add up to the root's.

use super::callers::{Call, Geometry, RowCalls};
use super::picture::{DrawnFrame, Picture};
use crate::limits;
use foldhash::{HashMap, HashSet};
use pmcconv_model::{Diagnostic, Error};
use std::iter;

/// What the tools call the frame below all stacks.
const ROOT_NAMES: [&str; 2] = ["all", "all samples"];
/// The root is the first node.
const ROOT: usize = 0;

pub(super) struct Tree {
    nodes: Vec<Node>,
    /// The frames that fit on more than one caller, and those that stand on them.
    undecided_frames: HashSet<usize>,
    /// The number of frames that stand on nothing.
    loose_frames: usize,
    /// The number of frames that got less than their tooltips say, because their callers had no more.
    trimmed_frames: usize,
    /// Whether callees exceed a caller by more than the rounding of counts explains.
    has_wrong_counts: bool,
}

pub(super) struct Node {
    /// An index of the picture's frames.
    frame: usize,
    /// An index of the nodes.
    caller: usize,
    /// The part of its count that no callee has.
    pub own_count: u64,
}

impl Tree {
    pub fn new(picture: &Picture) -> Result<Self, Error> {
        let rows = rows_from_root(&picture.frames).ok_or_else(|| no_root(picture))?;
        limits::STACK_DEPTH.check(rows.len() - 1)?;
        let root = rows[0][0];
        let geometry = Geometry::new(picture, &picture.frames[root]);
        let mut tree = Self {
            nodes: vec![Node { frame: root, caller: ROOT, own_count: picture.frames[root].count }],
            undecided_frames: HashSet::default(),
            loose_frames: 0,
            trimmed_frames: 0,
            has_wrong_counts: false,
        };
        for pair in rows.windows(2) {
            tree.add_row(picture, &geometry, &pair[0], &pair[1]);
        }
        tree.loose_frames = picture.frames.len() - tree.nodes.len() - tree.undecided_frames.len();
        Ok(tree)
    }

    fn add_row(&mut self, picture: &Picture, geometry: &Geometry<'_>, callers: &[usize], row: &[usize]) {
        let latest_nodes = self.nodes.iter().enumerate().rev().take(callers.len());
        let node_of_frame: HashMap<_, _> = latest_nodes.map(|(index, node)| (node.frame, index)).collect();
        let RowCalls { mut calls, undecided } = geometry.calls(callers, row);
        self.undecided_frames.extend(undecided);
        self.has_wrong_counts |= exceed_their_callers(&picture.frames, &calls);
        // The widest callee comes last, since it is changed least if it has to be trimmed.
        calls.sort_by_key(|call| picture.frames[call.callee].count);
        for call in calls {
            if self.undecided_frames.contains(&call.caller) {
                self.undecided_frames.insert(call.callee);
            }
            let Some(&caller) = node_of_frame.get(&call.caller) else { continue };
            let stated = picture.frames[call.callee].count;
            let count = stated.min(self.nodes[caller].own_count);
            self.nodes[caller].own_count -= count;
            self.nodes.push(Node { frame: call.callee, caller, own_count: count });
            self.trimmed_frames += usize::from(count < stated);
        }
    }

    pub fn total(&self) -> u64 {
        self.nodes.iter().map(|node| node.own_count).sum()
    }

    /// Returns the part of the root on which nothing stands.
    pub fn count_without_frames(&self) -> u64 {
        self.nodes[ROOT].own_count
    }

    /// Returns the nodes at which stacks end.
    pub fn tops(&self) -> impl Iterator<Item = &Node> {
        self.nodes[ROOT + 1..].iter().filter(|node| node.own_count > 0)
    }

    /// Returns the frame of `top`, and then those on the way to the root, which is left out.
    pub fn frames_below<'a>(&'a self, top: &'a Node) -> impl Iterator<Item = usize> {
        let caller = |node: &&Node| (node.caller != ROOT).then(|| &self.nodes[node.caller]);
        iter::successors(Some(top), caller).map(|node| node.frame)
    }

    /// Says where the tree is not simply what the picture shows.
    pub fn diagnostics(&self, picture: &Picture) -> Vec<Diagnostic> {
        let share = |count: usize| format!("{count} of the {} frames", picture.frames.len());
        let mut diagnostics = Vec::new();
        if self.loose_frames > 0 {
            diagnostics.push(Diagnostic::damage(format!(
                "the callers of {} are missing, so their counts go to the nearest frames below them",
                share(self.loose_frames)
            )));
        }
        if !self.undecided_frames.is_empty() {
            diagnostics.push(Diagnostic::note(format!(
                "{} are too narrow to show what they stand on, and are counted in their callers too",
                share(self.undecided_frames.len())
            )));
        }
        if self.trimmed_frames > 0 {
            let trimmed =
                format!("the counts of {} are lowered to fit their callers", share(self.trimmed_frames));
            diagnostics.push(if self.has_wrong_counts {
                Diagnostic::warning(format!("the tooltips contradict each other, so {trimmed}"))
            } else {
                Diagnostic::note(format!("the tooltips are rounded, so {trimmed}"))
            });
        }
        diagnostics
    }
}

/// Whether some callees have more than their caller, even if each of their counts was rounded up.
fn exceed_their_callers(frames: &[DrawnFrame], calls: &[Call]) -> bool {
    let mut least_sums = HashMap::<usize, u128>::default();
    for call in calls {
        *least_sums.entry(call.caller).or_default() += u128::from(frames[call.callee].count - 1);
    }
    least_sums.iter().any(|(&caller, &sum)| sum > u128::from(frames[caller].count))
}

/// Returns the indexes of the frames in each row, from the root's row up to any that is missing.
/// The root is at the bottom of a flame graph, and at the top of an icicle graph.
fn rows_from_root(frames: &[DrawnFrame]) -> Option<Vec<Vec<usize>>> {
    let mut from_bottom: Vec<_> = (0..frames.len()).collect();
    from_bottom.sort_by(|&a, &b| frames[b].y.total_cmp(&frames[a].y));
    let mut rows: Vec<_> = from_bottom.chunk_by(|&a, &b| frames[a].y == frames[b].y).map(Vec::from).collect();

    // A function can be called `all` too, so the way that the share is written breaks a tie.
    let root_in = |row: &[usize]| match *row {
        [only] if ROOT_NAMES.contains(&&*frames[only].name) => Some(&frames[only]),
        _ => None,
    };
    let root = match (root_in(rows.first()?), root_in(rows.last()?)) {
        (Some(bottom), Some(top)) if bottom.has_share_of_root || !top.has_share_of_root => bottom,
        (Some(bottom), None) => bottom,
        (_, top) => {
            rows.reverse();
            top?
        }
    };
    let is_apart =
        |pair: &[Vec<usize>]| (frames[pair[0][0]].y - frames[pair[1][0]].y).abs() > 2.0 * root.height;
    if let Some(last) = rows.windows(2).position(is_apart) {
        rows.truncate(last + 1);
    }
    Some(rows)
}

fn no_root(picture: &Picture) -> Error {
    match picture.damage.first() {
        Some(fault) => Error::Invalid(format!(
            "{fault}, and without the frame `all` the flame graph's total and its stacks are unknown"
        )),
        None if picture.frames.is_empty() => Error::NotAProfile(
            "it has no frames of a flame graph, which are boxes with tooltips such as `main (12 samples, 3.40%)`"
                .into(),
        ),
        None => Error::Invalid("the flame graph's frames do not stand on one frame called `all`".into()),
    }
}
