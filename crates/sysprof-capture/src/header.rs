//! The file header.

use crate::{Error, Fault};
use byteorder::{BigEndian, ByteOrder as _, LittleEndian};
use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes, KnownLayout};

const MAGIC: [u8; 4] = [0x5E, 0x97, 0xCA, 0xFD];

/// The byte order of a capture's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ByteOrder {
    /// Least significant byte first.
    Little,
    /// Most significant byte first.
    Big,
}

macro_rules! field_readers {
    ($($name:ident $read:ident;)*) => {$(
        #[inline]
        pub(crate) fn $name(self, bytes: &[u8], at: usize) -> Option<$name> {
            let field = bytes.get(at..at + size_of::<$name>())?;
            Some(match self {
                Self::Little => LittleEndian::$read(field),
                Self::Big => BigEndian::$read(field),
            })
        }
    )*};
}

impl ByteOrder {
    field_readers! { u16 read_u16; i16 read_i16; u32 read_u32; i32 read_i32; u64 read_u64; i64 read_i64; }
}

#[derive(FromBytes, IntoBytes, KnownLayout, Immutable)]
#[repr(C)]
struct Stored {
    magic: [u8; 4],
    version: u8,
    little_endian: u8,
    padding: [u8; 2],
    date: [u8; 64],
    start: [u8; 8],
    end: [u8; 8],
    reserved: [u8; 168],
}

/// What the first 256 bytes say.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Header {
    /// The order of the file that was read. Writing is always little-endian: Sysprof on a
    /// little-endian machine crashes on the other.
    pub byte_order: ByteOrder,
    /// The wall-clock date, only for display.
    pub date: String,
    /// Nanoseconds on the frames' clock. Newer viewers hide samples from before it.
    pub start: i64,
    /// Likewise, or 0 if the writer did not know it.
    pub end: i64,
}

impl Header {
    /// The header's size, and so the offset of the first frame.
    pub const LEN: usize = size_of::<Stored>();
    pub(crate) const END_OFFSET: usize = std::mem::offset_of!(Stored, end);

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
            Stored::ref_from_prefix(bytes).map_err(|_| Error::new(0, bytes.len(), Fault::Truncated))?;
        let (byte_order, time): (_, fn([u8; 8]) -> i64) = match stored.little_endian & 1 {
            0 => (ByteOrder::Big, i64::from_be_bytes),
            _ => (ByteOrder::Little, i64::from_le_bytes),
        };
        let date = String::from_utf8_lossy(crate::decode::until_nul(&stored.date)).into_owned();
        Ok(Self { byte_order, date, start: time(stored.start), end: time(stored.end) })
    }

    pub(crate) fn encode(&self) -> Vec<u8> {
        let mut stored = Stored { magic: MAGIC, version: 1, little_endian: 1, ..Stored::new_zeroed() };
        let date = crate::encode::cut_text(self.date.as_bytes(), stored.date.len() - 1);
        stored.date[..date.len()].copy_from_slice(date);
        (stored.start, stored.end) = (self.start.to_le_bytes(), self.end.to_le_bytes());
        stored.as_bytes().to_vec()
    }
}
