//! Reading a stretch of code from its file.

use super::instruction::{MAX_CODE_LEN, NoCode};
use crate::headers::Headers;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

/// No instruction of any architecture is longer.
const MAX_INSTRUCTION_LEN: u64 = 15;

/// The bytes at some addresses.
pub(super) struct Code {
    pub addresses: Range<u64>,
    /// They go on past the addresses where the section does, so that the last instruction is whole.
    bytes: Vec<u8>,
}

impl Code {
    /// Reads as much of `wanted` as lies in the section of its start.
    pub fn read(path: &Path, headers: &Headers, wanted: Range<u64>) -> Result<Self, NoCode> {
        let start = wanted.start;
        let segment = headers.code().find(|it| it.addresses.contains(&start)).ok_or(NoCode::Absent)?;
        let section = headers.code_section_at(start).unwrap_or(&segment.addresses);
        let skipped = start - segment.addresses.start;
        let available = segment.file_len.saturating_sub(skipped).min(section.end - start);
        let is_left_out = headers.section_at(start).is_some_and(|it| it.is_executable && !it.is_in_file);
        if available == 0 || is_left_out {
            return Err(NoCode::Absent);
        }
        let len = wanted.end.saturating_sub(start).min(available);
        if len > MAX_CODE_LEN {
            return Err(NoCode::TooLarge);
        }
        let offset = segment.file_offset.saturating_add(skipped);
        let bytes = read_at(path, offset, available.min(len + MAX_INSTRUCTION_LEN))
            .map_err(|error| NoCode::Unreadable(error.to_string()))?;
        let Some(own) = bytes.get(..len as usize) else {
            return Err(NoCode::Unreadable("the file is cut short".into()));
        };
        if len > 0 && own.iter().all(|&byte| byte == 0) {
            return Err(NoCode::Zeros);
        }
        Ok(Self { addresses: start..start + len, bytes })
    }

    /// The bytes from `address` on, which must be one of its addresses.
    pub fn at(&self, address: u64) -> &[u8] {
        &self.bytes[(address - self.addresses.start) as usize..]
    }
}

fn read_at(path: &Path, offset: u64, len: u64) -> io::Result<Vec<u8>> {
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(offset))?;
    let mut bytes = Vec::new();
    file.take(len).read_to_end(&mut bytes)?;
    Ok(bytes)
}
