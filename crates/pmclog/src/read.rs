//! The three ways in: a slice, pushed pieces, and a `Read`.

use crate::decode::Entry;
use crate::error::{Error, Fault};
use crate::framer::{Found, Framer, State, Step};
use crate::layout::WordSize;
use crate::plain::{PlainSample, Reading};
use crate::resync;
use std::io::{ErrorKind, Read};

/// What a reader has learnt of a log's layout. It lets another reader start at a record in the
/// middle of the same recording, so that blocks can be decoded in parallel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Checkpoint(State);

impl Checkpoint {
    /// The start of a log whose word size is given instead of detected.
    pub fn with_word_size(word_size: WordSize) -> Self {
        Self(State { forced_word_size: Some(word_size), ..State::default() })
    }

    /// Where a record probably starts in `bytes`, which were cut from this recording at any place.
    /// Only reading up to that place proves it.
    pub fn guess_boundary(&self, bytes: &[u8]) -> Option<usize> {
        resync::find(self.0.layout, bytes, 0..bytes.len().saturating_sub(resync::LOOKAHEAD))
    }
}

/// The records of a slice.
#[derive(Debug)]
pub struct Records<'a> {
    framer: Framer,
    rest: &'a [u8],
}

impl<'a> Records<'a> {
    /// Reads a whole log.
    pub fn new(log: &'a [u8]) -> Self {
        Self::resume(log, Checkpoint::default(), 0)
    }

    /// Reads `bytes`, which start with the record at `offset` in the log.
    pub fn resume(bytes: &'a [u8], checkpoint: Checkpoint, offset: u64) -> Self {
        Self { framer: Framer::resume(checkpoint.0, offset), rest: bytes }
    }

    /// Takes the [`PlainSample`]s that come next, several times as fast as [`Iterator::next`].
    /// It may take none, and whatever it leaves comes from `next`.
    #[inline(always)]
    pub fn take_plain_samples(&mut self, visit: impl FnMut(PlainSample<'_>)) {
        let taken = self.framer.plain_samples(self.rest, u64::MAX, Reading::First, visit);
        self.rest = &self.rest[taken..];
    }

    /// Like [`Self::take_plain_samples`], for bytes in which an earlier reading found no damage. It does not
    /// search the samples' addresses for records that a damaged length has swallowed.
    #[inline(always)]
    pub fn retake_plain_samples(&mut self, visit: impl FnMut(PlainSample<'_>)) {
        let taken = self.framer.plain_samples(self.rest, u64::MAX, Reading::Again, visit);
        self.rest = &self.rest[taken..];
    }
}

impl<'a> Iterator for Records<'a> {
    type Item = Result<Entry<'a>, Error>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let found = match self.framer.followed_sample(self.rest) {
            Some(found) => found,
            None => loop {
                match self.framer.step(self.rest, true) {
                    Step::Record(found) => break found,
                    Step::Skip(len) => self.rest = &self.rest[len..],
                    Step::Error(error) => return Some(Err(error)),
                    Step::NeedMore | Step::End => return None,
                }
            },
        };
        let entry = self.framer.take(found, self.rest);
        self.rest = &self.rest[found.len..];
        Some(Ok(entry))
    }
}

/// A push parser, for bytes that arrive in pieces of any size.
///
/// A record is handed out once the first word after it has arrived, or after [`Self::finish`]:
/// that word is what shows a record whose end was lost.
///
/// ```
/// # let log = b"\x14\x00\x02\xEE\0\0\0\0\0\0\0\0\0\0\x01\x03\x01\0\0\0";
/// let mut parser = pmclog::Parser::new();
/// let mut records = 0;
/// for piece in log.chunks(7) {
///     parser.feed(piece);
///     while let Some(entry) = parser.next_entry() {
///         println!("{:?}", entry?.record());
///         records += 1;
///     }
/// }
/// parser.finish();
/// while parser.next_entry().transpose()?.is_some() {
///     records += 1;
/// }
/// assert_eq!(records, 1);
/// # Ok::<(), pmclog::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct Parser {
    framer: Framer,
    /// `buffer[start..end]` is still to be read.
    buffer: Vec<u8>,
    start: usize,
    end: usize,
    finished: bool,
}

impl Parser {
    /// A parser at the start of a log.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the next bytes of the log.
    pub fn feed(&mut self, bytes: &[u8]) {
        self.room(bytes.len()).copy_from_slice(bytes);
        self.end += bytes.len();
    }

    /// Says that no more bytes will come.
    pub fn finish(&mut self) {
        self.finished = true;
    }

    /// The next record, or `None` if more bytes are needed or the log has ended.
    pub fn next_entry(&mut self) -> Option<Result<Entry<'_>, Error>> {
        Some(self.find_next()?.map(|found| self.take(found)))
    }

    /// Makes room for `len` more bytes after the unread ones.
    fn room(&mut self, len: usize) -> &mut [u8] {
        if self.start > 0 {
            self.buffer.copy_within(self.start..self.end, 0);
            self.end -= self.start;
            self.start = 0;
        }
        if self.buffer.len() < self.end + len {
            self.buffer.resize(self.end + len, 0);
        }
        &mut self.buffer[self.end..self.end + len]
    }

    fn find_next(&mut self) -> Option<Result<Found, Error>> {
        loop {
            match self.framer.step(&self.buffer[self.start..self.end], self.finished) {
                Step::Record(found) => return Some(Ok(found)),
                Step::Skip(len) => self.start += len,
                Step::Error(error) => return Some(Err(error)),
                Step::NeedMore | Step::End => return None,
            }
        }
    }

    #[inline(always)]
    fn take(&mut self, found: Found) -> Entry<'_> {
        self.start += found.len;
        self.framer.take(found, &self.buffer[self.start - found.len..])
    }
}

/// The records of anything that can be read. It does its own buffering.
#[derive(Debug)]
pub struct Reader<R> {
    parser: Parser,
    source: R,
}

impl<R: Read> Reader<R> {
    /// A read is small enough to stay in a core's cache while it is decoded.
    const READ_LEN: usize = 128 << 10;

    /// Reads a whole log.
    pub fn new(source: R) -> Self {
        Self::resume(source, Checkpoint::default(), 0)
    }

    /// Reads from `source`, which starts with the record at `offset` in the log.
    pub fn resume(source: R, checkpoint: Checkpoint, offset: u64) -> Self {
        let framer = Framer::resume(checkpoint.0, offset);
        Self { parser: Parser { framer, ..Parser::default() }, source }
    }

    /// The offset of the first byte that has been neither handed out nor reported.
    pub fn offset(&self) -> u64 {
        self.parser.framer.offset
    }

    /// What is needed to resume at [`Self::offset`].
    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint(self.parser.framer.state)
    }

    /// Like [`Records::take_plain_samples`], for those that begin before the offset `limit`.
    #[inline(always)]
    pub fn take_plain_samples(&mut self, limit: u64, visit: impl FnMut(PlainSample<'_>)) {
        let parser = &mut self.parser;
        let bytes = &parser.buffer[parser.start..parser.end];
        parser.start += parser.framer.plain_samples(bytes, limit, Reading::First, visit);
    }

    /// The next record, or `None` at the end.
    #[inline(always)]
    pub fn next_entry(&mut self) -> Option<Result<Entry<'_>, Error>> {
        let parser = &self.parser;
        let found = match parser.framer.followed_sample(&parser.buffer[parser.start..parser.end]) {
            Some(found) => found,
            None => match self.find_next()? {
                Ok(found) => found,
                Err(error) => return Some(Err(error)),
            },
        };
        Some(Ok(self.parser.take(found)))
    }

    fn find_next(&mut self) -> Option<Result<Found, Error>> {
        loop {
            let next = self.parser.find_next();
            if next.is_some() || self.parser.finished || self.parser.framer.stopped {
                return next;
            }
            match self.source.read(self.parser.room(Self::READ_LEN)) {
                Ok(0) => self.parser.finish(),
                Ok(len) => self.parser.end += len,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => {
                    self.parser.framer.stopped = true;
                    return Some(Err(Error { offset: self.offset(), skipped: 0, fault: Fault::Io(error) }));
                }
            }
        }
    }
}
