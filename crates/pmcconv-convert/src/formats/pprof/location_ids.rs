//! Numbering the locations that samples use. To pprof, a location is a frame with those inlined into it.
//!
//! Most locations are one frame, whose id is found in an array. Only the others are hashed. If `c` is
//! inlined, the stack `a;b;c` has the locations `b;c`, which is hashed, and `a`, which is not.

use foldhash::HashMap;
use pmcconv_model::{Frame, FrameId};
use std::num::NonZeroU32;

/// What is looked up for each level of each stack. It is far smaller than a [`Frame`].
#[derive(Clone, Copy)]
struct FrameEntry {
    is_inlined: bool,
    /// The id of the location that has only this frame.
    id: Option<NonZeroU32>,
}

/// Ids start at 1, and follow the order in which the locations were added.
pub(super) struct LocationIds<'a> {
    frames: &'a [Frame],
    entries: Vec<FrameEntry>,
    inline_chains: HashMap<Box<[FrameId]>, NonZeroU32>,
    /// The frames of each location, outermost first.
    pub locations: Vec<&'a [FrameId]>,
}

impl<'a> LocationIds<'a> {
    pub fn new(frames: &'a [Frame]) -> Self {
        let entries = frames.iter().map(|frame| FrameEntry { is_inlined: frame.is_inlined, id: None });
        Self { frames, entries: entries.collect(), inline_chains: HashMap::default(), locations: Vec::new() }
    }

    /// Returns the locations of a stack that have no id yet, innermost first.
    pub fn missing(&self, stack: &'a [FrameId]) -> impl Iterator<Item = &'a [FrameId]> {
        self.split(stack).filter(|location| self.id(location).is_none())
    }

    /// Gives a location the next id, unless it has one.
    pub fn add(&mut self, location: &'a [FrameId]) {
        if self.id(location).is_some() {
            return;
        }
        let id = NonZeroU32::MIN.saturating_add(self.locations.len() as u32);
        self.locations.push(location);
        if let [frame] = location {
            self.entries[frame.index()].id = Some(id);
        } else {
            self.inline_chains.insert(location.into(), id);
        }
    }

    /// Returns the ids of a stack's locations, innermost first. All of them must have been added.
    pub fn of_stack(&self, stack: &'a [FrameId]) -> impl Iterator<Item = u64> {
        self.split(stack).map(|location| self.id(location).map_or(0, |id| id.get().into()))
    }

    #[inline]
    fn id(&self, location: &[FrameId]) -> Option<NonZeroU32> {
        match location {
            [frame] => self.entries[frame.index()].id,
            _ => self.inline_chains.get(location).copied(),
        }
    }

    #[inline]
    fn split(&self, stack: &'a [FrameId]) -> impl Iterator<Item = &'a [FrameId]> {
        let image = |frame: &FrameId| self.frames[frame.index()].image;
        // A view may hide the function that another was inlined into, and leave a caller in another file.
        let is_inlined_into = move |caller: &FrameId, callee: &FrameId| {
            self.entries[callee.index()].is_inlined && image(callee) == image(caller)
        };
        stack.chunk_by(is_inlined_into).rev()
    }
}
