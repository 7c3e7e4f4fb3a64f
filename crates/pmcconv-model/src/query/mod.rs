//! Questions to a profile: views, filters, groups, totals and streams of samples.

pub(crate) mod call_tree;
pub(crate) mod missing_data;
