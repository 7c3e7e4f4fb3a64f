//! Finding frames, in a slice or a stream. After damage, both go on at the next run of frames.

use crate::decode::RawFrame;
use crate::error::{Error, Fault};
use crate::field::{ByteOrder, U16};
use crate::frame::FrameType;
use crate::header::Header;
use crate::raw::{ADDRESS_LEN, FRAME_ALIGN, FRAME_HEADER_LEN, FrameHeader, MAX_FRAME_LEN, SAMPLE_HEAD_LEN};
use std::io::Read;
use zerocopy::FromBytes;

/// How many well-formed frames in a row end a damaged stretch.
const RUN: usize = 3;
/// What is read ahead of any decision.
const LOOKAHEAD: usize = RUN * MAX_FRAME_LEN + FRAME_HEADER_LEN;
/// The streaming reader fills its buffer to this length.
const BUFFER_LEN: usize = 6 * LOOKAHEAD;

/// The length that the frame header at the start of `bytes` gives, if it can be one.
#[inline]
fn frame_len(order: ByteOrder, bytes: &[u8]) -> Option<usize> {
    let (len, _) = U16::read_from_prefix(bytes).ok()?;
    let len = usize::from(len.get(order));
    (len >= FRAME_HEADER_LEN && len % FRAME_ALIGN == 0).then_some(len)
}

/// The length of the whole frame at the start of `bytes`.
#[inline]
fn whole_frame(order: ByteOrder, bytes: &[u8]) -> Result<usize, Fault> {
    let Some(len) = frame_len(order, bytes) else {
        return Err(if bytes.len() < size_of::<U16>() { Fault::Truncated } else { Fault::Corrupt });
    };
    if len > bytes.len() {
        return Err(Fault::Truncated);
    }
    let (header, _) = FrameHeader::ref_from_prefix(bytes).map_err(|_| Fault::Truncated)?;
    // Zeros that run on past a sample's end began inside it if its last address is gone.
    let is_torn = bytes.get(len - ADDRESS_LEN..len + ADDRESS_LEN) == Some(&[0; 2 * ADDRESS_LEN])
        && FrameType(header.frame_type) == FrameType::SAMPLE;
    if is_torn || header.frame_type == 0 { Err(Fault::Corrupt) } else { Ok(len) }
}

/// The length of the frame at the start of `bytes`, unless damage has made it so long that it swallows
/// the frames after it.
#[inline]
fn sound_frame(order: ByteOrder, bytes: &[u8]) -> Result<usize, Fault> {
    let len = whole_frame(order, bytes)?;
    let used_len = RawFrame { offset: 0, bytes: &bytes[..len], order }.used_len();
    let mut spare_places = (used_len.next_multiple_of(FRAME_ALIGN)..len).step_by(FRAME_ALIGN);
    if used_len < len && spare_places.any(|at| starts_run(order, &bytes[at..])) {
        return Err(Fault::Corrupt);
    }
    Ok(len)
}

/// Whether a recorder could have written `frame`. After damage, a valid length alone proves little.
fn is_plausible(frame: &RawFrame<'_>) -> bool {
    let has_exact_len = frame
        .sample()
        .is_none_or(|(_, addresses)| frame.bytes.len() == SAMPLE_HEAD_LEN + addresses.bytes.len());
    has_exact_len
        && frame.frame_type().name().is_some()
        && frame.header().padding.iter().all(|&byte| byte == 0)
        && frame.cpu() >= -1
        && frame.pid() >= -1
        && frame.decode().is_ok()
}

fn starts_run(order: ByteOrder, mut bytes: &[u8]) -> bool {
    for found in 0..RUN {
        let Ok(len) = whole_frame(order, bytes) else {
            return found > 0 && bytes.is_empty();
        };
        if !is_plausible(&RawFrame { offset: 0, bytes: &bytes[..len], order }) {
            return false;
        }
        bytes = &bytes[len..];
    }
    true
}

/// The first of `places` where a run of frames starts.
fn resync(order: ByteOrder, bytes: &[u8], mut places: std::ops::Range<usize>) -> Option<usize> {
    places.find(|&at| frame_len(order, &bytes[at..]).is_some() && starts_run(order, &bytes[at..]))
}

/// A position among the frames of a slice. Copies move independently.
#[derive(Clone, Copy, Debug)]
pub struct Cursor<'a> {
    frames: &'a [u8],
    /// The offset of `frames` in their file.
    base: u64,
    order: ByteOrder,
    at: usize,
}

impl<'a> Cursor<'a> {
    /// A cursor over `frames`, which start with the frame at `offset` in their file.
    /// For a whole file, use [`crate::Capture::cursor`].
    pub fn new(frames: &'a [u8], order: ByteOrder, offset: u64) -> Self {
        Self { frames, base: offset, order, at: 0 }
    }

    /// The next frame, without moving.
    pub fn peek(&self) -> Option<Result<RawFrame<'a>, Error>> {
        let mut copy = *self;
        copy.next()
    }

    /// Moves past one frame without decoding it. Returns false at the end.
    pub fn skip_frame(&mut self) -> Result<bool, Error> {
        Ok(self.next().transpose()?.is_some())
    }

    /// Goes back to the first frame.
    pub fn rewind(&mut self) {
        self.at = 0;
    }
}

impl<'a> Iterator for Cursor<'a> {
    type Item = Result<RawFrame<'a>, Error>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let rest = self.frames.get(self.at..).filter(|rest| !rest.is_empty())?;
        let order = self.order;
        let offset = self.base + self.at as u64;
        Some(match sound_frame(order, rest) {
            Ok(len) => {
                self.at += len;
                Ok(RawFrame { offset, bytes: &rest[..len], order })
            }
            Err(fault) => {
                let next = resync(order, rest, 1..rest.len());
                let skipped = next.unwrap_or(rest.len());
                self.at += skipped;
                Err(Error::new(offset, skipped, if next.is_some() { Fault::Corrupt } else { fault }))
            }
        })
    }
}

/// The frames of anything that can be read, in bounded memory. It does its own buffering.
#[derive(Debug)]
pub struct Reader<R> {
    source: R,
    header: Header,
    /// `buffer[start..]` is the input from `offset` on.
    buffer: Vec<u8>,
    start: usize,
    offset: u64,
    at_end: bool,
}

impl<R: Read> Reader<R> {
    /// Reads the header.
    pub fn new(mut source: R) -> Result<Self, Error> {
        let mut bytes = Vec::new();
        let read = source.by_ref().take(Header::LEN as u64).read_to_end(&mut bytes);
        read.map_err(|error| Error::new(0, 0, Fault::Io(error)))?;
        let header = Header::parse(&bytes)?;
        Ok(Self { source, header, buffer: Vec::new(), start: 0, offset: Header::LEN as u64, at_end: false })
    }

    /// The file's header.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The next frame, or `None` at the end.
    #[inline]
    pub fn next_frame(&mut self) -> Option<Result<RawFrame<'_>, Error>> {
        // The test for swallowed frames looks for a run that starts inside the frame.
        if let Err(error) = self.fill(MAX_FRAME_LEN + LOOKAHEAD) {
            return Some(Err(error));
        }
        let order = self.header.byte_order;
        let offset = self.offset;
        let start = self.start;
        let rest = self.buffer.get(start..).filter(|rest| !rest.is_empty())?;
        Some(match sound_frame(order, rest) {
            Ok(len) => {
                self.advance(len);
                Ok(RawFrame { offset, bytes: &self.buffer[start..start + len], order })
            }
            Err(fault) => Err(self.cross_damage(fault)),
        })
    }

    #[inline]
    fn advance(&mut self, len: usize) {
        self.start += len;
        self.offset += len as u64;
    }

    /// Skips to the next run of frames. The error tells of the damage, or of the source's failure on the way.
    fn cross_damage(&mut self, fault: Fault) -> Error {
        let offset = self.offset;
        self.advance(1);
        loop {
            if let Err(failure) = self.fill(2 * LOOKAHEAD) {
                return failure;
            }
            let rest = &self.buffer[self.start..];
            let judged = if self.at_end { rest.len() } else { rest.len() - LOOKAHEAD };
            let next = resync(self.header.byte_order, rest, 0..judged);
            self.advance(next.unwrap_or(judged));
            if next.is_some() || self.at_end {
                let fault = if next.is_some() { Fault::Corrupt } else { fault };
                return Error { offset, skipped: self.offset - offset, fault };
            }
        }
    }

    #[inline]
    fn fill(&mut self, wanted: usize) -> Result<(), Error> {
        if self.at_end || self.buffer.len() - self.start >= wanted { Ok(()) } else { self.refill() }
    }

    fn refill(&mut self) -> Result<(), Error> {
        let kept = self.buffer.len() - self.start;
        self.buffer.copy_within(self.start.., 0);
        self.buffer.resize(BUFFER_LEN, 0);
        self.start = 0;
        let mut len = kept;
        while len < BUFFER_LEN && !self.at_end {
            match self.source.read(&mut self.buffer[len..]) {
                Ok(0) => self.at_end = true,
                Ok(read) => len += read,
                Err(error) if error.kind() == std::io::ErrorKind::Interrupted => {}
                Err(error) => {
                    self.buffer = Vec::new();
                    self.at_end = true;
                    return Err(Error::new(self.offset, 0, Fault::Io(error)));
                }
            }
        }
        self.buffer.truncate(len);
        Ok(())
    }
}
