//! Writing a log, in any layout.

use crate::chain::{CallChain, Part};
use crate::encode::Encoder;
use crate::layout::Layout;
use crate::record::{Record, Stamp};
use std::io::{self, Write};

/// Writes records as a kernel of the given layout would, but with zeros for padding.
#[derive(Debug)]
pub struct Writer<W> {
    sink: W,
    encoder: Encoder,
}

impl<W: Write> Writer<W> {
    /// The first record written should be a [`Record::Initialize`] of the same generation.
    pub fn new(sink: W, layout: Layout) -> Self {
        Self { sink, encoder: Encoder::new(layout) }
    }

    /// Writes one record. Fails if the layout has no such record or stamp, or if it is too long.
    pub fn write(&mut self, stamp: Stamp, record: &Record<'_>) -> io::Result<()> {
        self.sink.write_all(self.encoder.record(stamp, record)?)
    }

    /// Writes a sample with up to four register parts, in place of any that it has.
    pub fn write_multipart(
        &mut self,
        stamp: Stamp,
        chain: &CallChain<'_>,
        parts: &[Part<'_>],
    ) -> io::Result<()> {
        self.sink.write_all(self.encoder.multipart(stamp, chain, parts)?)
    }

    /// The underlying writer.
    pub fn into_inner(self) -> W {
        self.sink
    }
}
