//! An input's bytes, readable at any offset by any thread.

use pmcconv_model::Error;
use std::fs::File;
use std::io::{self, Read, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// A stream up to this size is not worth a temporary file.
const MEMORY_LEN: u64 = 8 << 20;

enum Bytes {
    /// Read with `pread`: a file that shrinks gives an error, where a mapping would give SIGBUS.
    File(File),
    Memory(Vec<u8>),
}

/// The length is fixed at opening, so a file that is still being written is read as far as it had come.
#[derive(Clone)]
pub(crate) struct Store {
    bytes: Arc<Bytes>,
    len: u64,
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
        let mut outcome = stream.by_ref().take(MEMORY_LEN).read_to_end(&mut buffer);
        if buffer.len() < MEMORY_LEN as usize {
            let len = buffer.len() as u64;
            return Ok((Self { bytes: Arc::new(Bytes::Memory(buffer)), len, progress }, outcome.err()));
        }
        let no_room = |cause| {
            let folder = std::env::temp_dir();
            Error::Invalid(format!(
                "cannot keep a temporary copy in {} (see TMPDIR): {cause}",
                folder.display()
            ))
        };
        let (mut file, mut len) = (tempfile::tempfile().map_err(no_room)?, 0);
        while !buffer.is_empty() {
            file.write_all(&buffer).map_err(no_room)?;
            len += buffer.len() as u64;
            buffer.clear();
            if outcome.is_ok() {
                outcome = stream.by_ref().take(1 << 20).read_to_end(&mut buffer);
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
            Bytes::File(file) => std::os::unix::fs::FileExt::read_exact_at(file, buffer, offset),
            Bytes::Memory(bytes) => bytes.get(offset as usize..).unwrap_or_default().read_exact(buffer),
        };
        read.map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => io::Error::other("the file shrank while it was being read"),
            _ => error,
        })
    }

    /// Up to `len` bytes from `offset`, read into the front of `buffer`.
    pub fn read<'a>(&self, offset: u64, len: usize, buffer: &'a mut Vec<u8>) -> Result<&'a [u8], Error> {
        let len = self.len.saturating_sub(offset).min(len as u64) as usize;
        if buffer.len() < len {
            buffer.resize(len, 0);
        }
        if len > 0 {
            self.read_exact_at(offset, &mut buffer[..len]).map_err(|cause| Error::Read { offset, cause })?;
        }
        Ok(&buffer[..len])
    }

    pub fn reader(&self, offset: u64) -> StoreReader {
        StoreReader { store: self.clone(), offset }
    }
}

pub(crate) struct StoreReader {
    store: Store,
    offset: u64,
}

impl Read for StoreReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.store.len.saturating_sub(self.offset).min(buffer.len() as u64) as usize;
        self.store.read_exact_at(self.offset, &mut buffer[..len])?;
        self.offset += len as u64;
        Ok(len)
    }
}
