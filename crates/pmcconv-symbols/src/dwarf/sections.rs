//! Reading DWARF's sections into memory.

use crate::headers::{Data, Parsed, PlacedSections};
use gimli::{EndianArcSlice, RunTimeEndian, SectionId};
use object::{Object, ObjectSection, ObjectSymbol, RelocationKind, RelocationTarget};
use std::sync::Arc;

/// This limits one section once it is unpacked. A kernel's largest has about 100 MB.
const MAX_SECTION_LEN: u64 = 4 << 30;
/// zlib cannot do better than this, and real debug information is nowhere near.
const MAX_COMPRESSION_RATIO: u64 = 1100;
/// These bytes are added to a packed size before the ratio is applied, to spare tiny sections.
const COMPRESSION_SLACK: u64 = 64;

pub(super) type Bytes = EndianArcSlice<RunTimeEndian>;
pub(super) type Sections = gimli::Dwarf<Bytes>;

/// Reads the sections of a binary, a debug file or a supplement, except for `.debug_info`.
pub(super) fn read(file: &Parsed<'_>, placed: Option<&PlacedSections>) -> Result<Sections, String> {
    Sections::load(|id| read_named(file, is_used(id).then(|| id.name()), placed))
}

/// Reads one section of a `.dwo` or `.dwp` file, where sections have other names and no relocations.
/// Unused sections are read too, since gimli checks a package's index against them.
pub(super) fn read_split(file: &Parsed<'_>, id: SectionId) -> Result<Bytes, String> {
    read_named(file, id.dwo_name(), None)
}

/// Wraps `bytes` for reading in the byte order of `file`.
pub(super) fn in_byte_order_of(file: &Parsed<'_>, bytes: Arc<[u8]>) -> Bytes {
    Bytes::new(bytes, byte_order(file))
}

pub(super) fn byte_order(file: &Parsed<'_>) -> RunTimeEndian {
    if file.is_little_endian() { RunTimeEndian::Little } else { RunTimeEndian::Big }
}

/// Variables, macros and types name no code, and their sections are large. Units are read one by one.
fn is_used(id: SectionId) -> bool {
    use SectionId::*;
    !matches!(id, DebugInfo | DebugLoc | DebugLocLists | DebugMacinfo | DebugMacro | DebugTypes)
}

/// A section that is absent or not asked for is empty.
pub(super) fn read_named(
    file: &Parsed<'_>,
    name: Option<&str>,
    placed: Option<&PlacedSections>,
) -> Result<Bytes, String> {
    let bytes = match name.and_then(|name| file.section_by_name(name)) {
        Some(section) => contents(file, &section, placed)?,
        None => Arc::default(),
    };
    Ok(in_byte_order_of(file, bytes))
}

/// A section's bytes, unpacked. A relocatable module's are also relocated to its `placed` sections.
pub(super) fn contents<'a>(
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
