//! What exists only for speed. Nothing here changes a result, and all prefetching is here.
//!
//! | Job | Modules |
//! |---|---|
//! | Recognise a stack that was met before | `fingerprint`, `extent`, `recent_extents`, `stack_index`, `stack_search` |
//! | Count distinct stacks for `tally` | `stack_table`, `worker_locations`, `frame_store` |
//! | Sort its frames and rows | `frame_order`, `divergence`, `row_sort` |
//! | Remember common stacks for `stream` | `stack_cache`, `stack_arena`, `pending_batch`, `frame_interner` |
//! | Serve both | `location_map`, `workers` |
//!
//! On a large profile most time goes to waiting for memory. So many lookups are made together: one loop
//! asks the processor to fetch all that they will need, and a second loop uses it.

pub(crate) mod divergence;
mod extent;
pub(crate) mod fingerprint;
pub(crate) mod frame_interner;
pub(crate) mod frame_order;
pub(crate) mod frame_store;
mod location_map;
pub(crate) mod pending_batch;
mod recent_extents;
pub(crate) mod row_sort;
mod stack_arena;
pub(crate) mod stack_cache;
mod stack_index;
pub(crate) mod stack_search;
pub(crate) mod stack_table;
pub(crate) mod worker_locations;
pub(crate) mod workers;
