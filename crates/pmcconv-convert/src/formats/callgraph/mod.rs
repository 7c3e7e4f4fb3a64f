//! The text of `pmcstat -G`.

pub(crate) mod read;
pub(crate) mod write;
