//! A file that is read in place, and that must stay the same from the first pass to the last.

use super::budget::{DESCRIPTORS, Share};
use std::fs::{File, Metadata};
use std::hash::{DefaultHasher, Hasher};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::PathBuf;
use std::time::SystemTime;

/// A file that grew must still have this many of its first bytes, and of those that were its last.
const END_LEN: u64 = 4096;

pub(super) struct PlainFile {
    path: PathBuf,
    /// Without this, the file is opened again for each read.
    held: Option<HeldFile>,
    original: FileState,
    hash_of_ends: u64,
}

struct HeldFile {
    file: File,
    _descriptor: Share,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct FileState {
    device: u64,
    inode: u64,
    len: u64,
    modified: Option<SystemTime>,
}

impl FileState {
    fn of(metadata: &Metadata) -> Self {
        Self {
            device: metadata.dev(),
            inode: metadata.ino(),
            len: metadata.len(),
            modified: metadata.modified().ok(),
        }
    }
}

impl PlainFile {
    /// Takes the `file` that was opened at `path`.
    pub fn new(file: File, path: PathBuf) -> io::Result<Self> {
        let original = FileState::of(&file.metadata()?);
        Ok(Self {
            path: std::path::absolute(path)?,
            original,
            hash_of_ends: hash_ends(&file, original.len)?,
            held: DESCRIPTORS.take(1).map(|_descriptor| HeldFile { file, _descriptor }),
        })
    }

    /// Returns the length that it had at first.
    pub fn len(&self) -> u64 {
        self.original.len
    }

    /// Reads with `pread`, so a file that shrinks gives an error, where a mapping would give SIGBUS.
    pub fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        let file = match &self.held {
            Some(held) => &held.file,
            None => &self.reopen()?,
        };
        let read = file.read_exact_at(buffer, offset);
        // The check comes last, so that it also sees a change during the read.
        self.check_unchanged(file)?;
        read
    }

    fn reopen(&self) -> io::Result<File> {
        File::open(&self.path).map_err(|cause| self.fault(&format!("cannot be opened again: {cause}")))
    }

    /// A file may only grow, as a log does while it is recorded.
    fn check_unchanged(&self, file: &File) -> io::Result<()> {
        let original = self.original;
        let now = FileState::of(&file.metadata()?);
        if now == original {
            return Ok(());
        }
        if now.device != original.device || now.inode != original.inode {
            return Err(self.fault("was replaced while it was being read"));
        }
        if now.len < original.len {
            return Err(self.fault("shrank while it was being read"));
        }
        let has_grown = now.len > original.len && hash_ends(file, original.len)? == self.hash_of_ends;
        if has_grown { Ok(()) } else { Err(self.fault("changed while it was being read")) }
    }

    /// The message has the path, since the file may be one of many that are merged.
    fn fault(&self, what_happened: &str) -> io::Error {
        io::Error::other(format!("the file {what_happened} ({})", self.path.display()))
    }
}

/// Hashes both ends of the first `len` bytes.
fn hash_ends(file: &File, len: u64) -> io::Result<u64> {
    let end_len = len.min(END_LEN);
    let mut end = vec![0; end_len as usize];
    let mut hasher = DefaultHasher::new();
    for offset in [0, len - end_len] {
        file.read_exact_at(&mut end, offset)?;
        hasher.write(&end);
    }
    Ok(hasher.finish())
}
