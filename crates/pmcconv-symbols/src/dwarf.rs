//! Inlined functions and source lines.

use crate::headers::{Data, Headers, Parsed};
use crate::{Linking, SourceFrame};
use gimli::{EndianArcSlice, Reader as _, RunTimeEndian, SectionId};
use object::{Object, ObjectSection, ObjectSymbol, RelocationKind, RelocationTarget};
use std::ops::Range;
use std::sync::Arc;

/// For one section once unpacked. A kernel's largest has about 100 MB.
const MAX_SECTION_LEN: u64 = 4 << 30;
/// zlib cannot do better than this, and real debug information is nowhere near.
const MAX_COMPRESSION_RATIO: u64 = 1100;

pub(crate) struct Dwarf(addr2line::Context<EndianArcSlice<RunTimeEndian>>);

impl Dwarf {
    pub fn read(file: &Parsed<'_>, headers: &Headers) -> Result<Self, String> {
        let endian = if file.is_little_endian() { RunTimeEndian::Little } else { RunTimeEndian::Big };
        let placed = (headers.linking == Linking::Relocatable).then(|| headers.place_sections(file));
        let load = |id: SectionId| -> Result<_, String> {
            use SectionId::*;
            let unused = matches!(id, DebugLoc | DebugLocLists | DebugMacinfo | DebugMacro | DebugTypes);
            let bytes = match file.section_by_name(id.name()).filter(|_| !unused) {
                Some(section) => contents(file, &section, placed.as_deref())?,
                None => Arc::default(),
            };
            Ok(EndianArcSlice::new(bytes, endian))
        };
        addr2line::Context::from_dwarf(gimli::Dwarf::load(load)?).map(Self).map_err(|error| error.to_string())
    }

    /// Outermost first.
    pub fn frames(&self, address: u64) -> Vec<SourceFrame> {
        let mut frames = Vec::new();
        if let Ok(mut found) = self.0.find_frames(address).skip_all_loads() {
            while let Ok(Some(frame)) = found.next() {
                let name =
                    frame.function.and_then(|function| Some(function.name.to_slice().ok()?.into_owned()));
                let line = frame.location.and_then(|at| Some((at.file?.to_owned(), at.line.unwrap_or(0))));
                frames.push(SourceFrame { name, line });
            }
        }
        frames.reverse();
        frames
    }
}

fn contents<'a>(
    file: &Parsed<'a>,
    section: &object::Section<'a, '_, Data<'a>>,
    placed: Option<&[Option<Range<u64>>]>,
) -> Result<Arc<[u8]>, String> {
    let stored = section.compressed_data().map_err(|error| error.to_string())?;
    if stored.uncompressed_size > MAX_SECTION_LEN.min((stored.data.len() as u64 + 64) * MAX_COMPRESSION_RATIO)
    {
        return Err("a section claims an implausible size".into());
    }
    let mut bytes = stored.decompress().map_err(|error| error.to_string())?;
    let Some(placed) = placed else {
        return Ok(bytes.into());
    };
    for (offset, relocation) in section.relocations() {
        let (RelocationKind::Absolute, RelocationTarget::Symbol(index)) =
            (relocation.kind(), relocation.target())
        else {
            continue;
        };
        let len = usize::from(relocation.size() / 8).min(8);
        let field = bytes.to_mut().get_mut(offset as usize..).and_then(|rest| rest.get_mut(..len));
        let (Some(field), Ok(symbol)) = (field, file.symbol_by_index(index)) else {
            continue;
        };
        // References to other debug sections count from 0.
        let section = symbol.section_index().and_then(|index| placed.get(index.0)?.as_ref());
        let target = section.map_or(0, |section| section.start).wrapping_add(symbol.address());
        let value = target.wrapping_add_signed(relocation.addend());
        patch(field, value, relocation.has_implicit_addend(), file.is_little_endian());
    }
    Ok(bytes.into())
}

fn patch(field: &mut [u8], value: u64, add_to_field: bool, is_little_endian: bool) {
    let mut word = [0; 8];
    if !is_little_endian {
        field.reverse();
    }
    if add_to_field {
        word[..field.len()].copy_from_slice(field);
    }
    field.copy_from_slice(&u64::from_le_bytes(word).wrapping_add(value).to_le_bytes()[..field.len()]);
    if !is_little_endian {
        field.reverse();
    }
}
