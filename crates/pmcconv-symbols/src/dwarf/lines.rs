//! The source lines of one unit.

use super::sections::Bytes;
use gimli::{FileEntry, LineProgramHeader, UnitRef};
use std::ops::Range;
use std::sync::Arc;

/// A line of one of a unit's files.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Place {
    /// This is an index into the unit's files, and need not be a valid one.
    pub file: u32,
    pub line: u32,
}

impl Place {
    pub fn new(file: Option<u64>, line: u64) -> Self {
        Self { file: file.and_then(|file| file.try_into().ok()).unwrap_or(u32::MAX), line: line as u32 }
    }
}

/// The code from `address` to the next row comes from `place`.
struct Row {
    address: u64,
    place: Place,
}

/// The rows of code that has no gaps.
struct Sequence {
    addresses: Range<u64>,
    rows: Range<usize>,
}

#[derive(Default)]
pub(super) struct LineTable {
    /// Before DWARF 5 there is no file 0.
    files: Vec<Option<Arc<str>>>,
    /// They are sorted by their starts.
    sequences: Vec<Sequence>,
    rows: Vec<Row>,
}

impl LineTable {
    pub fn read(unit: UnitRef<'_, Bytes>) -> gimli::Result<Self> {
        let mut table = Self::default();
        let Some(program) = unit.line_program.clone() else {
            return Ok(table);
        };
        let mut program = program.rows();
        let mut first_row = 0;
        while let Some((_, row)) = program.next_row()? {
            if row.end_sequence() {
                table.end_sequence(first_row, row.address());
                first_row = table.rows.len();
                continue;
            }
            let place = Place::new(Some(row.file_index()), row.line().map_or(0, u64::from));
            if table.rows[first_row..].last().is_none_or(|last| last.place != place) {
                table.rows.push(Row { address: row.address(), place });
            }
        }
        table.rows.shrink_to_fit();
        table.sequences.sort_by_key(|sequence| sequence.addresses.start);

        let header = program.header();
        if header.version() < 5 {
            table.files.push(None);
        }
        for file in header.file_names() {
            table.files.push(Some(path_of(file, header, unit)?.into()));
        }
        Ok(table)
    }

    fn end_sequence(&mut self, first_row: usize, end: u64) {
        if let Some(first) = self.rows.get(first_row)
            && first.address < end
        {
            self.sequences.push(Sequence { addresses: first.address..end, rows: first_row..self.rows.len() });
        }
    }

    /// The addresses that have lines.
    pub fn ranges(&self) -> impl Iterator<Item = Range<u64>> {
        self.sequences.iter().map(|sequence| sequence.addresses.clone())
    }

    pub fn find(&self, address: u64) -> Option<Place> {
        let started = self.sequences.partition_point(|sequence| sequence.addresses.start <= address);
        let sequence = self.sequences[..started].last().filter(|last| address < last.addresses.end)?;
        let rows = &self.rows[sequence.rows.clone()];
        rows[..rows.partition_point(|row| row.address <= address)].last().map(|row| row.place)
    }

    pub fn file(&self, place: Place) -> Option<&Arc<str>> {
        self.files.get(place.file as usize)?.as_ref()
    }
}

fn path_of(
    file: &FileEntry<Bytes>,
    header: &LineProgramHeader<Bytes>,
    unit: UnitRef<'_, Bytes>,
) -> gimli::Result<String> {
    let mut path = String::new();
    append(&mut path, unit.comp_dir.as_deref().unwrap_or_default());
    // Folder 0 is the one in which the compiler ran.
    if file.directory_index() != 0
        && let Some(folder) = file.directory(header)
    {
        append(&mut path, &unit.attr_string(folder)?);
    }
    append(&mut path, &unit.attr_string(file.path_name())?);
    Ok(path)
}

/// The paths are those of the machine that compiled the code, so `std::path` does not apply.
fn append(path: &mut String, part: &[u8]) {
    let is_absolute = matches!(part, [b'/' | b'\\', ..] | [_, b':', b'/' | b'\\', ..]);
    if is_absolute {
        path.clear();
    } else if !path.is_empty() && !path.ends_with(['/', '\\']) {
        path.push('/');
    }
    path.push_str(&String::from_utf8_lossy(part));
}
