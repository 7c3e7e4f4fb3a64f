//! Adding samples up by the parts of the code that their frames lie in.

use super::data::Counts;
use pmcconv_model::{EventId, FrameId, Row, Stacks};
use std::borrow::Borrow;

/// The part that a frame lies in, such as a function, a line or an instruction.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub part: usize,
    /// Whether a table gives the frame's samples to the function that the part belongs to.
    pub is_own: bool,
}

/// Returns the counts of each part for each event. `places` says where each frame lies, if in any part.
pub(super) fn count(
    stacks: &Stacks,
    rows: &[impl Borrow<Row>],
    events: &[EventId],
    places: &[Option<Place>],
    part_count: usize,
) -> Vec<Vec<Counts>> {
    let mut counts = vec![vec![Counts::default(); events.len()]; part_count];
    let mut last_counted_stack = vec![None; part_count];
    for (number, (row, stack)) in stacks.walk(rows).enumerate() {
        let Some(column) = events.iter().position(|&event| event == row.event) else { continue };
        let weight = row.amount.weight;
        // A part counts at its innermost frame, which is the one that a sample can have landed on.
        for (depth, frame) in stack.iter().rev().enumerate() {
            let Some(place) = places[frame.index()] else { continue };
            if last_counted_stack[place.part].replace(number) == Some(number) {
                continue;
            }
            counts[place.part][column] += Counts {
                own: if depth == 0 && place.is_own { weight } else { 0 },
                landed: if is_at_leaf(stacks, stack, *frame) { weight } else { 0 },
                total: weight,
            };
        }
    }
    counts
}

/// Whether `frame` has the address of the stack's leaf, as the leaf and those that it is inlined into do.
fn is_at_leaf(stacks: &Stacks, stack: &[FrameId], frame: FrameId) -> bool {
    let frame = &stacks.frames[frame.index()];
    let leaf = stack.last().map(|leaf| &stacks.frames[leaf.index()]);
    leaf.is_some_and(|leaf| leaf.image == frame.image && leaf.offset == frame.offset)
}
