//! Saying in a user's words why a compressed stream cannot be unpacked to its end.
//!
//! Each decompressor has its own errors, which name its internals. What a user needs to know is whether the
//! file is cut off or damaged, and that follows from whether the decompressor ran out of input.

use super::stream::Stream;
use super::zstd::WrongChecksum;
use std::fmt;
use std::io::{self, Read};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

#[derive(Clone, Copy, Debug)]
pub(super) struct PackingFault {
    compression: &'static str,
    is_cut_off: bool,
}

impl PackingFault {
    pub fn of(error: &io::Error) -> Option<Self> {
        error.get_ref()?.downcast_ref().copied()
    }

    /// Describes the fault of a stream that gave no bytes at all.
    pub fn at_start(self) -> String {
        format!("{} in its first block, so nothing can be unpacked", self.statement())
    }

    /// Describes the fault of a stream that gave `len` bytes of no known format.
    pub fn in_unknown_head(self, len: usize) -> String {
        format!("{}, and the {len} bytes that could be unpacked are of no known format", self.statement())
    }

    fn statement(self) -> String {
        let state = if self.is_cut_off { "cut off" } else { "damaged" };
        format!("the {} data is {state}", self.compression)
    }
}

impl fmt::Display for PackingFault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let consequence = if self.is_cut_off { "" } else { ", so any name or count may be wrong" };
        write!(formatter, "{}{consequence}", self.statement())
    }
}

impl std::error::Error for PackingFault {}

/// Returns `unpack(packed)`, with the decompressor's own errors replaced by a [`PackingFault`].
pub(super) fn with_plain_faults(
    compression: &'static str,
    packed: Stream,
    unpack: impl FnOnce(Stream) -> Stream,
) -> Stream {
    let (sender, receiver) = sync_channel(1);
    let unpacked = unpack(Box::new(Packed { stream: packed, ending: sender }));
    Box::new(Unpacked { stream: unpacked, compression, ending: receiver })
}

/// How the decompressor's input ended.
enum Ending {
    Exhausted,
    Failed(io::Error),
}

/// The decompressor's input, which reports its first ending past the decompressor.
struct Packed {
    stream: Stream,
    ending: SyncSender<Ending>,
}

impl Read for Packed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.stream.read(buffer) {
            Ok(0) if !buffer.is_empty() => {
                let _ = self.ending.try_send(Ending::Exhausted);
                Ok(0)
            }
            Err(error) if error.kind() != io::ErrorKind::Interrupted => {
                let kind = error.kind();
                let _ = self.ending.try_send(Ending::Failed(error));
                Err(kind.into())
            }
            result => result,
        }
    }
}

/// The decompressor's output.
struct Unpacked {
    stream: Stream,
    compression: &'static str,
    ending: Receiver<Ending>,
}

impl Unpacked {
    fn explain(&self, error: io::Error) -> io::Error {
        let is_no_fault = matches!(error.kind(), io::ErrorKind::OutOfMemory | io::ErrorKind::Interrupted);
        if is_no_fault || WrongChecksum::is_cause_of(&error) {
            return error;
        }
        let is_cut_off = match self.ending.try_recv() {
            Ok(Ending::Failed(cause)) => return cause,
            Ok(Ending::Exhausted) => true,
            Err(_) => false,
        };
        io::Error::new(error.kind(), PackingFault { compression: self.compression, is_cut_off })
    }
}

impl Read for Unpacked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.stream.read(buffer).map_err(|error| self.explain(error))
    }
}
