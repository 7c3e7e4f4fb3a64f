//! Unpacking xz, with as much as can be saved of a stream that is cut or damaged.

use lzma_rust2::{Action, Status, XzStream};
use std::io::{self, BufRead, Read};

/// This is four times what `xz -9` needs.
const MEMORY_KIB: u32 = 256 << 10;

/// Unpacks any number of xz streams. Unlike lzma-rust2's own reader, it gives out all that precedes a cut.
pub(super) struct Xz<R> {
    packed: R,
    decoder: XzStream,
    has_ended: bool,
    /// This is returned once the bytes before it have been read.
    failure: Option<io::Error>,
}

impl<R: BufRead> Xz<R> {
    pub fn new(packed: R) -> Self {
        Self { packed, decoder: XzStream::new_mem_limit(true, MEMORY_KIB), has_ended: false, failure: None }
    }

    /// Decodes some of the input, and returns how much of `buffer` that filled.
    fn advance(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let packed = self.packed.fill_buf()?;
        let action = if packed.is_empty() { Action::Finish } else { Action::Run };
        let len_before = self.decoder.total_out();
        match self.decoder.process(packed, buffer, action) {
            Ok(step) => {
                self.packed.consume(step.bytes_consumed);
                self.has_ended = step.status == Status::StreamEnd;
                if !self.has_ended && action == Action::Finish && step.bytes_produced == 0 {
                    self.fail(io::ErrorKind::UnexpectedEof.into());
                }
            }
            Err(error) => self.fail(error),
        }
        // A step that fails may have filled some of the buffer first.
        Ok((self.decoder.total_out() - len_before) as usize)
    }

    fn fail(&mut self, error: io::Error) {
        self.failure = Some(error);
        self.has_ended = true;
    }
}

impl<R: BufRead> Read for Xz<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !self.has_ended && !buffer.is_empty() {
            let len = self.advance(buffer)?;
            if len > 0 {
                return Ok(len);
            }
        }
        self.failure.take().map_or(Ok(0), Err)
    }
}
