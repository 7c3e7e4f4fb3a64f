//! Which records of an input hold the samples that a view keeps.

use super::imported::Imported;
use crate::quick_view::without_debug_info;
use fixedbitset::FixedBitSet;
use pmcconv_model::{Account, Detail, Error, NamedBatch, View, stream};

/// No record with a sample is shorter than this, so no two such records share a bit.
const BYTES_PER_BIT: u64 = 16;

/// The offsets of the records to keep.
#[derive(Default)]
pub(crate) struct RecordFilter(FixedBitSet);

impl RecordFilter {
    /// Reads all the samples, and marks those that `view` keeps.
    pub fn find(imported: &Imported, view: &View) -> Result<(Self, Account), Error> {
        let bits_of_batch = |batch: NamedBatch<'_>| {
            let mut bits = Vec::new();
            batch.for_each(|named| bits.push(bit_of(named.sample.position)));
            bits
        };
        let mut kept = FixedBitSet::new();
        let view = without_debug_info(&imported.profile, view);
        let (_, account) = stream(&imported.profile, &view, Detail::Label, bits_of_batch, |bits, _| {
            kept.grow(bits.iter().max().map_or(0, |last| last + 1));
            kept.extend(bits);
            Ok(())
        })?;
        Ok((Self(kept), account))
    }

    /// Whether the sample record at `offset` is kept.
    pub fn contains(&self, offset: u64) -> bool {
        self.0.contains(bit_of(offset))
    }
}

fn bit_of(offset: u64) -> usize {
    (offset / BYTES_PER_BIT) as usize
}
