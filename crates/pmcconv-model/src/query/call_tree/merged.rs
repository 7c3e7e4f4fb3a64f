//! The call tree of a profile's distinct stacks, in which all equal paths are merged.
//!
//! In sorted order, the stacks that pass through a node are neighbours. So the subtree of each root
//! can be built on its own, in parallel. And a narrow stack need not be added beyond what it shares
//! with a neighbour: between `a;b` and `a;c;d`, a narrow `a;c;b;x` is added as `a;c`, because no other
//! stack can make its last two nodes wide enough to keep.

use super::builder::{TreeBuilder, join};
use super::label::{GroupLabels, LabelId, set_path};
use super::tree::{CallTree, CallTreeOptions, CallValue};
use crate::query::row::Row;
use crate::query::stacks::Stacks;
use rayon::prelude::*;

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
        let mut group_labels = GroupLabels::default();
        let paths = RowPaths::new(stacks, options.reverse, &mut group_labels);
        let rows = paths.sorted_rows();
        let min_width = options.min_width(rows.iter().map(|row| value_of(row).width).sum());
        let subtrees: Vec<_> = rows
            .par_chunk_by(|a, b| paths.root(a) == paths.root(b))
            .map(|rows| paths.subtree(rows, min_width, &value_of))
            .collect();
        join(subtrees, group_labels)
    }
}

/// The paths that the rows take through the tree.
struct RowPaths<'a> {
    stacks: &'a Stacks,
    /// The labels of each group, outermost first.
    groups: Vec<Vec<LabelId>>,
    reverse: bool,
}

impl<'a> RowPaths<'a> {
    fn new(stacks: &'a Stacks, reverse: bool, group_labels: &mut GroupLabels) -> Self {
        let mut groups = Vec::with_capacity(stacks.groups.len());
        for group in &stacks.groups {
            groups.push(group.labels.iter().map(|label| group_labels.intern(label.clone())).collect());
        }
        Self { stacks, groups, reverse }
    }

    #[inline]
    fn group(&self, row: &Row) -> &[LabelId] {
        &self.groups[row.group.index()]
    }

    #[inline]
    fn set_path(&self, path: &mut Vec<LabelId>, row: &Row) {
        set_path(path, self.group(row), self.stacks.stack(row), self.reverse);
    }

    /// Returns the first label of a row's path.
    #[inline]
    fn root(&self, row: &Row) -> Option<LabelId> {
        if self.reverse {
            self.stacks.stack(row).last().map(LabelId::of_frame)
        } else if let Some(&label) = self.group(row).first() {
            Some(label)
        } else {
            self.stacks.stack(row).first().map(LabelId::of_frame)
        }
    }

    /// Returns the rows in the order of their paths. Unless those are reversed, that is their own order.
    fn sorted_rows(&self) -> Vec<&'a Row> {
        let mut rows: Vec<_> = self.stacks.rows.iter().collect();
        if self.reverse {
            let frames = |row: &Row| self.stacks.stack(row).iter().rev();
            let labels = |row: &Row| self.group(row).iter().rev();
            rows.par_sort_by(|a, b| frames(a).cmp(frames(b)).then_with(|| labels(a).cmp(labels(b))));
        }
        rows
    }

    /// Builds the tree of some sorted rows, of which there is at least one.
    fn subtree(&self, rows: &[&Row], min_width: u64, value_of: impl Fn(&Row) -> CallValue) -> TreeBuilder {
        let mut tree = TreeBuilder::new(min_width);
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
            if value.width < min_width {
                path.truncate(shared_with_previous.max(shared_with_next));
            }
            tree.add(&path, value);
            shared_with_previous = shared_with_next;
            std::mem::swap(&mut path, &mut next_path);
        }
        tree
    }
}
