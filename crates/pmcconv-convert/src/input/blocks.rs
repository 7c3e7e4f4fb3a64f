//! Runs of whole records, which the first pass finds so that the second can read them in parallel.

use crate::history::{RawTime, TimeSpan};
use pmcconv_model::Error;

/// A block is full at this length. With its decoded samples, it then fits a core's own cache.
const BLOCK_LEN: usize = 128 << 10;

/// Records that follow each other in the file with no gap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Block {
    pub offset: u64,
    pub len: usize,
    pub samples: u32,
    /// The earliest time of any of its records, whether a sample or not.
    pub earliest: RawTime,
    pub latest: RawTime,
}

impl Block {
    #[inline(always)]
    pub fn of_record(offset: u64, len: usize, time: RawTime, is_sample: bool) -> Self {
        Self { offset, len, samples: is_sample.into(), earliest: time, latest: time }
    }

    pub fn time_span(&self) -> TimeSpan {
        TimeSpan { earliest: self.earliest, latest: self.latest }
    }

    /// Whether it has room for a record at `offset`, and ends exactly there.
    #[inline(always)]
    fn can_grow_at(&self, offset: u64) -> bool {
        self.len < BLOCK_LEN && self.offset + self.len as u64 == offset
    }

    /// Takes in `next`, unless this block is full or there is a gap between them. Returns whether it did.
    #[inline(always)]
    pub fn absorb(&mut self, next: Self) -> bool {
        let fits = self.can_grow_at(next.offset);
        if fits {
            self.len += next.len;
            self.samples += next.samples;
            self.earliest = self.earliest.min(next.earliest);
            self.latest = self.latest.max(next.latest);
        }
        fits
    }

    /// Fails unless the second pass found as many samples as the first, since none may go missing.
    pub fn confirm(&self, samples: u32) -> Result<(), Error> {
        if samples == self.samples {
            return Ok(());
        }
        let cause = std::io::Error::other("the file changed while it was being read");
        Err(Error::Read { offset: self.offset, cause })
    }
}

/// The blocks of an input, in file order.
#[derive(Default)]
pub(crate) struct Blocks(Vec<Block>);

impl Blocks {
    /// Adds the next record. It starts a new block if it follows a gap or a full block.
    #[inline(always)]
    pub fn add(&mut self, offset: u64, len: usize, time: RawTime, is_sample: bool) {
        let next = Block::of_record(offset, len, time, is_sample);
        if !self.0.last_mut().is_some_and(|block| block.absorb(next)) {
            self.0.push(next);
        }
    }

    /// Takes in a record that has no time, so that it leaves no gap.
    pub fn bridge(&mut self, offset: u64, len: usize) {
        if let Some(block) = self.0.last_mut()
            && block.can_grow_at(offset)
        {
            block.len += len;
        }
    }

    /// Adds blocks that follow these in the file.
    pub fn append(&mut self, mut later: Self) {
        self.0.append(&mut later.0);
    }

    pub fn push(&mut self, block: Block) {
        self.0.push(block);
    }

    pub fn pop(&mut self) -> Option<Block> {
        self.0.pop()
    }

    /// Returns the span of all records, if there are any.
    pub fn time_span(&self) -> Option<TimeSpan> {
        self.iter().map(Block::time_span).reduce(TimeSpan::union)
    }

    pub fn with_samples(&self) -> Vec<Block> {
        self.iter().copied().filter(|block| block.samples > 0).collect()
    }
}

impl std::ops::Deref for Blocks {
    type Target = [Block];

    fn deref(&self) -> &[Block] {
        &self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_ends_at_a_gap_or_when_it_is_full() {
        let mut blocks = Blocks::default();
        blocks.add(0, 10, 5, true);
        blocks.bridge(10, 10);
        blocks.add(20, 10, 3, false);
        blocks.add(40, BLOCK_LEN, 9, false);
        let after_full = 40 + BLOCK_LEN as u64;
        blocks.add(after_full, 10, 7, true);

        let first = Block { offset: 0, len: 30, samples: 1, earliest: 3, latest: 5 };
        assert_eq!(blocks.len(), 3);
        assert_eq!(blocks.with_samples(), [first, Block::of_record(after_full, 10, 7, true)]);
        assert_eq!(blocks.time_span(), Some(TimeSpan { earliest: 3, latest: 9 }));
    }
}
