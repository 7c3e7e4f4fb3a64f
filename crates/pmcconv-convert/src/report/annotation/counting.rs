//! Adding samples up by the parts of the code that their frames lie in.

use super::data::Counts;
use pmcconv_model::{EventId, FrameId, Row, Stacks};
use rayon::prelude::*;

/// The stacks are counted in this many pieces at once. Each piece takes memory for the counts of all parts.
const MAX_PIECES: usize = 4;

/// Says that a frame lies in a part, such as a function, a line or an instruction. It can lie in several.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub frame: u32,
    pub part: u32,
    /// Whether a table gives the frame's samples to the function that the part belongs to.
    pub is_own: bool,
}

/// Returns the counts of each part for each event.
pub(super) fn count(
    stacks: &Stacks,
    events: &[EventId],
    places: Vec<Place>,
    part_count: usize,
) -> Vec<Vec<Counts>> {
    let counter = Counter { stacks, events, places: PlacesByFrame::new(places, stacks), part_count };
    let piece_len = stacks.rows.len() / MAX_PIECES.min(rayon::current_num_threads()) + 1;
    let pieces: Vec<_> = stacks.rows.par_chunks(piece_len).map(|rows| counter.count(rows)).collect();
    let counts_of_part = |part: usize| {
        let mut counts = vec![Counts::default(); events.len()];
        for piece in &pieces {
            for (sum, &of_piece) in counts.iter_mut().zip(&piece[part * events.len()..]) {
                *sum += of_piece;
            }
        }
        counts
    };
    (0..part_count).into_par_iter().map(counts_of_part).collect()
}

struct PlacesByFrame {
    /// They are sorted by frame.
    places: Vec<Place>,
    /// Where the places of each frame start. One more entry ends those of the last.
    starts: Vec<u32>,
}

impl PlacesByFrame {
    fn new(mut places: Vec<Place>, stacks: &Stacks) -> Self {
        places.par_sort_unstable_by_key(|place| place.frame);
        let mut starts = Vec::with_capacity(stacks.frames.len() + 1);
        for (place, index) in places.iter().zip(0..) {
            starts.resize(place.frame as usize + 1, index);
        }
        starts.resize(stacks.frames.len() + 1, places.len() as u32);
        Self { places, starts }
    }

    #[inline]
    fn of(&self, frame: FrameId) -> &[Place] {
        &self.places[self.starts[frame.index()] as usize..self.starts[frame.index() + 1] as usize]
    }
}

struct Counter<'a> {
    stacks: &'a Stacks,
    events: &'a [EventId],
    places: PlacesByFrame,
    part_count: usize,
}

impl Counter<'_> {
    /// Returns the counts of one part after another, each with one for each event.
    fn count(&self, rows: &[Row]) -> Vec<Counts> {
        let mut counts = vec![Counts::default(); self.part_count * self.events.len()];
        // The stacks are numbered from 1, so 0 stands for none.
        let mut last_counted_stack = vec![0_u32; self.part_count];
        for ((row, stack), number) in self.stacks.walk(rows).zip(1..) {
            let Some(column) = self.events.iter().position(|&event| event == row.event) else { continue };
            let Some(&leaf) = stack.last() else { continue };
            let weight = row.amount.weight;
            // The leaf shares its address only with the frames that it is inlined into, which follow it.
            let mut is_at_leaf = true;
            // A part counts at its innermost frame, which is the one that a sample can have landed on.
            for (depth, &frame) in stack.iter().rev().enumerate() {
                for place in self.places.of(frame) {
                    let part = place.part as usize;
                    if std::mem::replace(&mut last_counted_stack[part], number) == number {
                        continue;
                    }
                    is_at_leaf = is_at_leaf && self.have_same_address(frame, leaf);
                    counts[part * self.events.len() + column] += Counts {
                        own: if depth == 0 && place.is_own { weight } else { 0 },
                        landed: if is_at_leaf { weight } else { 0 },
                        total: weight,
                    };
                }
            }
        }
        counts
    }

    fn have_same_address(&self, first: FrameId, second: FrameId) -> bool {
        let [first, second] = [first, second].map(|id| &self.stacks.frames[id.index()]);
        first.image == second.image && first.offset == second.offset
    }
}
