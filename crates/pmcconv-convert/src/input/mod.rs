//! An input as it comes: a file or a pipe, compressed or not. Nothing here knows a profile format.

pub(crate) mod blocks;
mod budget;
pub(crate) mod damage;
pub(crate) mod decompress;
pub(crate) mod lines;
mod packing_fault;
mod padding;
mod plain_file;
mod spool;
pub(crate) mod store;
pub(crate) mod stray_times;
mod stream;
pub(crate) mod strings;
pub(crate) mod text_head;
mod xz;
pub(crate) mod zstd;

use decompress::{Compression, Metered};
use packing_fault::PackingFault;
use plain_file::PlainFile;
use pmcconv_model::{Diagnostic, Error};
use std::fmt;
use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use store::Store;
use stream::Stream;
use text_head::{HEAD_LEN, TextHead};
use zstd::WrongChecksum;

/// A compressed file may have been compressed again, but one that unpacks to itself must not loop for ever.
const MAX_COMPRESSION_LAYERS: usize = 3;

/// An opened input of which only the first bytes have been read.
pub struct Input {
    head: Vec<u8>,
    rest: Rest,
    /// Why unpacking stopped inside the head, if it did.
    fault_in_head: Option<PackingFault>,
    progress: Arc<AtomicU64>,
    /// See [`Self::found_by_search`].
    pub(crate) is_found_by_search: bool,
}

/// What follows the head.
enum Rest {
    /// A plain file, which can be read in place.
    File {
        file: File,
        path: PathBuf,
    },
    Stream(Stream),
}

impl Input {
    /// Opens a file, a named pipe or a device. If it is compressed, it is unpacked.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let file = open_file(path)?;
        let metadata = file.metadata().map_err(error_at_start)?;
        if !metadata.is_file() {
            return Self::from_reader(file);
        }
        let mut head = Vec::new();
        (&file).take(HEAD_LEN as u64).read_to_end(&mut head).map_err(error_at_start)?;
        if Compression::of(&head).is_some() {
            return Self::from_reader(Cursor::new(head).chain(file));
        }
        Ok(Self::new(head, Rest::File { file, path: path.into() }))
    }

    /// Takes a stream, such as standard input. If it is compressed, it is unpacked.
    pub fn from_reader(reader: impl Read + Send + 'static) -> Result<Self, Error> {
        let packed = Metered::new(reader, None);
        let packed_len = packed.count.clone();
        let mut input = Self::from_plain_stream(Box::new(packed))?;
        for _ in 0..MAX_COMPRESSION_LAYERS {
            let Some(compression) = Compression::of(&input.head) else { break };
            let unpacked = Metered::new(compression.unpack(input.into_stream()), Some(packed_len.clone()));
            input = Self::from_plain_stream(Box::new(unpacked))?;
        }
        Ok(input)
    }

    /// Takes a file as it is, even if it begins like a compressed one, as raw addresses can.
    pub fn open_plain(path: &Path) -> Result<Self, Error> {
        Self::from_plain_stream(Box::new(open_file(path)?))
    }

    /// Reads the head. An error inside it is put off, so that what came before the error is kept.
    fn from_plain_stream(mut stream: Stream) -> Result<Self, Error> {
        let mut head = Vec::new();
        match stream.by_ref().take(HEAD_LEN as u64).read_to_end(&mut head) {
            Ok(_) => Ok(Self::new(head, Rest::Stream(stream))),
            Err(cause) if head.is_empty() => Err(error_at_start(cause)),
            Err(cause) => {
                let fault_in_head = PackingFault::of(&cause);
                let rest = Rest::Stream(Box::new(DeferredError(Some(cause))));
                Ok(Self { fault_in_head, ..Self::new(head, rest) })
            }
        }
    }

    fn new(head: Vec<u8>, rest: Rest) -> Self {
        Self { head, rest, fault_in_head: None, progress: Arc::default(), is_found_by_search: false }
    }

    /// Has each byte that is read added to `counter`. Most inputs are read twice.
    pub fn count_progress_in(&mut self, counter: Arc<AtomicU64>) {
        self.progress = counter;
    }

    /// Whether it begins with text. An empty input does not.
    pub fn is_text(&self) -> bool {
        let text = TextHead::new(&self.head).text;
        let is_binary = |byte: &u8| byte.is_ascii_control() && !byte.is_ascii_whitespace();
        !text.trim_ascii().is_empty() && !text.iter().any(is_binary)
    }

    /// Returns the error for a head of no known format, if a fault in its compression may be to blame.
    pub(crate) fn packing_error(&self) -> Option<Error> {
        self.fault_in_head.map(|fault| Error::Invalid(fault.in_unknown_head(self.head.len())))
    }

    pub(crate) fn head(&self) -> &[u8] {
        &self.head
    }

    /// Returns all the bytes, to be read once.
    pub(crate) fn into_stream(self) -> Stream {
        let rest = match self.rest {
            Rest::File { file, .. } => Box::new(file),
            Rest::Stream(stream) => stream,
        };
        Box::new(Cursor::new(self.head).chain(rest))
    }

    /// Returns all the bytes, to be read at will, and a warning if a stream broke off.
    pub(crate) fn into_store(self) -> Result<(Store, Option<Diagnostic>), Error> {
        if let Rest::File { file, path } = self.rest {
            let file = PlainFile::new(file, path).map_err(error_at_start)?;
            return Ok((Store::of_file(file, self.progress), None));
        }
        let progress = self.progress.clone();
        let (store, failure) = Store::spool(self.into_stream(), progress)?;
        let damage = failure.map(|cause| broken_stream(store.len(), cause)).transpose()?;
        Ok((store, damage))
    }

    /// Whether it is a file that is not compressed, so that [`Self::into_store`] neither copies nor waits.
    pub(crate) fn is_plain_file(&self) -> bool {
        matches!(self.rest, Rest::File { .. })
    }
}

impl fmt::Debug for Input {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Input").finish_non_exhaustive()
    }
}

/// A stream that gives one error and then ends.
struct DeferredError(Option<io::Error>);

impl Read for DeferredError {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0.take().map_or(Ok(0), Err)
    }
}

fn open_file(path: &Path) -> Result<File, Error> {
    File::open(path).map_err(|cause| Error::Invalid(cause.to_string()))
}

fn error_at_start(cause: io::Error) -> Error {
    if let Some(fault) = PackingFault::of(&cause) {
        return Error::Invalid(fault.at_start());
    }
    limit_error(&cause).unwrap_or(Error::Read { offset: 0, cause })
}

/// Returns the error for a stream that is sound, but takes more to unpack than there is or is allowed.
fn limit_error(cause: &io::Error) -> Option<Error> {
    match cause.kind() {
        io::ErrorKind::FileTooLarge => Some(Error::Invalid(cause.to_string())),
        io::ErrorKind::OutOfMemory => Some(Error::Invalid(format!(
            "unpacking it takes more memory than is free or allowed ({cause}); unpack it first"
        ))),
        _ => None,
    }
}

/// Turns a fault in a stream into a warning, so that what came before it is kept. Going past a limit or
/// running out of memory stays an error, since the rest of the stream is there to be read.
pub(crate) fn broken_stream(offset: u64, cause: io::Error) -> Result<Diagnostic, Error> {
    if let Some(error) = limit_error(&cause) {
        return Err(error);
    }
    if WrongChecksum::is_cause_of(&cause) {
        return Ok(Diagnostic::damage(cause.to_string()));
    }
    Ok(Diagnostic::damage(format!("the stream breaks off after {offset} bytes: {cause}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn binary_input_that_begins_like_utf16_is_left_alone() {
        for bytes in [b"\xFF\xFE\x40\x00\x01\xD8\x40\x00", b"\xFE\xFF\x40\x00\x01\xD8\x40\x00"] {
            let mut read = Vec::new();
            Input::from_reader(&bytes[..]).unwrap().into_stream().read_to_end(&mut read).unwrap();
            assert_eq!(read, bytes);
        }
    }
}
