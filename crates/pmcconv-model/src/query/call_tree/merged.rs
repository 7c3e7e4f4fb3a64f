//! The call tree of a profile's distinct stacks, in which all equal paths are merged.
//!
//! In sorted order, the stacks that pass through a node are neighbours. So the subtree of each root
//! can be built on its own, in parallel. And a narrow stack need not be added beyond what it shares
//! with a neighbour: between `a;b` and `a;c;d`, a narrow `a;c;b;x` is added as `a;c`, because no other
//! stack can make its last two nodes wide enough to keep.

use super::builder::{TreeBuilder, join};
use super::label::{GroupLabels, LabelId, set_path};
use super::tree::{CallTree, CallTreeOptions, CallValue};
use crate::profile::frame::Frame;
use crate::profile::ids::FrameId;
use crate::query::row::Row;
use crate::query::stacks::Stacks;
use foldhash::HashMap;
use rayon::prelude::*;
use std::hash::Hash;

impl CallTree {
    /// Merges stacks into a tree whose widths are their weights. Siblings are in the order of their labels.
    /// Events must not be added together, so `stacks` should be of one event.
    pub fn new(stacks: &Stacks, options: CallTreeOptions) -> Self {
        Self::with_values(stacks, options, |row| CallValue::of_width(row.amount.weight))
    }

    /// Merges stacks into a tree, in which each row counts for what `value_of` returns.
    pub fn with_values(
        stacks: &Stacks,
        options: CallTreeOptions,
        value_of: impl Fn(&Row) -> CallValue + Sync,
    ) -> Self {
        Self::build(stacks, options, None, value_of)
    }

    /// Does what [`Self::with_values`] does, but takes frames with the same label and the same key for one.
    /// The first of them stands for all.
    pub fn with_frames_joined<K: Eq + Hash>(
        stacks: &Stacks,
        options: CallTreeOptions,
        key_of: impl Fn(&Frame) -> K,
        value_of: impl Fn(&Row) -> CallValue + Sync,
    ) -> Self {
        Self::build(stacks, options, find_representatives(&stacks.frames, key_of), value_of)
    }

    fn build(
        stacks: &Stacks,
        options: CallTreeOptions,
        representatives: Option<Vec<FrameId>>,
        value_of: impl Fn(&Row) -> CallValue + Sync,
    ) -> Self {
        let mut group_labels = GroupLabels::default();
        let paths = RowPaths::new(stacks, options.reverse, representatives, &mut group_labels);
        let rows = paths.sorted_rows();
        let min_width = options.min_width(rows.par_iter().map(|row| value_of(row).width).sum());
        let max_nodes = options.max_nodes.unwrap_or(usize::MAX);
        let add_subtree = |mut part: TreeBuilder, rows: &[&Row]| {
            paths.add_rows(&mut part, rows, max_nodes, &value_of);
            part
        };
        let parts: Vec<_> = rows
            .par_chunk_by(|a, b| paths.root(a) == paths.root(b))
            .fold(|| TreeBuilder::new(min_width), add_subtree)
            .collect();

        // What one part found too narrow must go from all, or the tree would depend on how they were cut.
        let raised_min_width = parts.iter().map(|part| part.min_width).max().unwrap_or(min_width);
        let mut tree = join(parts, group_labels);
        tree.drop_narrower_than(raised_min_width);
        tree.keep_widest(max_nodes);
        tree
    }
}

/// Returns for each frame the first that has its label and key, unless every frame stands for itself.
fn find_representatives<K: Eq + Hash>(
    frames: &[Frame],
    key_of: impl Fn(&Frame) -> K,
) -> Option<Vec<FrameId>> {
    let mut ids = Vec::with_capacity(frames.len());
    // Frames are sorted by label.
    for same_label in frames.chunk_by(|a, b| a.label == b.label) {
        let mut firsts = HashMap::default();
        for frame in same_label {
            ids.push(*firsts.entry(key_of(frame)).or_insert(FrameId::at(ids.len())));
        }
    }
    let joins_any = ids.iter().enumerate().any(|(index, id)| id.index() != index);
    joins_any.then_some(ids)
}

/// The paths that the rows take through the tree.
struct RowPaths<'a> {
    stacks: &'a Stacks,
    /// The labels of each group, outermost first.
    groups: Vec<Vec<LabelId>>,
    reverse: bool,
    /// If some frames are joined, this has the frame that stands for each.
    representatives: Option<Vec<FrameId>>,
}

impl<'a> RowPaths<'a> {
    fn new(
        stacks: &'a Stacks,
        reverse: bool,
        representatives: Option<Vec<FrameId>>,
        group_labels: &mut GroupLabels,
    ) -> Self {
        let mut groups = Vec::with_capacity(stacks.groups.len());
        for group in &stacks.groups {
            groups.push(group.labels.iter().map(|label| group_labels.intern(label.clone())).collect());
        }
        Self { stacks, groups, reverse, representatives }
    }

    #[inline]
    fn label(&self, frame: &FrameId) -> LabelId {
        LabelId::of_frame(
            self.representatives.as_ref().map_or(frame, |representatives| &representatives[frame.index()]),
        )
    }

    /// Returns the labels of a row's frames, outermost first.
    #[inline]
    fn frames(&self, row: &Row) -> impl DoubleEndedIterator<Item = LabelId> {
        self.stacks.stack(row).iter().map(|frame| self.label(frame))
    }

    #[inline]
    fn group(&self, row: &Row) -> &[LabelId] {
        &self.groups[row.group.index()]
    }

    #[inline]
    fn set_path(&self, path: &mut Vec<LabelId>, row: &Row) {
        set_path(path, self.group(row), self.frames(row), self.reverse);
    }

    /// Returns the first label of a row's path.
    #[inline]
    fn root(&self, row: &Row) -> Option<LabelId> {
        if self.reverse {
            self.frames(row).next_back()
        } else if let Some(&label) = self.group(row).first() {
            Some(label)
        } else {
            self.frames(row).next()
        }
    }

    /// Returns the rows in the order of their paths. Unless those are reversed or joined, that is their
    /// own order.
    fn sorted_rows(&self) -> Vec<&'a Row> {
        let mut rows: Vec<_> = self.stacks.rows.iter().collect();
        if self.reverse {
            let labels = |row: &Row| self.group(row).iter().rev();
            rows.par_sort_by(|a, b| {
                self.frames(a).rev().cmp(self.frames(b).rev()).then_with(|| labels(a).cmp(labels(b)))
            });
        } else if self.representatives.is_some() {
            rows.par_sort_by(|a, b| a.group.cmp(&b.group).then_with(|| self.frames(a).cmp(self.frames(b))));
        }
        rows
    }

    /// Adds the sorted rows of one root, of which there is at least one.
    fn add_rows(
        &self,
        tree: &mut TreeBuilder,
        rows: &[&Row],
        max_nodes: usize,
        value_of: impl Fn(&Row) -> CallValue,
    ) {
        let mut path = Vec::new();
        let mut next_path = Vec::new();
        let mut shared_with_previous = 0;
        self.set_path(&mut path, rows[0]);
        // `walk` fetches the stacks from memory ahead of their use.
        let mut next_rows = self.stacks.walk(&rows[1..]);
        for row in rows {
            match next_rows.next() {
                Some((next_row, _)) => self.set_path(&mut next_path, next_row),
                None => next_path.clear(),
            }
            let shared_with_next = path.iter().zip(&next_path).take_while(|(a, b)| a == b).count();
            let value = value_of(row);
            if value.width < tree.min_width {
                path.truncate(shared_with_previous.max(shared_with_next));
            }
            tree.add(&path, value);
            tree.limit_to(max_nodes);
            shared_with_previous = shared_with_next;
            std::mem::swap(&mut path, &mut next_path);
        }
    }
}
