//! The text of Linux's `perf script`.

mod detect;
mod frame_line;
mod heading;
mod layout;
mod parameters;
pub(crate) mod read;
mod samples;
mod stacks;
mod words;
pub(crate) mod write;

/// perf's own word for a command, function or file that it cannot name.
const UNKNOWN: &str = "[unknown]";
