//! A copy of a stream, which can be read again.
//!
//! A short stream stays in memory and a long one gets a temporary file, while the budgets last. All further
//! streams share one temporary file. These files have no names, so nothing is left however the process ends.

use super::budget::{DESCRIPTORS, MEMORY, Share};
use pmcconv_model::Error;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError, Weak};

/// A stream shorter than this is not worth a temporary file.
const MAX_LEN_IN_MEMORY: u64 = 8 << 20;
/// A longer stream is copied this many bytes at a time.
const COPY_LEN: u64 = 1 << 20;

pub(super) struct Spool {
    place: Place,
    pub len: u64,
    /// What the place takes of a budget.
    _share: Option<Share>,
}

enum Place {
    Memory(Vec<u8>),
    OwnFile(File),
    SharedFile { shared: Arc<SharedFile>, start: u64 },
}

/// Holds many streams, one after another. It vanishes with the last of them.
struct SharedFile {
    file: File,
    len: AtomicU64,
}

impl SharedFile {
    fn get() -> io::Result<Arc<Self>> {
        static CURRENT: Mutex<Weak<SharedFile>> = Mutex::new(Weak::new());
        let mut current = CURRENT.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(shared) = current.upgrade() {
            return Ok(shared);
        }
        let shared = Arc::new(Self { file: tempfile::tempfile()?, len: AtomicU64::new(0) });
        *current = Arc::downgrade(&shared);
        Ok(shared)
    }
}

impl Spool {
    /// Copies a stream. If reading fails, what came before is kept and the error returned with it.
    pub fn new(mut stream: impl Read) -> Result<(Self, Option<io::Error>), Error> {
        let mut buffer = Vec::new();
        let mut outcome = stream.by_ref().take(MAX_LEN_IN_MEMORY).read_to_end(&mut buffer);
        if buffer.len() < MAX_LEN_IN_MEMORY as usize {
            return Ok((Self::of_bytes(buffer), outcome.err()));
        }
        let file = tempfile::tempfile().map_err(no_room)?;
        let mut len = 0;
        while !buffer.is_empty() {
            file.write_all_at(&buffer, len).map_err(no_room)?;
            len += buffer.len() as u64;
            buffer.clear();
            if outcome.is_ok() {
                outcome = stream.by_ref().take(COPY_LEN).read_to_end(&mut buffer);
            }
        }
        Ok((Self::of_file(file, len).map_err(no_room)?, outcome.err()))
    }

    fn of_bytes(mut bytes: Vec<u8>) -> Self {
        bytes.shrink_to_fit();
        let share = MEMORY.take(bytes.len());
        let is_in_budget = share.is_some();
        let spool = Self { len: bytes.len() as u64, place: Place::Memory(bytes), _share: share };
        // A short stream needs no temporary folder, so it stays in memory if there is none.
        if is_in_budget { spool } else { spool.copy_to_shared_file().unwrap_or(spool) }
    }

    fn of_file(file: File, len: u64) -> io::Result<Self> {
        let share = DESCRIPTORS.take(1);
        let is_in_budget = share.is_some();
        let spool = Self { place: Place::OwnFile(file), len, _share: share };
        if is_in_budget { Ok(spool) } else { spool.copy_to_shared_file() }
    }

    fn copy_to_shared_file(&self) -> io::Result<Self> {
        let shared = SharedFile::get()?;
        let start = shared.len.fetch_add(self.len, Ordering::Relaxed);
        let mut buffer = Vec::new();
        for offset in (0..self.len).step_by(COPY_LEN as usize) {
            buffer.resize(COPY_LEN.min(self.len - offset) as usize, 0);
            self.read_exact_at(&mut buffer, offset)?;
            shared.file.write_all_at(&buffer, start + offset)?;
        }
        Ok(Self { place: Place::SharedFile { shared, start }, len: self.len, _share: None })
    }

    pub fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        if buffer.len() as u64 > self.len.saturating_sub(offset) {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        match &self.place {
            Place::Memory(bytes) => bytes.get(offset as usize..).unwrap_or_default().read_exact(buffer),
            Place::OwnFile(file) => file.read_exact_at(buffer, offset),
            Place::SharedFile { shared, start } => shared.file.read_exact_at(buffer, start + offset),
        }
    }
}

fn no_room(cause: io::Error) -> Error {
    let folder = std::env::temp_dir();
    Error::Invalid(format!("cannot keep a temporary copy in {} (see TMPDIR): {cause}", folder.display()))
}
