//! Frames and group labels under one numbering.

use super::draw::Kind;
use super::tree::{LabelId, Tree, Value};
use foldhash::HashMap;
use pmcconv_model::{Frame, FrameId, Row, Stacks};
use rayon::prelude::*;

const GROUP_BIT: u32 = 1 << 31;

#[derive(Default)]
pub(super) struct Labels {
    groups: Vec<String>,
    ids: HashMap<String, LabelId>,
}

pub(super) fn of_frame(frame: &FrameId) -> LabelId {
    LabelId(frame.0)
}

impl Labels {
    pub fn of_group(&mut self, label: &str) -> LabelId {
        *self.ids.entry(label.into()).or_insert_with(|| {
            self.groups.push(label.into());
            LabelId(GROUP_BIT | (self.groups.len() as u32 - 1))
        })
    }

    pub fn describe<'a>(&'a self, frames: &'a [Frame], LabelId(id): LabelId) -> (&'a str, Kind) {
        let Some(frame) = frames.get(id as usize) else {
            return (&self.groups[(id & !GROUP_BIT) as usize], Kind::Group);
        };
        let plain = if frame.is_kernel { Kind::Kernel } else { Kind::User };
        (&frame.label, if frame.is_inlined { Kind::Inlined { is_kernel: frame.is_kernel } } else { plain })
    }

    /// The call tree, or if `reverse` the tree that leads from leaves to their callers. Frames under
    /// `least_share` of the total width are dropped.
    pub fn tree(
        &mut self,
        stacks: &Stacks,
        value: impl Fn(&Row) -> Value + Sync,
        reverse: bool,
        least_share: f64,
    ) -> Tree {
        let groups =
            stacks.groups.iter().map(|group| group.labels.iter().map(|label| self.of_group(label)).collect());
        let groups: Vec<Vec<_>> = groups.collect();
        let set_labels = |row: &Row, labels: &mut Vec<LabelId>| {
            labels.clone_from(&groups[row.group.index()]);
            labels.extend(stacks.stack(row).iter().map(of_frame));
            if reverse {
                labels.reverse();
            }
        };
        let mut rows: Vec<_> = stacks.rows.iter().collect();
        if reverse {
            let group = |row: &Row| groups[row.group.index()].iter().rev();
            rows.par_sort_by(|a, b| {
                stacks
                    .stack(a)
                    .iter()
                    .rev()
                    .cmp(stacks.stack(b).iter().rev())
                    .then_with(|| group(a).cmp(group(b)))
            });
        }
        let total: u64 = rows.iter().map(|row| value(row).width).sum();
        let least_width = (total as f64 * least_share).ceil() as u64;
        // Each outermost frame's tree stands alone.
        let root = |row: &Row| match groups[row.group.index()].first() {
            _ if reverse => stacks.stack(row).last().map(of_frame),
            Some(&group) => Some(group),
            None => stacks.stack(row).first().map(of_frame),
        };
        let towers = rows.par_chunk_by(|a, b| root(a) == root(b)).map(|rows| {
            let (mut tree, mut labels, mut next, mut shared) =
                (Tree::new(least_width), Vec::new(), Vec::new(), 0);
            set_labels(rows[0], &mut next);
            let followers = stacks.walk(&rows[1..]).map(|(row, _)| Some(row)).chain([None]);
            for (value, follower) in rows.iter().map(|row| value(row)).zip(followers) {
                std::mem::swap(&mut labels, &mut next);
                match follower {
                    Some(row) => set_labels(row, &mut next),
                    None => next.clear(),
                }
                // Frames that a narrow stack shares with neither neighbour would only be dropped again.
                let before = std::mem::replace(
                    &mut shared,
                    labels.iter().zip(&next).take_while(|(a, b)| a == b).count(),
                );
                tree.add(
                    if value.width < least_width { &labels[..before.max(shared)] } else { &labels },
                    value,
                );
            }
            tree
        });
        let mut tree = Tree::new(least_width);
        towers.collect::<Vec<_>>().into_iter().for_each(|tower| tree.append(tower));
        tree
    }
}
