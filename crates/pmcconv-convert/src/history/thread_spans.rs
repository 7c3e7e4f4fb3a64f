//! The first and last sample of each thread, noted by the first pass.

use super::RawTime;
use crate::limits;
use foldhash::HashMap;
use pmcconv_model::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ThreadKey(u64);

impl ThreadKey {
    const NO_TID: u32 = u32::MAX;
    /// The size of the caches that spare most samples a hash table.
    pub const BUCKETS: usize = 64;

    #[inline]
    pub fn new(pid: i32, tid: Option<u32>) -> Self {
        Self(u64::from(pid as u32) << 32 | u64::from(tid.unwrap_or(Self::NO_TID)))
    }

    pub(super) fn pid(self) -> i32 {
        (self.0 >> 32) as i32
    }

    pub(super) fn tid(self) -> Option<u32> {
        Some(self.0 as u32).filter(|&tid| tid != Self::NO_TID)
    }

    /// Ids are handed out in a row, so their low bits tell neighbours apart.
    #[inline(always)]
    pub fn bucket(self) -> usize {
        (self.0 as u32).wrapping_add(((self.0 >> 32) as u32) << 1) as usize % Self::BUCKETS
    }
}

/// The first and the last moment.
type Seen = (RawTime, RawTime);

#[inline(always)]
fn widen(seen: &mut Seen, (first, last): Seen) {
    *seen = (seen.0.min(first), seen.1.max(last));
}

#[derive(Default)]
pub(crate) struct ThreadSpans {
    all: HashMap<ThreadKey, Seen>,
    /// By bucket, what `all` has not yet been told of a thread that it has.
    recent: Vec<Option<(ThreadKey, Seen)>>,
}

impl ThreadSpans {
    #[inline(always)]
    pub fn add(&mut self, key: ThreadKey, moment: RawTime) {
        match self.recent.get_mut(key.bucket()) {
            Some(Some((recent, seen))) if *recent == key => widen(seen, (moment, moment)),
            _ => self.make_recent(key, (moment, moment)),
        }
    }

    #[inline(never)]
    fn make_recent(&mut self, key: ThreadKey, seen: Seen) {
        self.recent.resize(ThreadKey::BUCKETS, None);
        self.note(key, seen);
        if let Some((key, seen)) = self.recent[key.bucket()].replace((key, seen)) {
            self.note(key, seen);
        }
    }

    fn note(&mut self, key: ThreadKey, seen: Seen) {
        widen(self.all.entry(key).or_insert(seen), seen);
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (ThreadKey, Seen)> {
        self.all.iter().map(|(&key, &(mut seen))| {
            if let Some(&Some((recent, more))) = self.recent.get(key.bucket())
                && recent == key
            {
                widen(&mut seen, more);
            }
            (key, seen)
        })
    }

    pub fn absorb(&mut self, other: Self) {
        other.iter().for_each(|(key, seen)| self.note(key, seen));
    }

    pub fn threads(&self) -> impl Iterator<Item = (i32, Option<u32>)> {
        self.all.keys().map(|key| (key.pid(), key.tid()))
    }

    pub fn count(&self) -> usize {
        self.all.len()
    }

    pub fn check_size(&self) -> Result<(), Error> {
        limits::THREADS.check(self.all.len())
    }
}
