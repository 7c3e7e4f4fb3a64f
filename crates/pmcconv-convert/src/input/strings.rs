//! Paths and names, each stored once however many records repeat it.

use crate::limits;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use pmcconv_model::Error;
use std::sync::Arc;

/// The tables and the allocator take about this many bytes for each string, besides its two copies.
const OVERHEAD_BYTES: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct StringId(u32);

#[derive(Default)]
pub(crate) struct StringInterner {
    /// Each string is kept as the input has it, to find files by, and as text, to show.
    strings: IndexMap<Box<[u8]>, Arc<str>, RandomState>,
    cost: usize,
}

impl StringInterner {
    pub fn add(&mut self, bytes: &[u8]) -> StringId {
        let index = self.strings.get_index_of(bytes).unwrap_or_else(|| {
            self.cost += 2 * bytes.len() + OVERHEAD_BYTES;
            let text = String::from_utf8_lossy(bytes).into();
            let (index, _) = self.strings.insert_full(bytes.into(), text);
            index
        });
        StringId(index as u32)
    }

    pub fn bytes(&self, id: StringId) -> &[u8] {
        let (bytes, _) = self.strings.get_index(id.0 as usize).expect("the id is from this interner");
        bytes
    }

    pub fn text(&self, id: StringId) -> Arc<str> {
        self.strings[id.0 as usize].clone()
    }

    /// Adds all the strings of `other`, and returns a function from its ids to this interner's.
    pub fn absorb(&mut self, other: &Self) -> impl Fn(StringId) -> StringId + use<> {
        let ids: Vec<_> = other.strings.keys().map(|bytes| self.add(bytes)).collect();
        move |id| ids[id.0 as usize]
    }

    /// Returns about how many bytes of memory the strings take.
    pub fn cost(&self) -> usize {
        self.cost
    }

    pub fn check_size(&self) -> Result<(), Error> {
        limits::NAME_BYTES.check(self.cost)
    }
}
