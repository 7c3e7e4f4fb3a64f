//! An input's bytes, readable at any offset by any thread.

use pmcconv_model::Error;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::unix::fs::FileExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// A stream shorter than this is not worth a temporary file.
const MAX_LEN_IN_MEMORY: u64 = 8 << 20;
/// A longer stream is copied this many bytes at a time.
const COPY_LEN: u64 = 1 << 20;

enum Bytes {
    /// The file is read with `pread`, so one that shrinks gives an error, where a mapping would give SIGBUS.
    File(File),
    Memory(Vec<u8>),
}

/// The bytes of an input. The length is fixed at opening, so a file that is still being written is read
/// as far as it had come.
#[derive(Clone)]
pub(crate) struct Store {
    bytes: Arc<Bytes>,
    len: u64,
    /// This counts the bytes that are read.
    progress: Arc<AtomicU64>,
}

impl Store {
    pub fn of_file(file: File, len: u64, progress: Arc<AtomicU64>) -> Self {
        Self { bytes: Arc::new(Bytes::File(file)), len, progress }
    }

    /// Copies a stream aside. If reading fails, what came before is kept and the error returned with it.
    /// The temporary file has no name, so nothing is left behind however the process ends.
    pub fn spool(
        mut stream: impl Read,
        progress: Arc<AtomicU64>,
    ) -> Result<(Self, Option<io::Error>), Error> {
        let mut buffer = Vec::new();
        let mut outcome = stream.by_ref().take(MAX_LEN_IN_MEMORY).read_to_end(&mut buffer);
        if buffer.len() < MAX_LEN_IN_MEMORY as usize {
            let len = buffer.len() as u64;
            return Ok((Self { bytes: Arc::new(Bytes::Memory(buffer)), len, progress }, outcome.err()));
        }
        let mut file = tempfile::tempfile().map_err(no_room)?;
        let mut len = 0;
        while !buffer.is_empty() {
            file.write_all(&buffer).map_err(no_room)?;
            len += buffer.len() as u64;
            buffer.clear();
            if outcome.is_ok() {
                outcome = stream.by_ref().take(COPY_LEN).read_to_end(&mut buffer);
            }
        }
        Ok((Self::of_file(file, len, progress), outcome.err()))
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn read_exact_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.progress.fetch_add(buffer.len() as u64, Ordering::Relaxed);
        let read = match &*self.bytes {
            Bytes::File(file) => file.read_exact_at(buffer, offset),
            Bytes::Memory(bytes) => bytes.get(offset as usize..).unwrap_or_default().read_exact(buffer),
        };
        read.map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => io::Error::other("the file shrank while it was being read"),
            _ => error,
        })
    }

    /// Reads `len` bytes from `offset` into the front of `buffer`, or as many as there are.
    pub fn read<'a>(&self, offset: u64, len: usize, buffer: &'a mut Vec<u8>) -> Result<&'a [u8], Error> {
        let len = self.available(offset, len);
        if buffer.len() < len {
            buffer.resize(len, 0);
        }
        if len > 0 {
            self.read_exact_at(offset, &mut buffer[..len]).map_err(|cause| Error::Read { offset, cause })?;
        }
        Ok(&buffer[..len])
    }

    /// Returns how many of the `len` bytes from `offset` exist.
    fn available(&self, offset: u64, len: usize) -> usize {
        self.len.saturating_sub(offset).min(len as u64) as usize
    }

    pub fn reader(&self, offset: u64) -> StoreReader {
        StoreReader { store: self.clone(), offset }
    }
}

fn no_room(cause: io::Error) -> Error {
    let folder = std::env::temp_dir();
    Error::Invalid(format!("cannot keep a temporary copy in {} (see TMPDIR): {cause}", folder.display()))
}

/// Reads a [`Store`] from some offset to its end.
pub(crate) struct StoreReader {
    store: Store,
    offset: u64,
}

impl Read for StoreReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.store.available(self.offset, buffer.len());
        self.store.read_exact_at(self.offset, &mut buffer[..len])?;
        self.offset += len as u64;
        Ok(len)
    }
}
