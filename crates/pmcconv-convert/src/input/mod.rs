//! An input as it comes: a file or a pipe, compressed or not.

pub(crate) mod blocks;
pub(crate) mod damage;
pub(crate) mod decompress;
pub(crate) mod lines;
pub(crate) mod store;
pub(crate) mod strings;

use crate::input::decompress::{Metered, Packing, Stream};
use crate::input::store::Store;
use pmcconv_model::{Diagnostic, Error};
use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

/// Enough to tell any format.
const HEAD_LEN: u64 = 1 << 16;
/// Text in UTF-16, in a compressed file that was compressed again.
const MAX_LAYERS: usize = 3;

/// An opened input of which only the first bytes have been read.
pub struct Input {
    head: Vec<u8>,
    rest: Rest,
    progress: Arc<AtomicU64>,
}

impl std::fmt::Debug for Input {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Input").finish_non_exhaustive()
    }
}

enum Rest {
    /// A plain file and its length, which can be read in place.
    File(File, u64),
    Stream(Stream),
}

/// Gives an error that was met while looking ahead, once its place is reached.
struct Failure(Option<io::Error>);

impl Read for Failure {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0.take().map_or(Ok(0), Err)
    }
}

fn at_start(cause: io::Error) -> Error {
    Error::Read { offset: 0, cause }
}

/// Splits off the head. An error inside it is put off, unless nothing came before it.
fn look_ahead(mut stream: Stream) -> Result<(Vec<u8>, Stream), Error> {
    let mut head = Vec::new();
    match stream.by_ref().take(HEAD_LEN).read_to_end(&mut head) {
        Ok(_) => Ok((head, stream)),
        Err(cause) if head.is_empty() => Err(at_start(cause)),
        Err(cause) => Ok((head, Box::new(Failure(Some(cause))))),
    }
}

impl Input {
    /// Opens a file, a named pipe or a device.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let file = File::open(path).map_err(|cause| Error::Invalid(cause.to_string()))?;
        let metadata = file.metadata().map_err(at_start)?;
        if !metadata.is_file() {
            return Self::from_reader(file);
        }
        let mut head = Vec::new();
        (&file).take(HEAD_LEN).read_to_end(&mut head).map_err(at_start)?;
        if Packing::of(&head).is_some() {
            return Self::from_reader(Cursor::new(head).chain(file));
        }
        Ok(Self { head, rest: Rest::File(file, metadata.len()), progress: Arc::default() })
    }

    /// Takes a stream, such as standard input.
    pub fn from_reader(reader: impl Read + Send + 'static) -> Result<Self, Error> {
        let packed = Metered::new(reader, None);
        let packed_len = packed.count.clone();
        let (mut head, mut rest) = look_ahead(Box::new(packed))?;
        for _ in 0..MAX_LAYERS {
            if let Some(packing) = Packing::of(&head) {
                let unpacked = packing.unpack(Box::new(Cursor::new(head).chain(rest)));
                (head, rest) = look_ahead(Box::new(Metered::new(unpacked, Some(packed_len.clone()))))?;
            }
        }
        Ok(Self { head, rest: Rest::Stream(rest), progress: Arc::default() })
    }

    /// Takes a file as it is, even if it begins like a compressed one, as raw addresses can.
    pub fn open_plain(path: &Path) -> Result<Self, Error> {
        let file = File::open(path).map_err(|cause| Error::Invalid(cause.to_string()))?;
        let (head, rest) = look_ahead(Box::new(file))?;
        Ok(Self { head, rest: Rest::Stream(rest), progress: Arc::default() })
    }

    /// Has each byte that is read added to `counter`. Most inputs are read twice.
    pub fn count_progress_in(&mut self, counter: Arc<AtomicU64>) {
        self.progress = counter;
    }

    pub(crate) fn head(&self) -> &[u8] {
        &self.head
    }

    pub(crate) fn into_stream(self) -> Stream {
        let rest = match self.rest {
            Rest::File(file, _) => Box::new(file),
            Rest::Stream(stream) => stream,
        };
        Box::new(Cursor::new(self.head).chain(rest))
    }

    /// All the bytes, and a warning if a stream broke off.
    pub(crate) fn into_store(self) -> Result<(Store, Option<Diagnostic>), Error> {
        if let Rest::File(file, len) = self.rest {
            return Ok((Store::of_file(file, len, self.progress), None));
        }
        let progress = self.progress.clone();
        let (store, failure) = Store::spool(self.into_stream(), progress)?;
        let damage = failure.map(|cause| broken_stream(store.len(), cause)).transpose()?;
        Ok((store, damage))
    }
}

/// What came before a fault in a stream is kept, unless the fault is a limit.
pub(crate) fn broken_stream(offset: u64, cause: io::Error) -> Result<Diagnostic, Error> {
    match cause.kind() {
        io::ErrorKind::FileTooLarge => Err(Error::Invalid(cause.to_string())),
        _ => Ok(Diagnostic::damage(format!("the stream breaks off after {offset} bytes: {cause}"))),
    }
}
