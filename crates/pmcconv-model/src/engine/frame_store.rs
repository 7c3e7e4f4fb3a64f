//! The frames of a tally's rows, many stacks to an allocation.

use crate::profile::ids::FrameId;
use prefetch_index::prefetch_index;

/// This many stacks are fetched from memory together.
pub(super) const STACKS_PER_FETCH: usize = 32;

/// Where a stack lies in a [`FrameStore`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct StackSpan {
    pub chunk: u32,
    pub start: u32,
    pub len: u32,
}

impl StackSpan {
    /// Appends a stack to the `frames` that will be the chunk of this number.
    #[inline]
    pub fn append(chunk: u32, frames: &mut Vec<FrameId>, stack: &[FrameId]) -> Self {
        let start = frames.len() as u32;
        frames.extend_from_slice(stack);
        Self { chunk, start, len: stack.len() as u32 }
    }
}

/// Chunks of stacks. A stack stays where it was written, while the rows that refer to it are sorted.
#[derive(Debug)]
pub(crate) struct FrameStore {
    chunks: Vec<Vec<FrameId>>,
}

impl FrameStore {
    pub fn new(chunks: Vec<Vec<FrameId>>) -> Self {
        Self { chunks }
    }

    #[inline]
    pub fn get(&self, span: StackSpan) -> &[FrameId] {
        &self.chunks[span.chunk as usize][span.start as usize..][..span.len as usize]
    }

    /// Visits `items`, and fetches the stack of each from memory shortly before its turn.
    pub fn read_ahead<'a, T>(
        &'a self,
        items: &'a [T],
        span_of: impl Fn(&T) -> StackSpan,
    ) -> impl Iterator<Item = &'a T> {
        items.chunks(STACKS_PER_FETCH).flat_map(move |items| {
            for item in items {
                self.prefetch(span_of(item), 0);
            }
            items
        })
    }

    /// Starts fetching a stack from `depth` on. Its start, middle and end cover all but very deep stacks.
    #[inline]
    pub(super) fn prefetch(&self, span: StackSpan, depth: usize) {
        let stack = self.get(span);
        for index in [depth, (depth + stack.len()) / 2, stack.len() - 1] {
            prefetch_index(stack, index);
        }
    }
}
