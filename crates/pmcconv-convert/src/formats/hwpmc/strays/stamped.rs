//! The records of a block, reduced to what tells whether their stamps are right.

use crate::formats::hwpmc::clock::{MendedStamp, StampBytes};
use crate::input::blocks::Block;
use crate::input::store::Store;
use pmcconv_model::Error;
use pmclog::{Checkpoint, Entry, Record, Records, Stamp};

/// No recording is silent for this long and then writes a single record.
pub(super) const LONGEST_SILENCE_SECONDS: u32 = 30 * 24 * 60 * 60;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum RecordKind {
    Initialize,
    Allocate,
    Sample { cpu: u16 },
    Other,
}

#[derive(Clone, Copy)]
pub(super) struct StampedRecord {
    pub offset: u64,
    pub stamp: Stamp,
    pub kind: RecordKind,
    stamp_offset: u64,
    stamp_bytes: StampBytes,
}

pub(crate) struct Stray {
    /// The offset of the record.
    pub offset: u64,
    pub mended: MendedStamp,
}

impl StampedRecord {
    fn new(entry: Entry<'_>) -> Option<Self> {
        let kind = match entry.record() {
            Record::Initialize(_) => RecordKind::Initialize,
            Record::Allocate(_) => RecordKind::Allocate,
            Record::CallChain(chain) => RecordKind::Sample { cpu: chain.cpu },
            _ => RecordKind::Other,
        };
        let stamp_start = entry.layout.stamp_offset();
        Some(Self {
            offset: entry.offset,
            stamp: entry.stamp(),
            kind,
            stamp_offset: entry.offset + stamp_start as u64,
            stamp_bytes: *entry.bytes.get(stamp_start..)?.first_chunk()?,
        })
    }

    /// Returns this record as a stray that takes the stamp of `neighbour`.
    pub fn mended_from(&self, neighbour: &Self) -> Stray {
        let mended = MendedStamp { offset: self.stamp_offset, bytes: neighbour.stamp_bytes };
        Stray { offset: self.offset, mended }
    }
}

pub(super) struct BlockReader<'a> {
    pub store: &'a Store,
    pub checkpoint: Checkpoint,
}

impl BlockReader<'_> {
    pub fn read(&self, block: &Block) -> Result<Vec<StampedRecord>, Error> {
        let mut buffer = Vec::new();
        let bytes = self.store.read(block.offset, block.len, &mut buffer)?;
        Ok(Records::resume(bytes, self.checkpoint, block.offset)
            .flatten()
            .filter_map(StampedRecord::new)
            .collect())
    }
}
