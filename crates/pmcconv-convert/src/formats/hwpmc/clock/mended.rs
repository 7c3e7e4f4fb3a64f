//! Stamps that stand in for damaged ones. They are laid over the log's bytes as those are read, so that no
//! loop over samples has to know of them.

use crate::input::blocks::Block;
use crate::input::store::Store;
use pmcconv_model::Error;
use std::io::{self, Read};
use std::sync::Arc;

/// A stamp as it is stored, in either generation.
pub(crate) type StampBytes = [u8; 8];

#[derive(Clone, Copy)]
pub(crate) struct MendedStamp {
    /// The offset of the stamp itself in the log.
    pub offset: u64,
    pub bytes: StampBytes,
}

/// The mended stamps of a log, in file order.
#[derive(Clone, Default)]
pub(crate) struct MendedStamps(Arc<[MendedStamp]>);

impl MendedStamps {
    pub fn new(mut stamps: Vec<MendedStamp>) -> Self {
        stamps.sort_by_key(|stamp| stamp.offset);
        Self(stamps.into())
    }

    /// Mends `bytes`, which were read from `offset` in the log.
    pub fn apply(&self, offset: u64, bytes: &mut [u8]) {
        let end = offset + bytes.len() as u64;
        let first = self.0.partition_point(|stamp| stamp.offset + size_of::<StampBytes>() as u64 <= offset);
        for stamp in self.0[first..].iter().take_while(|stamp| stamp.offset < end) {
            for (at, byte) in (stamp.offset..).zip(stamp.bytes) {
                if (offset..end).contains(&at) {
                    bytes[(at - offset) as usize] = byte;
                }
            }
        }
    }

    /// Reads a block of the log into the front of `buffer`, and mends it.
    pub fn read_block<'a>(
        &self,
        store: &Store,
        block: &Block,
        buffer: &'a mut Vec<u8>,
    ) -> Result<&'a [u8], Error> {
        let len = store.read(block.offset, block.len, buffer)?.len();
        self.apply(block.offset, &mut buffer[..len]);
        Ok(&buffer[..len])
    }

    /// Returns the mended log from `offset` on.
    pub fn reader(&self, store: &Store, offset: u64) -> impl Read {
        MendingReader { source: store.reader(offset), offset, stamps: self.clone() }
    }
}

struct MendingReader<R> {
    source: R,
    offset: u64,
    stamps: MendedStamps,
}

impl<R: Read> Read for MendingReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.source.read(buffer)?;
        self.stamps.apply(self.offset, &mut buffer[..len]);
        self.offset += len as u64;
        Ok(len)
    }
}
