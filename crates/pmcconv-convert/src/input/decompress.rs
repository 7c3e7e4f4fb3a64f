//! Undoing compression, within a limit.

use crate::limits::{UNPACKED_ALLOWANCE, UNPACKED_RATIO};
use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};
use std::io::{self, BufRead, BufReader, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

pub(crate) type Stream = Box<dyn Read + Send>;

const BUFFER_LEN: usize = 64 << 10;
/// This is four times what `xz -9` needs.
const XZ_MEMORY_KIB: u32 = 256 << 10;

#[derive(Clone, Copy)]
pub(super) enum Compression {
    Gzip,
    Zstd,
    Xz,
}

impl Compression {
    /// Returns the compression whose magic number `head` begins with.
    pub fn of(head: &[u8]) -> Option<Self> {
        match head {
            [0x1F, 0x8B, 0x08, ..] => Some(Self::Gzip),
            [0x28, 0xB5, 0x2F, 0xFD, ..] => Some(Self::Zstd),
            // This is a skippable frame, with which pzstd begins its output.
            [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..] => Some(Self::Zstd),
            [0xFD, b'7', b'z', b'X', b'Z', 0, ..] => Some(Self::Xz),
            _ => None,
        }
    }

    /// Unpacks any number of compressed streams that follow each other.
    pub fn unpack(self, packed: Stream) -> Stream {
        let packed = BufReader::with_capacity(BUFFER_LEN, packed);
        match self {
            Self::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(packed)),
            Self::Zstd => Box::new(Zstd::new(packed)),
            Self::Xz => Box::new(lzma_rust2::XzReader::new_mem_limit(packed, true, XZ_MEMORY_KIB)),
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
            let allowance_mib = UNPACKED_ALLOWANCE >> 20;
            let message = format!(
                "it unpacks to more than {allowance_mib} MiB plus {UNPACKED_RATIO} times its size, which is \
                 pmcconv's limit"
            );
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
        }
        Ok(len)
    }
}

/// Unpacks any number of zstd frames. Unlike ruzstd's own reader, it gives out all that precedes a cut.
pub(crate) struct Zstd<R> {
    packed: R,
    decoder: FrameDecoder,
    is_in_frame: bool,
    /// This is returned once the bytes before it have been read.
    failure: Option<io::Error>,
}

/// These bytes are an empty last block, and room for a checksum.
const END_OF_FRAME: [u8; 7] = [1, 0, 0, 0, 0, 0, 0];

impl<R: BufRead> Zstd<R> {
    pub fn new(packed: R) -> Self {
        Self { packed, decoder: FrameDecoder::new(), is_in_frame: false, failure: None }
    }

    /// Decodes one block, or passes over one skippable frame.
    fn advance(&mut self) -> io::Result<()> {
        if !self.is_in_frame {
            match self.decoder.reset(&mut self.packed) {
                Ok(()) => {}
                Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame {
                    length,
                    ..
                })) => return self.skip(length.into()),
                Err(error) => return Err(io::Error::other(error)),
            }
        }
        self.is_in_frame = false;
        if self.packed.fill_buf()?.is_empty() {
            self.end_frame_early()?;
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        match self.decoder.decode_blocks(&mut self.packed, BlockDecodingStrategy::UptoBlocks(1)) {
            Ok(is_finished) => {
                self.is_in_frame = !is_finished;
                Ok(())
            }
            Err(error) => {
                // The first error is the one that names the cause.
                let _ = self.end_frame_early();
                Err(io::Error::other(error))
            }
        }
    }

    fn skip(&mut self, len: u64) -> io::Result<()> {
        io::copy(&mut self.packed.by_ref().take(len), &mut io::sink())?;
        Ok(())
    }

    /// Makes the decoder give up the window's worth of bytes that it holds back until a frame ends.
    fn end_frame_early(&mut self) -> io::Result<()> {
        let one_block = BlockDecodingStrategy::UptoBlocks(1);
        self.decoder.decode_blocks(&END_OF_FRAME[..], one_block).map_err(io::Error::other)?;
        Ok(())
    }
}

impl<R: BufRead> Read for Zstd<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.decoder.can_collect() == 0 {
            if let Some(failure) = self.failure.take() {
                return Err(failure);
            }
            if !self.is_in_frame && self.packed.fill_buf()?.is_empty() {
                return Ok(0);
            }
            self.failure = self.advance().err();
        }
        self.decoder.read(buffer)
    }
}
