//! Finding the frame that each frame of a row stands on.
//!
//! Rounding keeps the order of places, so a frame that is wider than the rounding stands on the last
//! frame that starts no later than it does. A narrower one can lie on the line between several. Then the
//! counts decide, since callees cannot have more than their caller. If they do not decide, nothing is guessed:
//! the frame is left out, and so stays in the count of its true caller.

use super::picture::{DrawnFrame, Picture};
use std::cmp::Reverse;
use std::ops::Range;

/// A frame is tried on at most this many, which bounds the work on a heap of slivers.
const MOST_CANDIDATES: usize = 256;
/// Right edges that were rounded alike differ only by the noise of floating point, in steps.
const TIGHT_SLACK: f64 = 0.5;
/// Where starts and widths are rounded apart, a callee can jut out of its caller by two steps.
const LOOSE_SLACK: f64 = 2.5;

/// A frame and the one that it stands on, as indexes of the picture's frames.
pub(super) struct Call {
    pub caller: usize,
    pub callee: usize,
}

/// What the frames of one row stand on. A frame that stands on nothing is in neither list.
#[derive(Default)]
pub(super) struct RowCalls {
    pub calls: Vec<Call>,
    /// The frames that fit on more than one.
    pub undecided: Vec<usize>,
}

/// How finely a picture tells where its frames are.
pub(super) struct Geometry<'a> {
    picture: &'a Picture,
    /// The rounding of the boxes.
    box_step: f64,
    /// The rounding of the labels, if every frame has one and they tell more than the boxes.
    label_step: Option<f64>,
    width_per_count: f64,
}

impl<'a> Geometry<'a> {
    pub fn new(picture: &'a Picture, root: &DrawnFrame) -> Self {
        let frames = &picture.frames;
        let box_step = frames.iter().map(|frame| frame.left.step).fold(1.0, f64::min);
        let finest_label =
            frames.iter().try_fold(box_step, |step, frame| Some(frame.label_left?.step.min(step)));
        let label_step = finest_label.filter(|&step| step < box_step);
        Self { picture, box_step, label_step, width_per_count: root.width / root.count as f64 }
    }

    /// Finds a caller among `callers` for each of `callees`.
    pub fn calls(&self, callers: &[usize], callees: &[usize]) -> RowCalls {
        let mut callers = callers.to_vec();
        // Of frames that seem to start together, all but the last are narrower than the rounding.
        let by_count = |a: usize, b: usize| self.frame(a).count.cmp(&self.frame(b).count);
        callers.sort_by(|&a, &b| self.start(a).total_cmp(&self.start(b)).then(by_count(a, b)));
        let mut rooms: Vec<_> = callers.iter().map(|&caller| self.frame(caller).count).collect();

        // Frames with one candidate go first and then the wider ones, since the room that they take rules
        // out callers of the rest.
        let mut callees = callees.to_vec();
        callees.sort_by_cached_key(|&callee| {
            let has_one = self.candidates(&callers, callee).is_some_and(|places| places.len() == 1);
            (!has_one, Reverse(self.frame(callee).count))
        });
        let mut row = RowCalls::default();
        for callee in callees {
            let count = self.frame(callee).count;
            let mut candidates = self.candidates(&callers, callee);
            match &mut candidates {
                Some(places) if places.is_empty() => continue,
                Some(places) if places.len() > 1 => places.retain(|&place| rooms[place] >= count),
                _ => {}
            }
            if let Some(&[place]) = candidates.as_deref() {
                rooms[place] = rooms[place].saturating_sub(count);
                row.calls.push(Call { caller: callers[place], callee });
            } else {
                row.undecided.push(callee);
            }
        }
        row
    }

    /// Returns the places in `callers` of those that `callee` may stand on, or `None` if they are too many.
    fn candidates(&self, callers: &[usize], callee: usize) -> Option<Vec<usize>> {
        let by_start = self.places_by_start(callers, callee);
        if by_start.len() > MOST_CANDIDATES {
            return None;
        }
        let reaching = |slack: f64| -> Vec<usize> {
            let right = self.frame(callee).right() - slack * self.box_step;
            by_start.clone().filter(|&place| self.frame(callers[place]).right() >= right).collect()
        };
        let places = reaching(if self.picture.is_in_percent { LOOSE_SLACK } else { TIGHT_SLACK });
        // In a damaged picture the caller may be lost, and its neighbour must not take its place.
        let is_whole = self.picture.damage.first().is_none();
        Some(if places.is_empty() && is_whole { reaching(LOOSE_SLACK) } else { places })
    }

    /// Returns the places of the callers whose starts allow `callee` to stand on them.
    fn places_by_start(&self, callers: &[usize], callee: usize) -> Range<usize> {
        let count_before = |start: f64| callers.partition_point(|&caller| self.start(caller) < start);
        let end = callers.partition_point(|&caller| self.start(caller) <= self.start(callee));
        let is_wide = self.exact_width(callee) >= self.label_step.unwrap_or(self.box_step);
        if is_wide {
            return end.saturating_sub(1)..end;
        }
        // The order of callers that seem to start together is unknown, so each of them may be the last.
        let last_before = count_before(self.start(callee)).checked_sub(1);
        last_before.map_or(0, |place| count_before(self.start(callers[place])))..end
    }

    fn frame(&self, index: usize) -> &DrawnFrame {
        &self.picture.frames[index]
    }

    /// Returns the finest measure of where a frame starts. It is good only for comparing starts.
    fn start(&self, index: usize) -> f64 {
        let frame = self.frame(index);
        match (self.label_step, frame.label_left) {
            (Some(_), Some(label_left)) => label_left.value,
            _ => frame.left.value,
        }
    }

    fn exact_width(&self, index: usize) -> f64 {
        self.frame(index).count as f64 * self.width_per_count
    }
}
