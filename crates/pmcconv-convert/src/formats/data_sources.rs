//! The names for where a memory access found its data. Every importer uses these, so that reports of
//! different inputs can be compared.

pub(crate) const L1: &str = "L1";
/// The line was already on its way, in Intel's line fill buffer or AMD's miss address buffer.
pub(crate) const FILL_BUFFER: &str = "LFB/MAB";
pub(crate) const L2: &str = "L2";
pub(crate) const L3: &str = "L3";
pub(crate) const L4: &str = "L4";
/// The data came from some other cache of the same NUMA node, such as another core's.
pub(crate) const OTHER_CACHE: &str = "other cache";
/// The data came from a cache of another NUMA node.
pub(crate) const REMOTE_CACHE: &str = "remote cache";
pub(crate) const LOCAL_DRAM: &str = "local DRAM";
pub(crate) const REMOTE_DRAM: &str = "remote DRAM";
pub(crate) const PERSISTENT: &str = "persistent memory";
/// The data came from memory on an expansion device, such as a CXL card.
pub(crate) const EXTENSION: &str = "extension memory";
pub(crate) const IO: &str = "I/O";
pub(crate) const UNCACHED: &str = "uncached";
/// The input says only that L1 did not have the data.
pub(crate) const L1_MISS: &str = "L1 miss";
/// The input says only that a later cache did not have the data.
pub(crate) const CACHE_MISS: &str = "cache miss";
