//! Numbering frames in the order of their labels, so that stacks of ids sort like text.

use crate::{Frame, FrameId};
use rayon::prelude::*;

/// Most comparisons end within a label's first bytes, which then need not be fetched.
fn beginning(frame: &Frame) -> [u64; 4] {
    let (mut bytes, len) = ([0; 32], frame.label.len().min(32));
    bytes[..len].copy_from_slice(&frame.label.as_bytes()[..len]);
    std::array::from_fn(|word| u64::from_be_bytes(bytes.as_chunks().0[word]))
}

/// Gives each frame an id, which equal frames share. Also returns the index of one frame for each id.
pub(crate) fn number(frames: &[&Frame]) -> (Vec<FrameId>, Vec<usize>) {
    let mut order: Vec<_> =
        frames.par_iter().enumerate().map(|(index, frame)| (beginning(frame), index)).collect();
    order.par_sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| frames[a.1].cmp(frames[b.1])));
    let differ =
        |pair: &[([u64; 4], usize)]| pair[0].0 != pair[1].0 || frames[pair[0].1] != frames[pair[1].1];
    let is_new: Vec<_> = rayon::iter::once(true).chain(order.par_windows(2).map(differ)).collect();
    let (mut ids, mut chosen) = (vec![FrameId::default(); frames.len()], Vec::new());
    for (&(_, index), is_new) in order.iter().zip(is_new) {
        chosen.extend(is_new.then_some(index));
        ids[index] = FrameId::at(chosen.len() - 1);
    }
    (ids, chosen)
}
