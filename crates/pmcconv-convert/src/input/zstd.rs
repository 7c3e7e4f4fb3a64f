//! Unpacking zstd, with as much as can be saved of a stream that is cut or damaged.

use super::padding::skip_padding;
use crate::units::mebibytes;
use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};
use std::fmt;
use std::io::{self, BufRead, Read};

/// The fault of a stream that was unpacked to its end, but not to the bytes that were packed.
#[derive(Debug)]
pub(super) struct WrongChecksum;

impl WrongChecksum {
    pub fn is_cause_of(error: &io::Error) -> bool {
        error.get_ref().is_some_and(|inner| inner.is::<Self>())
    }
}

impl fmt::Display for WrongChecksum {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(
            "the zstd checksum does not match, so any name or count may be wrong; copy the file again",
        )
    }
}

impl std::error::Error for WrongChecksum {}

/// Unpacks any number of zstd frames. Unlike ruzstd's own reader, it gives out all that precedes a cut.
pub(crate) struct Zstd<R> {
    packed: R,
    decoder: FrameDecoder,
    is_in_frame: bool,
    /// Whether a frame has ended whose checksum is still to be compared.
    is_checksum_due: bool,
    /// A wrong checksum is told at the end, so that the frames after it are kept.
    has_wrong_checksum: bool,
    /// This is returned once the bytes before it have been read.
    failure: Option<io::Error>,
}

/// These bytes are an empty last block, and room for a checksum.
const END_OF_FRAME: [u8; 7] = [1, 0, 0, 0, 0, 0, 0];

impl<R: BufRead> Zstd<R> {
    pub fn new(packed: R) -> Self {
        Self {
            packed,
            decoder: FrameDecoder::new(),
            is_in_frame: false,
            is_checksum_due: false,
            has_wrong_checksum: false,
            failure: None,
        }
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
                Err(FrameDecoderError::WindowSizeTooBig { requested, max }) => {
                    let message = format!(
                        "its zstd window is {} MiB, and the limit is {} MiB",
                        mebibytes(requested),
                        mebibytes(max)
                    );
                    return Err(io::Error::new(io::ErrorKind::OutOfMemory, message));
                }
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
                self.is_checksum_due = is_finished;
                Ok(())
            }
            Err(error) => {
                // The first error is the one that names the cause.
                let _ = self.end_frame_early();
                Err(io::Error::other(error))
            }
        }
    }

    /// The decoder sums bytes as it gives them out, so this must wait until it has none left.
    fn compare_checksum(&mut self) {
        if std::mem::take(&mut self.is_checksum_due)
            && let Some(stored) = self.decoder.get_checksum_from_data()
        {
            self.has_wrong_checksum |= self.decoder.get_calculated_checksum() != Some(stored);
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
            self.compare_checksum();
            if !self.is_in_frame && !skip_padding(&mut self.packed)? {
                if std::mem::take(&mut self.has_wrong_checksum) {
                    return Err(io::Error::new(io::ErrorKind::InvalidData, WrongChecksum));
                }
                return Ok(0);
            }
            self.failure = self.advance().err();
        }
        self.decoder.read(buffer)
    }
}
