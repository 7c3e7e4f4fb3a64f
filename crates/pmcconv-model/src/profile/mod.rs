//! The data of a profile: its tables, its samples, and the locations and frames of their stacks.
//!
//! Start with `tables`. Times are nanoseconds from the start of the recording.

pub(crate) mod batch;
pub(crate) mod code;
pub(crate) mod event;
pub(crate) mod frame;
pub(crate) mod graft;
pub(crate) mod ids;
pub(crate) mod image;
pub(crate) mod location;
pub(crate) mod merge;
pub(crate) mod process;
pub(crate) mod sample;
pub(crate) mod source;
pub(crate) mod symbols;
pub(crate) mod tables;
pub(crate) mod timeline;
mod window;
