//! Numbering frames in the order of their labels, so that stacks of ids sort like text.
//!
//! The frames `read`, `main`, `read` get the ids 1, 0, 1. The sort keeps the first bytes of each label
//! beside its index. Most comparisons end within those, and the frame then need not be fetched.

use crate::profile::frame::Frame;
use crate::profile::ids::FrameId;
use rayon::prelude::*;

const PREFIX_WORDS: usize = 4;
const PREFIX_BYTES: usize = PREFIX_WORDS * size_of::<u64>();

struct SortItem {
    /// The label's first bytes, padded with zeros, in words that compare as the bytes do.
    prefix: [u64; PREFIX_WORDS],
    index: usize,
}

impl SortItem {
    fn new(index: usize, frame: &Frame) -> Self {
        let len = frame.label.len().min(PREFIX_BYTES);
        let mut bytes = [0; PREFIX_BYTES];
        bytes[..len].copy_from_slice(&frame.label.as_bytes()[..len]);
        let (words, _) = bytes.as_chunks();
        Self { prefix: std::array::from_fn(|word| u64::from_be_bytes(words[word])), index }
    }
}

/// The numbering of a list of frames.
pub(crate) struct FrameOrder {
    /// The id of each frame in the list. Equal frames share one.
    pub ids: Vec<FrameId>,
    /// For each id, this is the index in the list of a frame that has it.
    pub distinct: Vec<usize>,
}

impl FrameOrder {
    pub fn new(frames: &[&Frame]) -> Self {
        let mut items: Vec<_> =
            frames.par_iter().enumerate().map(|(index, frame)| SortItem::new(index, frame)).collect();
        items.par_sort_unstable_by(|a, b| {
            a.prefix.cmp(&b.prefix).then_with(|| frames[a.index].cmp(frames[b.index]))
        });

        let differ = |a: &SortItem, b: &SortItem| a.prefix != b.prefix || frames[a.index] != frames[b.index];
        let differs_from_previous = items.par_windows(2).map(|pair| differ(&pair[0], &pair[1]));
        let is_new: Vec<_> = rayon::iter::once(true).chain(differs_from_previous).collect();

        let mut order = Self { ids: vec![FrameId::default(); frames.len()], distinct: Vec::new() };
        for (item, is_new) in items.iter().zip(is_new) {
            if is_new {
                order.distinct.push(item.index);
            }
            order.ids[item.index] = FrameId::at(order.distinct.len() - 1);
        }
        order
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Detail, Function, Location, Naming};
    use std::collections::BTreeSet;

    #[test]
    fn frames_are_numbered_as_in_a_sorted_set() {
        let mut rng = fastrand::Rng::with_seed(1);
        for count in [0, 1, 500] {
            let mut random_frame = || {
                let mut name = "m".repeat(rng.choice([0, 7, PREFIX_BYTES - 1, PREFIX_BYTES]).unwrap());
                name.extend((0..rng.usize(..3)).map(|_| rng.choice(['a', 'z', 'é']).unwrap()));
                let location = Location::UNKNOWN.in_kernel(rng.bool());
                Frame::new(Function::new(name.into()), location, Naming::default(), Detail::Kind)
            };
            let frames: Vec<_> = (0..count).map(|_| random_frame()).collect();
            let order = FrameOrder::new(&Vec::from_iter(&frames));
            let distinct: Vec<_> = order.distinct.iter().map(|&index| &frames[index]).collect();
            assert_eq!(distinct, Vec::from_iter(BTreeSet::from_iter(&frames)));
            assert!(order.ids.iter().map(|id| distinct[id.index()]).eq(&frames));
        }
    }
}
