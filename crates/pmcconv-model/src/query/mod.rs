//! Questions to a profile: views, filters, groups, totals and streams of samples.
//!
//! Start with `view`, and then `tally` or `stream`. Both take the same steps. The `selector` drops
//! samples by their own fields, the `symbolizer` names each distinct location once, `named_stack`
//! turns a stack of locations into frames, and `partial_account` counts what was kept. At the end,
//! `review` asks whether the names can be trusted.

pub(crate) mod account;
pub(crate) mod call_tree;
mod file_filter;
mod frame_filter;
pub(crate) mod group;
mod idle;
pub(crate) mod kernel_roots;
pub(crate) mod location_frames;
pub(crate) mod missing_data;
mod named_locations;
pub(crate) mod named_stack;
mod partial_account;
pub(crate) mod pattern;
mod review;
pub(crate) mod row;
pub(crate) mod selector;
pub(crate) mod stacks;
pub(crate) mod stream;
pub(crate) mod symbolizer;
pub(crate) mod tally;
pub(crate) mod time_order;
mod unmatched;
mod unnamed;
pub(crate) mod view;
