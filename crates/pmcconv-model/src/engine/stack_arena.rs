//! A stream's named stacks, many to an allocation.

use crate::profile::ids::{FrameId, ImageId};
use crate::query::location_frames::FrameFlags;
use crate::query::named_stack::NamedStack;
use prefetch_index::prefetch_index;
use std::num::NonZeroU32;

/// A range of indexes that is small and can be copied.
#[derive(Clone, Copy, Default)]
struct IndexRange {
    start: u32,
    end: u32,
}

impl IndexRange {
    /// Appends `more` to `all`, and returns where it lies.
    fn append<T: Copy>(all: &mut Vec<T>, more: &[T]) -> Self {
        let start = all.len() as u32;
        all.extend_from_slice(more);
        Self { start, end: all.len() as u32 }
    }

    #[inline(always)]
    fn of<T>(self, all: &[T]) -> &[T] {
        &all[self.start as usize..self.end as usize]
    }
}

/// Where a stack lies in a [`StackArena`]. The default has no frames, and stands for a stack that the
/// view drops.
#[derive(Clone, Copy, Default)]
pub(super) struct StackRef {
    frames: IndexRange,
    unnamed_images: IndexRange,
    flags: FrameFlags,
    /// This counts from 1, so that the `Option` takes no room.
    cache_number: Option<NonZeroU32>,
}

impl StackRef {
    /// Marks the stack as one that lies in the cache's arena, under this number.
    pub fn with_cache_number(self, number: usize) -> Self {
        Self { cache_number: NonZeroU32::new(number as u32 + 1), ..self }
    }

    /// Returns the stack's number in the cache, or `None` if it lies in the arena of its own batch.
    #[inline(always)]
    pub fn cache_number(self) -> Option<usize> {
        self.cache_number.map(|number| number.get() as usize - 1)
    }
}

#[derive(Default)]
pub(super) struct StackArena {
    frames: Vec<FrameId>,
    unnamed_images: Vec<ImageId>,
}

impl StackArena {
    pub fn push(&mut self, stack: NamedStack<'_>) -> StackRef {
        StackRef {
            frames: IndexRange::append(&mut self.frames, stack.frames),
            unnamed_images: IndexRange::append(&mut self.unnamed_images, stack.unnamed_images),
            flags: stack.flags,
            cache_number: None,
        }
    }

    #[inline(always)]
    pub fn get(&self, stack: StackRef) -> NamedStack<'_> {
        // Most stacks are named throughout, and testing flags is cheaper than checking the range's bounds.
        let lacks_names =
            stack.flags.has(FrameFlags::FILE_MISSING) || stack.flags.has(FrameFlags::UNNAMED_LEAF);
        let unnamed_images = if lacks_names { stack.unnamed_images.of(&self.unnamed_images) } else { &[] };
        NamedStack { frames: stack.frames.of(&self.frames), flags: stack.flags, unnamed_images }
    }

    /// Starts fetching both ends of a stack. It is harmless for a stack of another arena.
    #[inline(always)]
    pub fn prefetch(&self, stack: StackRef) {
        prefetch_index(&self.frames, stack.frames.start as usize);
        prefetch_index(&self.frames, stack.frames.end as usize);
    }

    pub fn frame_count(&self) -> usize {
        self.frames.len()
    }

    pub fn clear(&mut self) {
        self.frames.clear();
        self.unnamed_images.clear();
    }
}
