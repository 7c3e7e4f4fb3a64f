//! The filters that take frames out of a stack: [`Filter::show_from`] and [`Filter::hide`].
//!
//! They go by frames and not by locations, so they also act on one function among several inlined ones.

use super::pattern::Pattern;
use super::view::Filter;
use crate::profile::ids::FrameId;
use std::sync::Arc;

/// The name of the frame that stands for a stack whose own frames are all hidden.
pub(super) const HIDDEN_NAME: &str = "[hidden]";

/// What the patterns say of one frame.
#[derive(Clone, Copy)]
struct FrameMatch {
    can_be_root: bool,
    is_hidden: bool,
}

/// A filter's patterns, matched once against each frame of a query.
pub(super) struct FrameFilter<'a> {
    filter: &'a Filter,
    by_frame: Vec<FrameMatch>,
    /// The frame named [`HIDDEN_NAME`]. Only a query that hides frames has one.
    pub stand_in: Option<FrameId>,
}

impl<'a> FrameFilter<'a> {
    /// Returns `None` if `filter` leaves every stack whole.
    pub fn new(filter: &'a Filter) -> Option<Self> {
        filter.removes_frames().then(|| Self { filter, by_frame: Vec::new(), stand_in: None })
    }

    /// Matches the frames that are new. `function_names` has the name of every frame so far.
    pub fn match_new_frames(&mut self, function_names: &[Arc<str>]) {
        let Filter { show_from, hide, .. } = self.filter;
        for name in &function_names[self.by_frame.len()..] {
            let matches = |pattern: &Pattern| pattern.matches(name);
            self.by_frame.push(FrameMatch {
                can_be_root: show_from.is_empty() || show_from.iter().any(matches),
                is_hidden: hide.iter().any(matches),
            });
        }
    }

    /// Takes frames out of a stack, which is given outermost first. Only a stack that the filter drops
    /// is left empty.
    pub fn apply(&self, frames: &mut Vec<FrameId>) {
        let Some(root) = frames.iter().position(|frame| self.by_frame[frame.index()].can_be_root) else {
            frames.clear();
            return;
        };
        frames.drain(..root);
        frames.retain(|frame| !self.by_frame[frame.index()].is_hidden);
        if frames.is_empty() {
            frames.extend(self.stand_in);
        }
    }
}
