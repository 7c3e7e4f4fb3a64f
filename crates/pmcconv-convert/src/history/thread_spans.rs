//! The times of each thread's first and last sample, which the first pass collects.
//!
//! A hash table is too slow to ask for every sample, so a small cache stands in front of it. If threads A
//! and B share a bucket, the samples `A A A B` use the table three times: A is entered, and when B comes, it
//! is entered and A's widened span is written back.

use super::time::{RawTime, TimeSpan};
use crate::limits;
use foldhash::HashMap;
use pmcconv_model::Error;

/// A pid and a tid in one word, with the pid in the upper half.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ThreadKey(u64);

impl ThreadKey {
    const NO_TID: u32 = u32::MAX;
    /// The size of the caches that spare most samples a hash table.
    pub const BUCKETS: usize = 64;

    #[inline]
    pub fn new(pid: i32, tid: Option<u32>) -> Self {
        Self(u64::from(pid as u32) << u32::BITS | u64::from(tid.unwrap_or(Self::NO_TID)))
    }

    #[inline(always)]
    pub fn pid(self) -> i32 {
        (self.0 >> u32::BITS) as i32
    }

    pub fn tid(self) -> Option<u32> {
        let tid = self.0 as u32;
        (tid != Self::NO_TID).then_some(tid)
    }

    /// Returns its place in a cache. A kernel hands out ids in a row, so their low bits tell threads apart.
    #[inline(always)]
    pub fn bucket(self) -> usize {
        let pid = self.pid() as u32;
        let tid = self.0 as u32;
        tid.wrapping_add(pid << 1) as usize % Self::BUCKETS
    }
}

/// The span of one thread's samples.
#[derive(Clone, Copy)]
pub(super) struct ThreadSpan {
    pub key: ThreadKey,
    pub span: TimeSpan,
}

#[derive(Default)]
pub(crate) struct ThreadSpans {
    /// This has every thread, but the span of one that is in `cache` may be too short.
    table: HashMap<ThreadKey, TimeSpan>,
    /// This is indexed by [`ThreadKey::bucket`]. It is empty until the first sample.
    cache: Vec<Option<ThreadSpan>>,
}

impl ThreadSpans {
    #[inline(always)]
    pub fn add(&mut self, key: ThreadKey, time: RawTime) {
        match self.cache.get_mut(key.bucket()) {
            Some(Some(cached)) if cached.key == key => cached.span = cached.span.union(TimeSpan::at(time)),
            _ => self.add_to_cache(key, time),
        }
    }

    #[inline(never)]
    fn add_to_cache(&mut self, key: ThreadKey, time: RawTime) {
        let thread = ThreadSpan { key, span: TimeSpan::at(time) };
        self.add_to_table(thread);
        self.cache.resize(ThreadKey::BUCKETS, None);
        if let Some(evicted) = self.cache[key.bucket()].replace(thread) {
            self.add_to_table(evicted);
        }
    }

    fn add_to_table(&mut self, thread: ThreadSpan) {
        let span = self.table.entry(thread.key).or_insert(thread.span);
        *span = span.union(thread.span);
    }

    /// Adds all the samples of `other`.
    pub fn absorb(&mut self, other: Self) {
        for thread in other.iter() {
            self.add_to_table(thread);
        }
    }

    /// Returns spans that hold each sample after any shift within `shifts`.
    pub fn shifted_by_any(&self, shifts: TimeSpan) -> Self {
        let table = self.iter().map(|thread| (thread.key, thread.span.shifted_by_any(shifts))).collect();
        Self { table, cache: Vec::new() }
    }

    /// Returns each thread with its whole span, in no fixed order.
    pub(super) fn iter(&self) -> impl Iterator<Item = ThreadSpan> {
        self.table.iter().map(|(&key, &span)| match self.cache.get(key.bucket()) {
            Some(Some(cached)) if cached.key == key => ThreadSpan { key, span: span.union(cached.span) },
            _ => ThreadSpan { key, span },
        })
    }

    /// Returns each thread, in no fixed order.
    pub fn keys(&self) -> impl Iterator<Item = ThreadKey> {
        self.table.keys().copied()
    }

    pub fn count(&self) -> usize {
        self.table.len()
    }

    pub fn check_size(&self) -> Result<(), Error> {
        limits::THREADS.check(self.count())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeMap;

    #[test]
    fn a_key_gives_back_its_pid_and_tid() {
        for pid in [-1, 0, 1, i32::MAX] {
            for tid in [None, Some(0), Some(100_001)] {
                let key = ThreadKey::new(pid, tid);
                assert_eq!(key.pid(), pid);
                assert_eq!(key.tid(), tid);
            }
        }
    }

    #[test]
    fn spans_agree_with_a_list_of_every_time() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut times = BTreeMap::<ThreadKey, Vec<RawTime>>::new();
        let mut parts = [ThreadSpans::default(), ThreadSpans::default()];
        // There are more threads than buckets, and each has a few samples in a row.
        for _ in 0..2000 {
            let key = ThreadKey::new(random.i32(-1..20), random.bool().then(|| random.u32(..20)));
            let part = &mut parts[random.usize(..2)];
            for _ in 0..random.usize(1..5) {
                let time = random.i64(..);
                part.add(key, time);
                times.entry(key).or_default().push(time);
            }
        }
        let [mut spans, other] = parts;
        spans.absorb(other);

        assert_eq!(spans.count(), times.len());
        for ThreadSpan { key, span } in spans.iter() {
            assert_eq!(Some(&span.earliest), times[&key].iter().min());
            assert_eq!(Some(&span.latest), times[&key].iter().max());
        }
    }
}
