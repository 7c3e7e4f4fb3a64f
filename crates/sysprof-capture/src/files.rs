//! Embedded files: joining their chunks and unpacking them.

use crate::decode::RawFrame;
use crate::error::{Error, Fault};
use crate::frame::{Body, FrameType};
use crate::raw::CHUNK_DATA_OFFSET;
use indexmap::IndexSet;
use std::io::Read;

/// A file inside a capture.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct EmbeddedFile {
    /// The path as it is stored. One that ends in `.gz` stands for the path without that.
    pub path: Vec<u8>,
    /// The stored size.
    pub size: u64,
    /// Whether its last chunk was seen.
    pub is_complete: bool,
    chunks: Vec<Chunk>,
}

/// Where one chunk's data lie in the capture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Chunk {
    offset: u64,
    len: usize,
}

/// An index of the embedded files, built from frames in file order. It holds none of their data.
/// Of several files with one path, the first counts.
#[derive(Clone, Debug, Default)]
pub struct Files {
    files: Vec<EmbeddedFile>,
    /// The path of each of `files`, at the same index.
    paths: IndexSet<Vec<u8>>,
}

impl Files {
    /// Notes `frame` if it is a file chunk.
    pub fn add(&mut self, frame: &RawFrame<'_>) -> Result<(), Error> {
        if frame.frame_type() != FrameType::FILE_CHUNK {
            return Ok(());
        }
        let Body::FileChunk { path, is_last, data } = frame.decode()?.body else {
            return Ok(());
        };
        let (index, is_new) = self.paths.insert_full(path.to_vec());
        if is_new {
            self.files.push(EmbeddedFile {
                path: path.to_vec(),
                size: 0,
                is_complete: false,
                chunks: Vec::new(),
            });
        }
        let file = &mut self.files[index];
        if !file.is_complete {
            file.chunks.push(Chunk { offset: frame.offset() + CHUNK_DATA_OFFSET as u64, len: data.len() });
            file.size += data.len() as u64;
            file.is_complete = is_last;
        }
        Ok(())
    }

    /// The files, in the order of their first chunks.
    pub fn list(&self) -> &[EmbeddedFile] {
        &self.files
    }

    /// The file stored as `path`, or else as `path` with `.gz`.
    pub fn find(&self, path: &[u8]) -> Option<&EmbeddedFile> {
        let index =
            self.paths.get_index_of(path).or_else(|| self.paths.get_index_of(&[path, b".gz"].concat()))?;
        Some(&self.files[index])
    }

    /// The contents of `path`, unpacked if only `path` with `.gz` is stored. `read_at` fills a buffer
    /// from an offset in the capture. Fails if the contents exceed `limit` bytes.
    pub fn extract(
        &self,
        path: &[u8],
        limit: u64,
        mut read_at: impl FnMut(u64, &mut [u8]) -> std::io::Result<()>,
    ) -> Result<Option<Vec<u8>>, Error> {
        let Some(file) = self.find(path) else {
            return Ok(None);
        };
        let error = |fault| Error::new(file.chunks.first().map_or(0, |chunk| chunk.offset), 0, fault);
        if file.size > limit {
            return Err(error(Fault::FileTooLarge(limit)));
        }
        let mut stored = vec![0; file.size as usize];
        let mut at = 0;
        for &Chunk { offset, len } in &file.chunks {
            read_at(offset, &mut stored[at..at + len]).map_err(|cause| error(Fault::Io(cause)))?;
            at += len;
        }
        if file.path == path {
            return Ok(Some(stored));
        }
        gunzip(&stored, limit).map(Some).map_err(error)
    }
}

fn gunzip(packed: &[u8], limit: u64) -> Result<Vec<u8>, Fault> {
    // Measuring first keeps a bomb from filling memory before it is refused.
    let unpacker = || flate2::read::MultiGzDecoder::new(packed).take(limit.saturating_add(1));
    let len = std::io::copy(&mut unpacker(), &mut std::io::sink()).map_err(Fault::Gzip)?;
    if len > limit {
        return Err(Fault::FileTooLarge(limit));
    }
    let mut unpacked = vec![0; len as usize];
    unpacker().read_exact(&mut unpacked).map_err(Fault::Gzip)?;
    Ok(unpacked)
}
