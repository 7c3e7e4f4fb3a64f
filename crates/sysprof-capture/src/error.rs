//! Why part of a capture could not be read.

/// Something that could not be read, and where.
#[derive(Debug, thiserror::Error)]
#[error("at byte {offset}: {fault}")]
#[non_exhaustive]
pub struct Error {
    /// The start of the frame or stretch at fault.
    pub offset: u64,
    /// How many bytes gave nothing.
    pub skipped: u64,
    /// What is wrong there.
    pub fault: Fault,
}

impl Error {
    pub(crate) fn new(offset: u64, skipped: usize, fault: Fault) -> Self {
        Self { offset, skipped: skipped as u64, fault }
    }
}

/// Why something could not be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// The magic number is missing.
    #[error("not a Sysprof capture")]
    NotACapture,
    /// The input ends inside the header or a frame.
    #[error("the capture is cut off")]
    Truncated,
    /// Bytes that are not frames. Reading goes on at the next run of frames.
    #[error("corrupt frames")]
    Corrupt,
    /// A frame's fields do not fit its length.
    #[error("a frame is too short for its contents")]
    ShortFrame,
    /// An embedded file is larger than the caller allowed.
    #[error("an embedded file exceeds the limit of {0} bytes")]
    FileTooLarge(u64),
    /// A compressed embedded file cannot be unpacked.
    #[error("an embedded file cannot be unpacked: {0}")]
    Gzip(std::io::Error),
    /// The underlying reader or writer failed.
    #[error(transparent)]
    Io(std::io::Error),
}
