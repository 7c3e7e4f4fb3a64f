//! Why a stretch of a log gave no record.

use crate::layout::Version;

/// A stretch of the input that gave no record.
#[derive(Debug, thiserror::Error)]
#[error("at byte {offset}: {fault}")]
#[non_exhaustive]
pub struct Error {
    /// Where the stretch starts.
    pub offset: u64,
    /// How many bytes were passed over.
    pub skipped: u64,
    /// What is wrong there.
    pub fault: Fault,
}

/// Why bytes gave no record.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// The input does not start like a log. Nothing follows this error.
    #[error("not an hwpmc log")]
    NotALog,
    /// Reading goes on at the next recording, if there is one.
    #[error("hwpmc version {0} is not supported (2.x, 3.x, 9.3 and 10.x are)")]
    UnsupportedVersion(Version),
    /// The input ends inside a record.
    #[error("the log is cut off in mid-record")]
    Truncated,
    /// Zeros in place of records, as a crash leaves them.
    #[error("zeros in place of records")]
    Zeros,
    /// Other bytes that are not records.
    #[error("corrupt records")]
    Corrupt,
    /// The log's first record is unreadable. Reading goes on in the layout that the next records have.
    #[error("the first record is damaged, so the layout is inferred and the clock and CPU type may be wrong")]
    DamagedStart,
    /// The underlying reader failed. Nothing follows this error.
    #[error(transparent)]
    Io(std::io::Error),
}
