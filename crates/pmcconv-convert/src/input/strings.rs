//! Paths and names, each stored once however many records repeat it.

use crate::limits;
use foldhash::HashMap;
use pmcconv_model::Error;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct StringId(u32);

#[derive(Default)]
pub(crate) struct StringInterner {
    ids: HashMap<Arc<[u8]>, StringId>,
    list: Vec<(Arc<[u8]>, Arc<str>)>,
    cost: usize,
}

impl StringInterner {
    pub fn add(&mut self, bytes: &[u8]) -> StringId {
        if let Some(&id) = self.ids.get(bytes) {
            return id;
        }
        let (id, shared) = (StringId(self.list.len() as u32), Arc::<[u8]>::from(bytes));
        self.ids.insert(shared.clone(), id);
        self.list.push((shared, String::from_utf8_lossy(bytes).into()));
        self.cost += 2 * bytes.len() + 128;
        id
    }

    pub fn bytes(&self, id: StringId) -> &[u8] {
        &self.list[id.0 as usize].0
    }

    pub fn text(&self, id: StringId) -> Arc<str> {
        self.list[id.0 as usize].1.clone()
    }

    /// Adds all of `other`, and returns how to translate its ids.
    pub fn absorb(&mut self, other: &Self) -> impl Fn(StringId) -> StringId + use<> {
        let ids: Vec<_> = other.list.iter().map(|(bytes, _)| self.add(bytes)).collect();
        move |id| ids[id.0 as usize]
    }

    /// About the bytes that they take.
    pub fn cost(&self) -> usize {
        self.cost
    }

    pub fn check_size(&self) -> Result<(), Error> {
        limits::NAME_BYTES.check(self.cost)
    }
}
