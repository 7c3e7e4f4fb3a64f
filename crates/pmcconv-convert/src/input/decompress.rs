//! Undoing compression, within a limit.

use super::packing_fault::with_plain_faults;
use super::padding::skip_padding;
use super::stream::Stream;
use super::xz::Xz;
use super::zstd::Zstd;
use crate::limits::{UNPACKED_ALLOWANCE, UNPACKED_RATIO};
use crate::units::mebibytes;
use bzip2::bufread::BzDecoder;
use flate2::bufread::GzDecoder;
use std::io::{self, BufReader, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

type PackedStream = BufReader<Stream>;

const BUFFER_LEN: usize = 64 << 10;

#[derive(Clone, Copy)]
pub(super) enum Compression {
    Gzip,
    Bzip2,
    Zstd,
    Xz,
}

impl Compression {
    /// Returns the compression whose magic number `head` begins with.
    pub fn of(head: &[u8]) -> Option<Self> {
        match head {
            [0x1F, 0x8B, 0x08, ..] => Some(Self::Gzip),
            // Text can begin with `BZh9`, so the mark of a block or of the end must follow.
            [b'B', b'Z', b'h', b'1'..=b'9', 0x31, 0x41, 0x59, 0x26, ..]
            | [b'B', b'Z', b'h', b'1'..=b'9', 0x17, 0x72, 0x45, 0x38, ..] => Some(Self::Bzip2),
            [0x28, 0xB5, 0x2F, 0xFD, ..] => Some(Self::Zstd),
            // This is a skippable frame, with which pzstd begins its output.
            [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..] => Some(Self::Zstd),
            [0xFD, b'7', b'z', b'X', b'Z', 0, ..] => Some(Self::Xz),
            _ => None,
        }
    }

    /// Unpacks any number of compressed streams that follow each other.
    pub fn unpack(self, packed: Stream) -> Stream {
        with_plain_faults(self.name(), packed, |packed| self.decompressor(packed))
    }

    fn name(self) -> &'static str {
        match self {
            Self::Gzip => "gzip",
            Self::Bzip2 => "bzip2",
            Self::Zstd => "zstd",
            Self::Xz => "xz",
        }
    }

    fn decompressor(self, packed: Stream) -> Stream {
        let packed = BufReader::with_capacity(BUFFER_LEN, packed);
        match self {
            Self::Gzip => Box::new(MemberReader::new(packed, GzDecoder::new, GzDecoder::into_inner)),
            Self::Bzip2 => Box::new(MemberReader::new(packed, BzDecoder::new, BzDecoder::into_inner)),
            Self::Zstd => Box::new(Zstd::new(packed)),
            Self::Xz => Box::new(Xz::new(packed)),
        }
    }
}

/// A reader that counts its bytes. One before a decompressor and one after it enforce the limit on
/// unpacked input.
pub(crate) struct Metered<R> {
    inner: R,
    pub count: Arc<AtomicU64>,
    packed_count: Option<Arc<AtomicU64>>,
}

impl<R> Metered<R> {
    /// With a `packed_count`, reading fails once the bytes are out of all proportion to that count.
    pub fn new(inner: R, packed_count: Option<Arc<AtomicU64>>) -> Self {
        Self { inner, count: Arc::default(), packed_count }
    }
}

impl<R: Read> Read for Metered<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.inner.read(buffer)?;
        let count = self.count.fetch_add(len as u64, Ordering::Relaxed);
        if let Some(packed_count) = &self.packed_count
            && count > UNPACKED_ALLOWANCE + UNPACKED_RATIO * packed_count.load(Ordering::Relaxed)
        {
            let allowance_mib = mebibytes(UNPACKED_ALLOWANCE);
            let message = format!(
                "it unpacks to more than {allowance_mib} MiB plus {UNPACKED_RATIO} times its size, which is \
                 pmcconv's limit"
            );
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
        }
        Ok(len)
    }
}

/// Unpacks gzip or bzip2 members that follow each other, with any padding after them.
struct MemberReader<D> {
    /// This is `None` after the last member.
    decoder: Option<D>,
    open: fn(PackedStream) -> D,
    close: fn(D) -> PackedStream,
}

impl<D> MemberReader<D> {
    fn new(packed: PackedStream, open: fn(PackedStream) -> D, close: fn(D) -> PackedStream) -> Self {
        Self { decoder: Some(open(packed)), open, close }
    }

    fn open_next(&mut self) -> io::Result<()> {
        if let Some(mut packed) = self.decoder.take().map(self.close)
            && skip_padding(&mut packed)?
        {
            self.decoder = Some((self.open)(packed));
        }
        Ok(())
    }
}

impl<D: Read> Read for MemberReader<D> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(decoder) = &mut self.decoder {
            let len = decoder.read(buffer)?;
            if len > 0 || buffer.is_empty() {
                return Ok(len);
            }
            self.open_next()?;
        }
        Ok(0)
    }
}
