//! Deferred call chains. The kernel ends a sample's chain with a cookie, and writes the user frames in a
//! record of their own when the thread leaves the kernel. Several samples can share that record.

use super::fields::{Fields, WORD_LEN};
use foldhash::{HashMap, HashSet};
use std::sync::Arc;

/// In a call chain, this marker is followed by the cookie.
pub(super) const PERF_CONTEXT_USER_DEFERRED: u64 = -640i64 as u64;

#[derive(Default)]
pub(super) struct DeferredChains {
    by_cookie: HashMap<u64, Arc<[u64]>>,
    /// Equal chains share their memory.
    distinct: HashSet<Arc<[u64]>>,
    /// How many samples have each cookie whose record has not come yet.
    waiting: HashMap<u64, u64>,
}

impl DeferredChains {
    /// Adds the body of a `PERF_RECORD_CALLCHAIN_DEFERRED`. Returns `None` if it is malformed.
    pub fn add_record(&mut self, mut body: Fields<'_>) -> Option<()> {
        let cookie = body.u64()?;
        let depth = body.u64()?;
        let chain: Arc<[u64]> = body.take_words(depth)?.words().collect();
        let shared = self.distinct.get(&chain).cloned().unwrap_or(chain);
        self.distinct.insert(shared.clone());
        self.by_cookie.insert(cookie, shared);
        self.waiting.remove(&cookie);
        Some(())
    }

    /// Notes the cookie that a sample's chain ends with, if it has one.
    #[inline]
    pub fn add_sample(&mut self, chain: Fields<'_>) {
        let depth = chain.rest.len() as u64 / WORD_LEN;
        if depth >= 2
            && chain.peek_word(depth - 2) == Some(PERF_CONTEXT_USER_DEFERRED)
            && let Some(cookie) = chain.peek_word(depth - 1)
            && !self.by_cookie.contains_key(&cookie)
        {
            *self.waiting.entry(cookie).or_default() += 1;
        }
    }

    /// Returns the user frames that a cookie stands for, or none if their record is missing.
    pub fn user_frames(&self, cookie: u64) -> &[u64] {
        self.by_cookie.get(&cookie).map_or(&[], |chain| chain)
    }

    pub fn samples_without_user_frames(&self) -> u64 {
        self.waiting.values().sum()
    }

    pub fn cookie_count(&self) -> usize {
        self.by_cookie.len() + self.waiting.len()
    }
}
