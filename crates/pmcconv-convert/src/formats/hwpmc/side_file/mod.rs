//! The side file: JSON beside a log, with what was known while recording and the log cannot hold.
//!
//! This is a stored format. Every released version must stay readable. See docs/formats.md.

pub(crate) mod contents;
mod fingerprint;
pub(crate) mod losses;
pub(super) mod stored;
