//! The words for where data came from, the same for every input.

pub(crate) const L1: &str = "L1";
pub(crate) const FILL_BUFFER: &str = "LFB/MAB";
pub(crate) const L2: &str = "L2";
pub(crate) const L3: &str = "L3";
pub(crate) const L4: &str = "L4";
pub(crate) const OTHER_CACHE: &str = "other cache";
pub(crate) const REMOTE_CACHE: &str = "remote cache";
pub(crate) const LOCAL_DRAM: &str = "local DRAM";
pub(crate) const REMOTE_DRAM: &str = "remote DRAM";
pub(crate) const PERSISTENT: &str = "persistent memory";
pub(crate) const EXTENSION: &str = "extension memory";
pub(crate) const IO: &str = "I/O";
pub(crate) const UNCACHED: &str = "uncached";
pub(crate) const L1_MISS: &str = "L1 miss";
pub(crate) const CACHE_MISS: &str = "cache miss";
