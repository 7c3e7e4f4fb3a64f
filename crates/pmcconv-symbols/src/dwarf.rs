//! Inlined functions and source lines.

use crate::headers::{Data, Headers, Linking, Parsed, PlacedSections};
use gimli::{EndianArcSlice, Reader as _, RunTimeEndian, SectionId};
use object::{Object, ObjectSection, ObjectSymbol, RelocationKind, RelocationTarget};
use std::sync::Arc;

/// This limits one section once it is unpacked. A kernel's largest has about 100 MB.
const MAX_SECTION_LEN: u64 = 4 << 30;
/// zlib cannot do better than this, and real debug information is nowhere near.
const MAX_COMPRESSION_RATIO: u64 = 1100;
/// These bytes are added to a packed size before the ratio is applied, to spare tiny sections.
const COMPRESSION_SLACK: u64 = 64;

/// A function that debug information places at an address.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourceFrame {
    /// The function's name, which is mangled if the compiler mangled it.
    pub name: Option<Vec<u8>>,
    /// The file and line reached in it.
    pub line: Option<(String, u32)>,
}

/// A file's debug information, held in memory.
pub(crate) struct Dwarf {
    sections: Arc<gimli::Dwarf<EndianArcSlice<RunTimeEndian>>>,
    context: addr2line::Context<EndianArcSlice<RunTimeEndian>>,
    /// Whether a lookup met data that it could not read.
    has_failed: bool,
    /// Whether a lookup found nothing.
    has_missed: bool,
}

impl Dwarf {
    pub fn read(file: &Parsed<'_>, headers: &Headers) -> Result<Self, String> {
        let endian = if file.is_little_endian() { RunTimeEndian::Little } else { RunTimeEndian::Big };
        let placed = (headers.linking == Linking::Relocatable).then(|| headers.place_sections(file));
        let load = |id: SectionId| -> Result<_, String> {
            use SectionId::*;
            let is_unused = matches!(id, DebugLoc | DebugLocLists | DebugMacinfo | DebugMacro | DebugTypes);
            let bytes = match file.section_by_name(id.name()) {
                Some(section) if !is_unused => contents(file, &section, placed.as_ref())?,
                _ => Arc::default(),
            };
            Ok(EndianArcSlice::new(bytes, endian))
        };
        let sections = Arc::new(gimli::Dwarf::load(load)?);
        let context =
            addr2line::Context::from_arc_dwarf(sections.clone()).map_err(|error| error.to_string())?;
        Ok(Self { sections, context, has_failed: false, has_missed: false })
    }

    /// The functions at `address`, outermost first.
    pub fn frames(&mut self, address: u64) -> Vec<SourceFrame> {
        let mut frames = Vec::new();
        self.has_failed |= self.append_frames(address, &mut frames).is_err();
        self.has_missed |= frames.is_empty();
        frames.reverse();
        frames
    }

    fn append_frames(&self, address: u64, frames: &mut Vec<SourceFrame>) -> gimli::Result<()> {
        let mut found = self.context.find_frames(address).skip_all_loads()?;
        while let Some(frame) = found.next()? {
            let name = frame.function.and_then(|function| Some(function.name.to_slice().ok()?.into_owned()));
            let line = frame.location.and_then(|at| Some((at.file?.to_owned(), at.line.unwrap_or(0))));
            frames.push(SourceFrame { name, line });
        }
        Ok(())
    }

    /// Whether damage may have cost a lookup its answer. addr2line passes over a unit that it cannot read
    /// without a word, so the units are checked once an address has been in none of them.
    pub fn is_damaged(&self) -> bool {
        self.has_failed || (self.has_missed && self.check_units().is_err())
    }

    fn check_units(&self) -> gimli::Result<()> {
        let mut headers = self.sections.units();
        while let Some(header) = headers.next()? {
            self.sections.unit(header)?;
        }
        Ok(())
    }
}

/// A section's bytes, unpacked. A relocatable module's are also relocated to its `placed` sections.
fn contents<'a>(
    file: &Parsed<'a>,
    section: &object::Section<'a, '_, Data<'a>>,
    placed: Option<&PlacedSections>,
) -> Result<Arc<[u8]>, String> {
    let stored = section.compressed_data().map_err(|error| error.to_string())?;
    let plausible_len = (stored.data.len() as u64 + COMPRESSION_SLACK) * MAX_COMPRESSION_RATIO;
    if stored.uncompressed_size > MAX_SECTION_LEN.min(plausible_len) {
        return Err("a section claims an implausible size".into());
    }
    let mut bytes = stored.decompress().map_err(|error| error.to_string())?;
    let Some(placed) = placed else {
        return Ok(bytes.into());
    };
    for (offset, relocation) in section.relocations() {
        let RelocationTarget::Symbol(index) = relocation.target() else {
            continue;
        };
        if relocation.kind() != RelocationKind::Absolute {
            continue;
        }
        let Ok(symbol) = file.symbol_by_index(index) else {
            continue;
        };
        let bits = u32::from(relocation.size()).min(u64::BITS);
        let len = (bits / u8::BITS) as usize;
        let Some(field) = bytes.to_mut().get_mut(offset as usize..).and_then(|rest| rest.get_mut(..len))
        else {
            continue;
        };
        // References to other debug sections count from 0.
        let section = symbol.section_index().and_then(|index| placed.get(index));
        let target = section.map_or(0, |section| section.start).wrapping_add(symbol.address());
        let value = target.wrapping_add_signed(relocation.addend());
        patch(field, value, relocation.has_implicit_addend(), file.is_little_endian());
    }
    Ok(bytes.into())
}

/// Stores `value` in a field of up to eight bytes, or adds it to what the field holds.
fn patch(field: &mut [u8], value: u64, add_to_field: bool, is_little_endian: bool) {
    let mut word = [0; size_of::<u64>()];
    if !is_little_endian {
        field.reverse();
    }
    if add_to_field {
        word[..field.len()].copy_from_slice(field);
    }
    let sum = u64::from_le_bytes(word).wrapping_add(value);
    field.copy_from_slice(&sum.to_le_bytes()[..field.len()]);
    if !is_little_endian {
        field.reverse();
    }
}
