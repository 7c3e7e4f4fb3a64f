//! The words for where data came from, the same for every input.

pub(super) const L1: &str = "L1";
pub(super) const FILL_BUFFER: &str = "LFB/MAB";
pub(super) const L2: &str = "L2";
pub(super) const L3: &str = "L3";
pub(super) const L4: &str = "L4";
pub(super) const OTHER_CACHE: &str = "other cache";
pub(super) const REMOTE_CACHE: &str = "remote cache";
pub(super) const LOCAL_DRAM: &str = "local DRAM";
pub(super) const REMOTE_DRAM: &str = "remote DRAM";
pub(super) const PERSISTENT: &str = "persistent memory";
pub(super) const EXTENSION: &str = "extension memory";
pub(super) const IO: &str = "I/O";
pub(super) const UNCACHED: &str = "uncached";
pub(super) const L1_MISS: &str = "L1 miss";
pub(super) const CACHE_MISS: &str = "cache miss";
