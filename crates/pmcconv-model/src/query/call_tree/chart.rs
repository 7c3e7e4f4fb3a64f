//! The call tree of samples in time order, in which only neighbours are merged.

use super::builder::{TreeBuilder, join};
use super::label::{GroupLabels, LabelId, set_path};
use super::tree::{CallTree, CallTreeOptions, CallValue};
use crate::profile::ids::{Cpu, FrameId, ThreadId};
use crate::profile::tables::Profile;
use crate::query::group::GroupBy;
use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

/// Builds the [`CallTree`] of a flame chart. A sample shares frames only with the one before it in its
/// group. The groups stand side by side, in the order of their first samples.
#[derive(Debug)]
pub struct CallChart<'a> {
    profile: &'a Profile,
    group_by: &'a [GroupBy],
    options: CallTreeOptions,
    group_labels: GroupLabels,
    /// The tree of each group, by the group's labels.
    groups: IndexMap<Vec<LabelId>, TreeBuilder, RandomState>,
    /// These indexes into `groups` save making the labels again for every sample.
    group_indexes: HashMap<ThreadOnCpu, usize>,
    total_width: u64,
    /// This buffer is reused for every sample.
    path: Vec<LabelId>,
}

/// What decides the group of a sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct ThreadOnCpu {
    thread: ThreadId,
    cpu: Option<Cpu>,
}

impl<'a> CallChart<'a> {
    /// Starts an empty chart.
    pub fn new(profile: &'a Profile, group_by: &'a [GroupBy], options: CallTreeOptions) -> Self {
        Self {
            profile,
            group_by,
            options,
            group_labels: GroupLabels::default(),
            groups: IndexMap::default(),
            group_indexes: HashMap::default(),
            total_width: 0,
            path: Vec::new(),
        }
    }

    /// Adds the next sample, with its outermost frame first. The sum of all weights must fit in a `u64`.
    #[inline]
    pub fn add(&mut self, thread: ThreadId, cpu: Option<Cpu>, stack: &[FrameId], weight: u64) {
        let index = self.group_index(thread, cpu);
        let (labels, tree) = self.groups.get_index_mut(index).expect("groups are never removed");
        set_path(&mut self.path, labels, stack.iter().map(LabelId::of_frame), self.options.reverse);
        self.total_width += weight;
        // What is narrow beside the total so far will be narrower still in the end.
        tree.min_width = self.options.min_width(self.total_width);
        tree.add(&self.path, CallValue::of_width(weight));
    }

    /// Returns how many nodes the tree would have if none were too narrow.
    pub fn node_count(&self) -> u64 {
        self.groups.values().map(|tree| tree.opened_count).sum()
    }

    /// Returns the tree of all samples.
    pub fn finish(self) -> CallTree {
        let mut tree = join(self.groups.into_values(), self.group_labels);
        tree.drop_narrower_than(self.options.min_width(self.total_width));
        tree
    }

    #[inline]
    fn group_index(&mut self, thread: ThreadId, cpu: Option<Cpu>) -> usize {
        *self.group_indexes.entry(ThreadOnCpu { thread, cpu }).or_insert_with(|| {
            let labels = self.group_by.iter().map(|by| by.label(self.profile, thread, cpu));
            let group = self.groups.entry(labels.map(|label| self.group_labels.intern(label)).collect());
            let index = group.index();
            group.or_default();
            index
        })
    }
}
