//! The file header.

use crate::error::{Error, Fault};
use crate::field::{ByteOrder, I64, fixed_text, until_nul};
use crate::raw::{FileHeader, MAGIC};
use zerocopy::{FromBytes, FromZeros, IntoBytes};

/// What the first 256 bytes say.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Header {
    /// The order of the file that was read. Writing is always little-endian: Sysprof on a
    /// little-endian machine crashes on the other.
    pub byte_order: ByteOrder,
    /// The wall-clock date, only for display.
    pub date: String,
    /// The start, in nanoseconds on the frames' clock. Newer viewers hide samples from before it.
    pub start: i64,
    /// The end on that clock, or 0 if the writer did not know it.
    pub end: i64,
}

impl Header {
    /// The header's size, and so the offset of the first frame.
    pub const LEN: usize = size_of::<FileHeader>();

    /// A header to write. `date` is like `2026-01-02T03:04:05Z`.
    pub fn new(date: &str, start: i64, end: i64) -> Self {
        Self { byte_order: ByteOrder::Little, date: date.into(), start, end }
    }

    /// Whether `bytes` start with a capture's magic number.
    pub fn has_magic(bytes: &[u8]) -> bool {
        bytes.starts_with(&MAGIC)
    }

    /// Reads the header at the start of `bytes`.
    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        if !Self::has_magic(bytes) {
            return Err(Error::new(0, 0, Fault::NotACapture));
        }
        let (stored, _) =
            FileHeader::ref_from_prefix(bytes).map_err(|_| Error::new(0, bytes.len(), Fault::Truncated))?;
        let is_little_endian = stored.flags & FileHeader::LITTLE_ENDIAN != 0;
        let byte_order = if is_little_endian { ByteOrder::Little } else { ByteOrder::Big };
        Ok(Self {
            byte_order,
            date: String::from_utf8_lossy(until_nul(&stored.date)).into_owned(),
            start: stored.start_time.get(byte_order),
            end: stored.end_time.get(byte_order),
        })
    }

    pub(crate) fn encode(&self) -> Vec<u8> {
        let stored = FileHeader {
            magic: MAGIC,
            version: FileHeader::VERSION,
            flags: FileHeader::LITTLE_ENDIAN,
            date: fixed_text(self.date.as_bytes()),
            start_time: I64::little(self.start),
            end_time: I64::little(self.end),
            ..FileHeader::new_zeroed()
        };
        stored.as_bytes().to_vec()
    }
}
