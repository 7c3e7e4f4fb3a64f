//! Sysprof captures. docs/sysprof.md says how a profile and a capture correspond.
//!
//! A capture calls its records *frames*. Here `sysprof_capture::Frame` is such a record, and
//! `pmcconv_model::Frame` is one level of a stack.

mod addresses;
pub(crate) mod dump;
mod error;
mod extract;
pub(crate) mod read;
mod scan;
mod side_file;
mod signature;
mod stack;
mod stored_warning;
pub(crate) mod write;

pub(crate) use extract::extract;
pub(crate) use signature::is_own_output;
