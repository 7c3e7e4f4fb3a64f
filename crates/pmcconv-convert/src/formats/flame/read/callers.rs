//! Finding the frame that each frame of a row stands on.
//!
//! Rounding keeps the order of places, so a frame that is wider than the rounding stands on the last
//! frame that starts no later than it does. A narrower one can lie on the line between several. Then the
//! counts decide, since callees cannot have more than their caller.

use super::picture::{DrawnFrame, Picture};
use std::cmp::Reverse;

/// A frame is tried on this many that start at or before it, which bounds the work on a heap of slivers.
const MOST_CANDIDATES: usize = 256;
/// Right edges that were rounded alike differ only by the noise of floating point, in steps.
const TIGHT_SLACK: f64 = 0.5;
/// Where starts and widths are rounded apart, a callee can jut out of its caller by two steps.
const LOOSE_SLACK: f64 = 2.5;

/// A frame and the one that it stands on, as indexes of the picture's frames.
pub(super) struct Call {
    pub caller: usize,
    pub callee: usize,
    /// Whether it could as well stand on another.
    pub is_guess: bool,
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

    /// Finds a caller among `callers` for each of `callees`. One that stands on none gets no call.
    pub fn calls(&self, callers: &[usize], callees: &[usize]) -> Vec<Call> {
        let mut callers = callers.to_vec();
        callers.sort_by(|&a, &b| self.start(a).total_cmp(&self.start(b)));
        let mut rooms: Vec<_> = callers.iter().map(|&caller| self.frame(caller).count).collect();

        // The frames whose callers are certain go first, and so leave less room for wrong guesses.
        let mut callees = callees.to_vec();
        callees.sort_by_cached_key(|&callee| {
            (self.candidates(&callers, callee).len() > 1, Reverse(self.frame(callee).count))
        });
        let mut calls = Vec::new();
        for callee in callees {
            let count = self.frame(callee).count;
            let candidates = self.candidates(&callers, callee);
            let with_room = || candidates.iter().copied().filter(|&place| rooms[place] >= count);
            let tightest = with_room().min_by_key(|&place| rooms[place]);
            let Some(place) = tightest.or(candidates.first().copied()) else { continue };
            let is_guess = candidates.len() > 1 && with_room().count() != 1;
            rooms[place] = rooms[place].saturating_sub(count);
            calls.push(Call { caller: callers[place], callee, is_guess });
        }
        calls
    }

    /// Returns the places in `callers` of those that `callee` may stand on, from right to left.
    fn candidates(&self, callers: &[usize], callee: usize) -> Vec<usize> {
        let step = self.label_step.unwrap_or(self.box_step);
        let start = self.start(callee);
        let end = callers.partition_point(|&caller| self.start(caller) <= start);
        let most = if self.exact_width(callee) >= step { 1 } else { MOST_CANDIDATES };
        let within = |slack: f64| -> Vec<usize> {
            let right = self.frame(callee).right() - slack * self.box_step;
            let mut places = Vec::new();
            for place in (0..end).rev().take(MOST_CANDIDATES) {
                if self.frame(callers[place]).right() >= right {
                    places.push(place);
                }
                // The callee cannot reach past a frame that starts before it, unless the order of that frame
                // and its left neighbour is unknown.
                let is_before = self.start(callers[place]) < start;
                let has_twin = place > 0 && self.start(callers[place - 1]) == self.start(callers[place]);
                if places.len() == most || (is_before && !has_twin) {
                    break;
                }
            }
            places
        };
        let places = within(if self.picture.is_in_percent { LOOSE_SLACK } else { TIGHT_SLACK });
        // In a damaged picture the caller may be lost, and its neighbour must not take its place.
        if places.is_empty() && self.picture.damage.first().is_none() { within(LOOSE_SLACK) } else { places }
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
