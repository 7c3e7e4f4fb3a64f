//! Stacks of frames, many to an allocation.

use crate::dictionary::Traits;
use crate::{FrameId, ImageId};
use prefetch_index::prefetch_index;
use std::num::NonZeroU32;

/// A stack as a view shows it.
pub(crate) struct Shaped<'a> {
    pub frames: &'a [FrameId],
    pub traits: Traits,
    /// The files that it lacks.
    pub missing: &'a [ImageId],
}

/// Where a stack lies on a shelf. One that the view drops has no frames.
#[derive(Clone, Copy, Default)]
pub(crate) struct Shelved {
    frames: [u32; 2],
    missing: [u32; 2],
    traits: Traits,
    /// One more than its number, if it is remembered for the whole stream.
    pub number: Option<NonZeroU32>,
}

#[derive(Default)]
pub(crate) struct Shelf {
    frames: Vec<FrameId>,
    missing: Vec<ImageId>,
}

impl Shelf {
    pub fn put(&mut self, stack: Shaped<'_>, number: Option<NonZeroU32>) -> Shelved {
        fn append<T: Copy>(all: &mut Vec<T>, more: &[T]) -> [u32; 2] {
            all.extend_from_slice(more);
            [(all.len() - more.len()) as u32, all.len() as u32]
        }
        let (frames, missing) =
            (append(&mut self.frames, stack.frames), append(&mut self.missing, stack.missing));
        Shelved { frames, missing, traits: stack.traits, number }
    }

    #[inline(always)]
    pub fn get(&self, Shelved { frames, missing, traits, .. }: Shelved) -> Shaped<'_> {
        let range = |[start, end]: [u32; 2]| start as usize..end as usize;
        let missing = if traits.lacks_a_file() { &self.missing[range(missing)] } else { &[] };
        Shaped { frames: &self.frames[range(frames)], traits, missing }
    }

    #[inline(always)]
    pub fn prefetch(&self, shelved: Shelved) {
        shelved.frames.into_iter().for_each(|end| prefetch_index(&self.frames, end as usize));
    }

    pub fn frame_count(&self) -> usize {
        self.frames.len()
    }

    pub fn clear(&mut self) {
        self.frames.clear();
        self.missing.clear();
    }
}
