//! The streaming writer.

use crate::field::I64;
use crate::frame::{Body, Frame, JitSymbol};
use crate::header::Header;
use crate::raw::{self, ADDRESS_LEN, CHUNK_DATA_OFFSET, FRAME_ALIGN, FRAME_HEADER_LEN, MAX_FRAME_LEN};
use std::io::{self, Seek, SeekFrom, Write};
use std::mem::offset_of;
use zerocopy::IntoBytes;

/// The buffer goes to the sink once it holds this much.
const FLUSH_LEN: usize = 64 << 10;
/// An embedded file is cut into chunks of this size: the most whole 8-byte words that a frame holds.
const CHUNK_LEN: usize = MAX_FRAME_LEN - CHUNK_DATA_OFFSET.next_multiple_of(FRAME_ALIGN);
/// The bytes that one jitmap frame has for its symbols.
const JITMAP_ROOM: usize =
    MAX_FRAME_LEN - (FRAME_HEADER_LEN + size_of::<raw::Jitmap>()).next_multiple_of(FRAME_ALIGN);

/// Writes a capture from front to back. It buffers, so end with [`Self::finish`].
#[derive(Debug)]
pub struct Writer<W> {
    sink: W,
    buffer: Vec<u8>,
    /// How many bytes have gone to the sink.
    written: u64,
    /// The latest time that the header or a frame has reached.
    end: i64,
    /// The highest ids written, so that a spliced capture can be given others.
    pub(crate) last_counter: u32,
    pub(crate) last_jit_number: u64,
}

impl<W: Write> Writer<W> {
    /// Starts a capture. An end time of 0 is valid, and makes readers scan for it.
    pub fn new(sink: W, header: &Header) -> io::Result<Self> {
        let mut writer = Self {
            sink,
            buffer: header.encode(),
            written: 0,
            end: header.end,
            last_counter: 0,
            last_jit_number: 0,
        };
        writer.drain()?;
        Ok(writer)
    }

    /// Writes one frame. It fails as [`Frame::encode`] does.
    pub fn write(&mut self, frame: &Frame<'_>) -> io::Result<()> {
        frame.encode(&mut self.buffer)?;
        self.end = self.end.max(frame.end_time());
        match &frame.body {
            Body::CounterDefine(counters) => {
                self.last_counter =
                    counters.iter().map(|counter| counter.id).fold(self.last_counter, u32::max);
            }
            Body::Jitmap(symbols) => {
                let numbers = symbols.iter().map(|symbol| symbol.address & !JitSymbol::BASE);
                self.last_jit_number = numbers.fold(self.last_jit_number, u64::max);
            }
            _ => {}
        }
        if self.buffer.len() >= FLUSH_LEN { self.drain() } else { Ok(()) }
    }

    /// Writes frames made by [`Frame::encode`]. The writer does not look into them, so their times
    /// and ids play no part in [`Self::finish_seekable`] and [`Self::splice`].
    pub fn write_encoded(&mut self, frames: &[u8]) -> io::Result<()> {
        self.drain()?;
        self.written += frames.len() as u64;
        self.sink.write_all(frames)
    }

    /// Embeds a file, in as many chunks as it takes.
    pub fn write_file(&mut self, time: i64, path: &[u8], contents: &[u8]) -> io::Result<()> {
        let mut rest = contents;
        loop {
            let (data, after) = rest.split_at(rest.len().min(CHUNK_LEN));
            self.write(&Frame::global(time, Body::FileChunk { path, is_last: after.is_empty(), data }))?;
            if after.is_empty() {
                return Ok(());
            }
            rest = after;
        }
    }

    /// Writes names for invented addresses, in as many frames as it takes.
    pub fn write_jitmap<'a>(
        &mut self,
        time: i64,
        symbols: impl IntoIterator<Item = JitSymbol<'a>>,
    ) -> io::Result<()> {
        let stored_len = |symbol: &JitSymbol<'_>| ADDRESS_LEN + symbol.name.len() + b"\0".len();
        let mut symbols = symbols.into_iter().peekable();
        while let Some(first) = symbols.next() {
            let mut len = stored_len(&first);
            let mut group = vec![first];
            while let Some(symbol) = symbols.next_if(|next| len + stored_len(next) <= JITMAP_ROOM) {
                len += stored_len(&symbol);
                group.push(symbol);
            }
            self.write(&Frame::global(time, Body::Jitmap(group)))?;
        }
        Ok(())
    }

    /// Writes what is buffered, and gives the sink back.
    pub fn finish(mut self) -> io::Result<W> {
        self.drain()?;
        self.sink.flush()?;
        Ok(self.sink)
    }

    fn drain(&mut self) -> io::Result<()> {
        self.sink.write_all(&self.buffer)?;
        self.written += self.buffer.len() as u64;
        self.buffer.clear();
        Ok(())
    }
}

impl<W: Write + Seek> Writer<W> {
    /// Like [`Self::finish`], and puts the latest time written into the header.
    pub fn finish_seekable(mut self) -> io::Result<W> {
        self.drain()?;
        let end_of_file = self.sink.stream_position()?;
        // The sink may hold other data before the capture.
        let header_start = end_of_file.saturating_sub(self.written);
        self.sink.seek(SeekFrom::Start(header_start + offset_of!(raw::FileHeader, end_time) as u64))?;
        self.sink.write_all(I64::little(self.end).as_bytes())?;
        self.sink.seek(SeekFrom::Start(end_of_file))?;
        self.finish()
    }
}
