//! DTrace's stack aggregations.

pub(crate) mod read;
