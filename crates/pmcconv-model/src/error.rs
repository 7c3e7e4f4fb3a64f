//! What stops a conversion.

use std::io;

/// Why a profile could not be read or written. The caller knows the file's name.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The input is of no known format.
    #[error("not a profile: {0}")]
    NotAProfile(String),
    /// The input could not be read.
    #[error("at byte {offset}: {cause}")]
    Read {
        /// Where reading failed.
        offset: u64,
        /// What the system said.
        cause: io::Error,
    },
    /// The input is of a known format, but nothing can be made of it.
    #[error("{0}")]
    Invalid(String),
    /// The input is beyond a stated limit.
    #[error("more than {limit} {what}, which is pmcconv's limit")]
    Limit {
        /// What there is too much of.
        what: &'static str,
        /// How much is allowed.
        limit: u64,
    },
    /// What was asked for needs something that the input does not hold.
    #[error("{0}")]
    Unavailable(String),
    /// The output could not be written.
    #[error(transparent)]
    Write(#[from] io::Error),
}
