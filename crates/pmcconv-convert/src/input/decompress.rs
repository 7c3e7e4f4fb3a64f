//! Undoing compression and UTF-16.

use crate::limits::{UNPACKED_ALLOWANCE, UNPACKED_RATIO};
use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};
use std::io::{self, BufRead, BufReader, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

pub(crate) type Stream = Box<dyn Read + Send>;

/// `xz -9` needs 64 MiB.
const XZ_MEMORY_KIB: u32 = 256 << 10;

/// A wrapping that is found from the first bytes.
#[derive(Clone, Copy)]
pub(crate) enum Packing {
    Gzip,
    Zstd,
    Xz,
    Utf16 { big_endian: bool },
}

impl Packing {
    pub fn of(head: &[u8]) -> Option<Self> {
        Some(match head {
            [0x1F, 0x8B, 8, ..] => Self::Gzip,
            [0x28, 0xB5, 0x2F, 0xFD, ..] | [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..] => Self::Zstd,
            [0xFD, b'7', b'z', b'X', b'Z', 0, ..] => Self::Xz,
            [0xFF, 0xFE, ..] => Self::Utf16 { big_endian: false },
            [0xFE, 0xFF, ..] => Self::Utf16 { big_endian: true },
            _ => return None,
        })
    }

    pub fn unpack(self, packed: Stream) -> Stream {
        let packed = BufReader::with_capacity(1 << 16, packed);
        match self {
            Self::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(packed)),
            Self::Zstd => Box::new(Zstd::new(packed)),
            Self::Xz => Box::new(lzma_rust2::XzReader::new_mem_limit(packed, true, XZ_MEMORY_KIB)),
            Self::Utf16 { big_endian } => Box::new(Utf16 { packed, big_endian, text: io::Cursor::default() }),
        }
    }
}

/// Counts the bytes that pass, and fails once they are out of all proportion to those of `source`.
pub(crate) struct Metered<R> {
    inner: R,
    pub count: Arc<AtomicU64>,
    source: Option<Arc<AtomicU64>>,
}

impl<R> Metered<R> {
    pub fn new(inner: R, source: Option<Arc<AtomicU64>>) -> Self {
        Self { inner, count: Arc::default(), source }
    }
}

impl<R: Read> Read for Metered<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.inner.read(buffer)?;
        let count = self.count.fetch_add(len as u64, Ordering::Relaxed);
        let allowed =
            |source: &Arc<AtomicU64>| UNPACKED_ALLOWANCE + UNPACKED_RATIO * source.load(Ordering::Relaxed);
        if self.source.as_ref().is_some_and(|source| count > allowed(source)) {
            let message = format!(
                "it unpacks to more than {} MiB plus {UNPACKED_RATIO} times its size, which is pmcconv's limit",
                UNPACKED_ALLOWANCE >> 20
            );
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
        }
        Ok(len)
    }
}

/// Any number of zstd frames. Unlike ruzstd's own reader, it gives out all that precedes a cut.
pub(crate) struct Zstd<R> {
    packed: R,
    decoder: FrameDecoder,
    in_frame: bool,
    failure: Option<io::Error>,
}

/// An empty last block, and room for a checksum.
const END_OF_FRAME: [u8; 7] = [1, 0, 0, 0, 0, 0, 0];

impl<R: BufRead> Zstd<R> {
    pub fn new(packed: R) -> Self {
        Self { packed, decoder: FrameDecoder::new(), in_frame: false, failure: None }
    }

    fn advance(&mut self) -> io::Result<()> {
        if !self.in_frame {
            match self.decoder.reset(&mut self.packed) {
                Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame {
                    length,
                    ..
                })) => {
                    return io::copy(&mut self.packed.by_ref().take(length.into()), &mut io::sink())
                        .map(drop);
                }
                started => started.map_err(io::Error::other)?,
            }
        }
        let one_block = || BlockDecodingStrategy::UptoBlocks(1);
        self.in_frame = false;
        if self.packed.fill_buf()?.is_empty() {
            self.decoder.decode_blocks(&END_OF_FRAME[..], one_block()).map_err(io::Error::other)?;
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        match self.decoder.decode_blocks(&mut self.packed, one_block()) {
            Ok(finished) => self.in_frame = !finished,
            Err(error) => {
                // The decoder holds back a window's worth until its frame ends.
                let _ = self.decoder.decode_blocks(&END_OF_FRAME[..], one_block());
                return Err(io::Error::other(error));
            }
        }
        Ok(())
    }
}

impl<R: BufRead> Read for Zstd<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.decoder.can_collect() == 0 {
            if let Some(failure) = self.failure.take() {
                return Err(failure);
            }
            if !self.in_frame && self.packed.fill_buf()?.is_empty() {
                return Ok(0);
            }
            self.failure = self.advance().err();
        }
        self.decoder.read(buffer)
    }
}

/// Text as Windows tools save it, turned into UTF-8.
struct Utf16<R> {
    packed: R,
    big_endian: bool,
    text: io::Cursor<Vec<u8>>,
}

impl<R: Read> Read for Utf16<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.text.fill_buf()?.is_empty() {
            let unit = if self.big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
            let mut bytes = Vec::new();
            self.packed.by_ref().take(1 << 16).read_to_end(&mut bytes)?;
            if matches!(bytes[..], [.., a, b] if (0xD800..0xDC00).contains(&unit([a, b]))) {
                self.packed.by_ref().take(2).read_to_end(&mut bytes)?;
            }
            let units: Vec<_> = bytes.chunks_exact(2).map(|pair| unit([pair[0], pair[1]])).collect();
            self.text = io::Cursor::new(String::from_utf16_lossy(&units).into_bytes());
        }
        self.text.read(buffer)
    }
}
