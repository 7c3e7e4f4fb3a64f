//! Questions about a whole capture in memory.

use crate::error::Error;
use crate::files::Files;
use crate::frame::{Body, Frame, FrameType};
use crate::header::Header;
use crate::read::Cursor;
use std::collections::BTreeMap;

/// A whole capture, borrowed. The methods that scan it fail at the first damaged frame; use a
/// [`Cursor`] to read past damage.
#[derive(Clone, Debug)]
pub struct Capture<'a> {
    header: Header,
    bytes: &'a [u8],
}

impl<'a> Capture<'a> {
    /// Reads only the header.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        Ok(Self { header: Header::parse(bytes)?, bytes })
    }

    /// The file's header.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// A new cursor at the first frame.
    pub fn cursor(&self) -> Cursor<'a> {
        Cursor::new(&self.bytes[Header::LEN..], self.header.byte_order, Header::LEN as u64)
    }

    /// All frames, decoded.
    pub fn frames(&self) -> impl Iterator<Item = Result<Frame<'a>, Error>> + use<'a> {
        self.cursor().map(|frame| frame?.decode())
    }

    /// When the capture began, in nanoseconds.
    pub fn start_time(&self) -> i64 {
        self.header.start
    }

    /// The header's end time, or if it has none, the latest time that a frame reaches.
    pub fn end_time(&self) -> Result<i64, Error> {
        if self.header.end != 0 {
            return Ok(self.header.end);
        }
        self.frames().try_fold(self.header.start, |end, frame| Ok(end.max(frame?.end_time())))
    }

    /// How many frames there are of each type that occurs.
    pub fn counts(&self) -> Result<BTreeMap<FrameType, u64>, Error> {
        let mut counts = BTreeMap::new();
        for frame in self.cursor() {
            *counts.entry(frame?.frame_type()).or_default() += 1;
        }
        Ok(counts)
    }

    /// The names of all jitmap frames, by address.
    pub fn jitmap(&self) -> Result<BTreeMap<u64, &'a [u8]>, Error> {
        let mut names = BTreeMap::new();
        for frame in self.frames() {
            if let Body::Jitmap(symbols) = frame?.body {
                names.extend(symbols.iter().map(|symbol| (symbol.address, symbol.name)));
            }
        }
        Ok(names)
    }

    /// The embedded files.
    pub fn files(&self) -> Result<Files, Error> {
        let mut files = Files::default();
        self.cursor().try_for_each(|frame| files.add(&frame?))?;
        Ok(files)
    }

    /// The contents of an embedded file, as by [`Files::extract`].
    pub fn extract(&self, path: &[u8], limit: u64) -> Result<Option<Vec<u8>>, Error> {
        self.files()?.extract(path, limit, |offset, out| {
            out.copy_from_slice(&self.bytes[offset as usize..][..out.len()]);
            Ok(())
        })
    }
}
