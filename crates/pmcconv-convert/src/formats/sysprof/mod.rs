//! Sysprof captures. docs/sysprof.md says how a profile and a capture correspond.

pub(crate) mod dump;
mod extract;
pub(crate) mod read;
pub(crate) mod side_file;
mod signature;
pub(crate) mod write;

pub(crate) use extract::extract;
pub(crate) use signature::is_own_output;
