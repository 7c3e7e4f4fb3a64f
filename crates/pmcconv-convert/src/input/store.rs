//! An input's bytes, readable at any offset by any thread.

use super::plain_file::PlainFile;
use super::spool::Spool;
use pmcconv_model::Error;
use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

enum Bytes {
    InPlace(PlainFile),
    Copied(Spool),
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
    pub(super) fn of_file(file: PlainFile, progress: Arc<AtomicU64>) -> Self {
        Self { len: file.len(), bytes: Arc::new(Bytes::InPlace(file)), progress }
    }

    /// Copies a stream aside. If reading fails, what came before is kept and the error returned with it.
    pub fn spool(stream: impl Read, progress: Arc<AtomicU64>) -> Result<(Self, Option<io::Error>), Error> {
        let (spool, failure) = Spool::new(stream)?;
        Ok((Self { len: spool.len, bytes: Arc::new(Bytes::Copied(spool)), progress }, failure))
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn read_exact_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.progress.fetch_add(buffer.len() as u64, Ordering::Relaxed);
        match &*self.bytes {
            Bytes::InPlace(file) => file.read_exact_at(buffer, offset),
            Bytes::Copied(spool) => spool.read_exact_at(buffer, offset),
        }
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
