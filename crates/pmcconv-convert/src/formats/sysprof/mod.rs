//! Sysprof captures.

pub(crate) mod dump;
pub(crate) mod read;
pub(crate) mod side_file;
pub(crate) mod write;
