//! Numbering frames in the order of their arrival.
//!
//! An `IndexSet` would do this, but a stream lends its frames out as a plain slice, which one cannot give.

use crate::profile::frame::Frame;
use crate::profile::ids::FrameId;
use foldhash::fast::RandomState;
use hashbrown::HashTable;
use std::hash::BuildHasher;

/// The hash is kept, so that the table can grow without reading any frame.
struct HashedId {
    hash: u32,
    id: FrameId,
}

/// An index of a list of frames that the caller owns.
#[derive(Default)]
pub(crate) struct FrameInterner {
    ids: HashTable<HashedId>,
    hasher: RandomState,
}

impl FrameInterner {
    /// Returns the id of `frame` in `frames`, if it is there.
    pub fn get(&self, frame: &Frame, frames: &[Frame]) -> Option<FrameId> {
        self.find(self.hash(frame), frame, frames)
    }

    /// Returns the id of `frame` in `frames`, to which it is appended if it is new.
    pub fn intern(&mut self, frame: &Frame, frames: &mut Vec<Frame>) -> FrameId {
        let hash = self.hash(frame);
        self.find(hash, frame, frames).unwrap_or_else(|| {
            let id = FrameId::at(frames.len());
            self.ids.insert_unique(table_hash(hash), HashedId { hash, id }, |known| table_hash(known.hash));
            frames.push(frame.clone());
            id
        })
    }

    fn hash(&self, frame: &Frame) -> u32 {
        self.hasher.hash_one(frame) as u32
    }

    fn find(&self, hash: u32, frame: &Frame, frames: &[Frame]) -> Option<FrameId> {
        let is_same = |known: &HashedId| known.hash == hash && frames[known.id.index()] == *frame;
        self.ids.find(table_hash(hash), is_same).map(|known| known.id)
    }
}

/// Repeats a hash in both halves of a word, because hashbrown looks at both ends.
fn table_hash(hash: u32) -> u64 {
    u64::from(hash) << u32::BITS | u64::from(hash)
}
