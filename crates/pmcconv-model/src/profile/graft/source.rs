//! Adding the lost callers to stacks as they are read.

use super::functions::{Functions, StackKey};
use crate::error::Error;
use crate::profile::batch::Batch;
use crate::profile::location::Location;
use crate::profile::source::Source;
use foldhash::HashMap;

/// The samples of another source, with its cut stacks completed. It never skims, since only a whole stack
/// shows whether it was cut.
pub(super) struct GraftedSource {
    pub cut: Box<dyn Source>,
    /// The depth at which stacks were cut.
    pub depth: usize,
    /// How many names stand above each stack's frames, and stay outermost.
    pub levels: usize,
    pub functions: Functions,
    /// The callers of each stack that can be completed, innermost first.
    pub lost_callers: HashMap<StackKey, Vec<Location>>,
}

impl Source for GraftedSource {
    fn batch_count(&self) -> usize {
        self.cut.batch_count()
    }

    fn earliest(&self, index: usize) -> i64 {
        self.cut.earliest(index)
    }

    fn read(&self, index: usize, batch: &mut Batch) -> Result<(), Error> {
        self.cut.read(index, batch)?;
        let recorded = std::mem::take(&mut batch.locations);
        batch.locations.reserve(recorded.len());
        for sample in &mut batch.samples {
            let stack = &recorded[sample.stack_range()];
            let start = batch.locations.len();
            let (frames, levels) = stack.split_at(stack.len().saturating_sub(self.levels));
            batch.locations.extend_from_slice(frames);
            if frames.len() == self.depth
                && let Some(callers) = self.lost_callers.get(&self.functions.key(sample, stack))
            {
                batch.locations.extend_from_slice(callers);
            }
            batch.locations.extend_from_slice(levels);
            sample.set_whole_stack(start..batch.locations.len());
        }
        Ok(())
    }
}
