//! The units of `.debug_info`, each of which is read when it is needed.
//!
//! The section is most of a file's DWARF, and most of it describes types. So it is left in the file where
//! that is possible, and a unit's bytes are dropped as soon as its tables have been made.

use super::sections::{self, Bytes, Sections};
use crate::headers::{Parsed, PlacedSections};
use gimli::{DebugInfo, DebugInfoOffset, Reader as _, RunTimeEndian, SectionId, UnitOffset};
use object::{CompressionFormat, Object, ObjectSection};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

/// A unit starts with its length, which takes this many bytes in 64-bit DWARF.
const LONGEST_LENGTH_FIELD: usize = 12;

pub(super) type Unit = gimli::Unit<Bytes>;

/// Where the bytes of `.debug_info` are.
pub(super) enum InfoSection {
    /// The section had to be unpacked or relocated.
    InMemory(Bytes),
    /// The file is opened for each read, since a profile can have more files than a process may hold open.
    InFile { path: PathBuf, start: u64, len: usize, endian: RunTimeEndian },
}

impl InfoSection {
    pub fn of(file: &Parsed<'_>, path: &Path, placed: Option<&PlacedSections>) -> Result<Self, String> {
        let name = SectionId::DebugInfo.name();
        let file_len = path.metadata().map_err(|error| error.to_string())?.len();
        if placed.is_none()
            && let Some(Ok(stored)) = file.section_by_name(name).map(|info| info.compressed_file_range())
            && stored.format == CompressionFormat::None
            && stored.offset.saturating_add(stored.compressed_size) <= file_len
            && let Ok(len) = stored.compressed_size.try_into()
        {
            let endian = sections::byte_order(file);
            return Ok(Self::InFile { path: path.into(), start: stored.offset, len, endian });
        }
        sections::read_named(file, Some(name), placed).map(Self::InMemory)
    }

    fn len(&self) -> usize {
        match self {
            Self::InMemory(bytes) => bytes.len(),
            Self::InFile { len, .. } => *len,
        }
    }

    /// `range` must lie in the section.
    fn read(&self, range: Range<usize>) -> gimli::Result<Bytes> {
        match self {
            Self::InMemory(bytes) => Ok(bytes.range(range)),
            Self::InFile { path, start, endian, .. } => {
                let bytes = read_at(path, start + range.start as u64, range.len())?;
                Ok(Bytes::new(bytes, *endian))
            }
        }
    }
}

fn read_at(path: &Path, offset: u64, len: usize) -> io::Result<Arc<[u8]>> {
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(offset))?;
    let mut bytes: Arc<[u8]> = std::iter::repeat_n(0, len).collect();
    file.read_exact(Arc::make_mut(&mut bytes))?;
    Ok(bytes)
}

struct Slot {
    /// Where the unit lies in the section.
    range: Range<usize>,
    /// A unit that another refers to is kept, since many more are likely to.
    kept: OnceLock<gimli::Result<Box<Unit>>>,
}

/// The units of a binary, a debug file or a supplement.
pub(super) struct Units {
    /// The sections that the units refer to.
    pub sections: Arc<Sections>,
    info: InfoSection,
    slots: Vec<Slot>,
}

impl Units {
    pub fn new(sections: Arc<Sections>, info: InfoSection) -> gimli::Result<Self> {
        let mut slots = Vec::new();
        let mut start = 0;
        while start < info.len() {
            let mut field = info.read(start..info.len().min(start + LONGEST_LENGTH_FIELD))?;
            let (len, format) = field.read_initial_length()?;
            let end = len.saturating_add(start + usize::from(format.initial_length_size()));
            if len == 0 || end > info.len() {
                return Err(gimli::Error::UnexpectedEof(field.offset_id()));
            }
            slots.push(Slot { range: start..end, kept: OnceLock::new() });
            start = end;
        }
        Ok(Self { sections, info, slots })
    }

    pub fn count(&self) -> usize {
        self.slots.len()
    }

    /// Reads a unit anew. Its header takes it for the first in the section.
    pub fn read(&self, index: usize) -> gimli::Result<Unit> {
        let bytes = self.info.read(self.slots[index].range.clone())?;
        self.sections.unit(DebugInfo::from(bytes).header_from_offset(DebugInfoOffset(0))?)
    }

    /// The index of the unit that holds `offset`.
    pub fn index_of(&self, offset: DebugInfoOffset) -> Option<usize> {
        let index = self.slots.partition_point(|slot| slot.range.end <= offset.0);
        (index < self.slots.len()).then_some(index)
    }

    /// The unit that holds the entry at `offset`, and where in it the entry is.
    pub fn follow(&self, offset: DebugInfoOffset) -> gimli::Result<(&Unit, UnitOffset)> {
        let index = self.index_of(offset).ok_or(gimli::Error::NoEntryAtGivenOffset(offset.0 as u64))?;
        let slot = &self.slots[index];
        let unit = slot.kept.get_or_init(|| self.read(index).map(Box::new));
        Ok((unit.as_ref().map_err(|error| *error)?, UnitOffset(offset.0 - slot.range.start)))
    }
}
