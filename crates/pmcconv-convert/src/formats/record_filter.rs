//! Which records of an input hold the samples that a view keeps.

use crate::Imported;
use pmcconv_model::{Account, Detail, Error, NamedBatch, View, stream};

/// No record with a sample is shorter.
const GRAIN: u64 = 16;

/// One bit for each [`GRAIN`] bytes of the input.
#[derive(Default)]
pub(crate) struct RecordFilter(Vec<u64>);

impl RecordFilter {
    pub fn find(imported: &Imported, view: &View) -> Result<(Self, Account), Error> {
        let positions = |batch: NamedBatch<'_>| {
            let mut positions = Vec::new();
            batch.for_each(|named| positions.push(named.sample.position / GRAIN));
            positions
        };
        let mut words = Vec::new();
        let (_, account) = stream(&imported.profile, view, Detail::Label, positions, |positions, _| {
            for bit in positions {
                words.resize(words.len().max((bit / 64) as usize + 1), 0);
                words[(bit / 64) as usize] |= 1 << (bit % 64);
            }
            Ok(())
        })?;
        Ok((Self(words), account))
    }

    pub fn contains(&self, offset: u64) -> bool {
        let bit = offset / GRAIN;
        self.0.get((bit / 64) as usize).is_some_and(|word| word >> (bit % 64) & 1 == 1)
    }
}
