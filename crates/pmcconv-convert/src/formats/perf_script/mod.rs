//! The text of Linux's `perf script`.

pub(crate) mod read;
pub(crate) mod write;
