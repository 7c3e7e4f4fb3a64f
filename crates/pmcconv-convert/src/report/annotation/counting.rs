//! Adding samples up by the parts of the code that their frames lie in.

use super::data::Counts;
use crate::report::totals::{Parts, Totals};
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
    let counter = Counter { stacks, events, places: PlacesByFrame::new(places, stacks, part_count) };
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
    part_count: usize,
}

impl PlacesByFrame {
    fn new(mut places: Vec<Place>, stacks: &Stacks, part_count: usize) -> Self {
        places.par_sort_unstable_by_key(|place| place.frame);
        let mut starts = Vec::with_capacity(stacks.frames.len() + 1);
        for (place, index) in places.iter().zip(0..) {
            starts.resize(place.frame as usize + 1, index);
        }
        starts.resize(stacks.frames.len() + 1, places.len() as u32);
        Self { places, starts, part_count }
    }

    #[inline]
    fn at(&self, frame: FrameId) -> &[Place] {
        &self.places[self.starts[frame.index()] as usize..self.starts[frame.index() + 1] as usize]
    }
}

impl Parts for PlacesByFrame {
    fn count(&self) -> usize {
        self.part_count
    }

    #[inline]
    fn of(&self, frame: FrameId) -> impl Iterator<Item = usize> {
        self.at(frame).iter().map(|place| place.part as usize)
    }
}

struct Counter<'a> {
    stacks: &'a Stacks,
    events: &'a [EventId],
    places: PlacesByFrame,
}

impl Counter<'_> {
    /// Returns the counts of one part after another, each with one for each event.
    fn count(&self, rows: &[Row]) -> Vec<Counts> {
        let mut counts = vec![Counts::default(); self.places.part_count * self.events.len()];
        let index_of = |part: usize, column: usize| part * self.events.len() + column;
        let mut totals: Vec<_> = self.events.iter().map(|_| Totals::new(&self.places)).collect();
        let mut landings = Vec::new();
        for (row, stack) in self.stacks.walk(rows) {
            let Some(column) = self.events.iter().position(|&event| event == row.event) else { continue };
            totals[column].add(stack, row.amount);
            self.find_landings(stack, &mut landings);
            for place in &landings {
                let counts = &mut counts[index_of(place.part as usize, column)];
                counts.landed += row.amount.weight;
                if place.is_own && stack.last() == Some(&FrameId(place.frame)) {
                    counts.own += row.amount.weight;
                }
            }
        }
        for (column, mut totals) in totals.into_iter().enumerate() {
            totals.drain(|part, total| counts[index_of(part, column)].total = total.weight);
        }
        counts
    }

    /// Sets `landings` to the innermost place of each part that the samples of a stack landed on.
    fn find_landings(&self, stack: &[FrameId], landings: &mut Vec<Place>) {
        landings.clear();
        let Some(&leaf) = stack.last() else { return };
        // The leaf shares its address only with the frames that it is inlined into, which follow it.
        for &frame in stack.iter().rev().take_while(|&&frame| self.have_same_address(frame, leaf)) {
            for &place in self.places.at(frame) {
                if landings.iter().all(|known| known.part != place.part) {
                    landings.push(place);
                }
            }
        }
    }

    fn have_same_address(&self, first: FrameId, second: FrameId) -> bool {
        let [first, second] = [first, second].map(|id| &self.stacks.frames[id.index()]);
        first.image == second.image && first.offset == second.offset
    }
}
