//! Runs of whole records, noted by the first pass so that the second can read them in parallel.

use crate::history::RawTime;
use pmcconv_model::Error;

/// With its decoded samples, this fits a core's own cache.
const BLOCK_LEN: usize = 128 << 10;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Block {
    pub offset: u64,
    pub len: usize,
    pub samples: u32,
    /// Of all its records.
    pub earliest: RawTime,
    pub latest: RawTime,
}

impl Block {
    #[inline(always)]
    pub fn of_record(offset: u64, len: usize, moment: RawTime, is_sample: bool) -> Self {
        Self { offset, len, samples: is_sample.into(), earliest: moment, latest: moment }
    }

    /// Takes in what follows, unless this block is full or there is a gap between them.
    #[inline(always)]
    pub fn absorb(&mut self, next: Self) -> bool {
        let fits = self.len < BLOCK_LEN && self.offset + self.len as u64 == next.offset;
        if fits {
            (self.len, self.samples) = (self.len + next.len, self.samples + next.samples);
            (self.earliest, self.latest) = (self.earliest.min(next.earliest), self.latest.max(next.latest));
        }
        fits
    }

    /// No sample may go missing between the two passes.
    pub fn confirm(&self, samples: u32) -> Result<(), Error> {
        let cause = || std::io::Error::other("the file changed while it was being read");
        if samples == self.samples {
            Ok(())
        } else {
            Err(Error::Read { offset: self.offset, cause: cause() })
        }
    }
}

#[derive(Default)]
pub(crate) struct Blocks(pub Vec<Block>);

impl Blocks {
    /// Adds the next record. One that follows a gap starts a new block.
    #[inline(always)]
    pub fn add(&mut self, offset: u64, len: usize, moment: RawTime, is_sample: bool) {
        let next = Block::of_record(offset, len, moment, is_sample);
        if !self.0.last_mut().is_some_and(|block| block.absorb(next)) {
            self.0.push(next);
        }
    }

    /// Takes in a record that has no time, so that it leaves no gap.
    pub fn bridge(&mut self, offset: u64, len: usize) {
        if let Some(block) = self.0.last_mut().filter(|block| block.offset + block.len as u64 == offset) {
            block.len += if block.len < BLOCK_LEN { len } else { 0 };
        }
    }

    /// The earliest and the latest moment.
    pub fn span(&self) -> Option<(RawTime, RawTime)> {
        self.0.iter().map(|block| (block.earliest, block.latest)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
    }

    pub fn with_samples(&self) -> Vec<Block> {
        self.0.iter().copied().filter(|block| block.samples > 0).collect()
    }
}
