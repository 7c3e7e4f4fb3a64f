//! Which FreeBSD release a kernel was built from.

use crate::headers::Parsed;
use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};

/// The kernel's variable that holds its `__FreeBSD_version`.
const RELEASE_VARIABLE: &[u8] = b"osreldate";
/// The section of the note that holds a file's `__FreeBSD_version`.
const ABI_NOTE_SECTION: &str = ".note.tag";
/// The length of that note's three header words, which its owner's name follows.
const NOTE_HEADER_LEN: usize = 12;
const ABI_NOTE_OWNER: &[u8] = b"FreeBSD\0";
const NT_FREEBSD_ABI_TAG: u32 = 1;

type Word = [u8; size_of::<u32>()];

/// The file's `__FreeBSD_version`. A debug file has the variable's symbol but not its value.
pub(crate) fn freebsd_release(file: &Parsed<'_>) -> Option<u32> {
    let release = from_variable(file).or_else(|| from_abi_note(file))?;
    (release != 0).then_some(release)
}

fn from_variable(file: &Parsed<'_>) -> Option<u32> {
    let len = size_of::<Word>() as u64;
    // Each name costs a read of the file, so it is compared last.
    let symbol = file.dynamic_symbols().chain(file.symbols()).find(|symbol| {
        symbol.kind() == SymbolKind::Data
            && symbol.size() == len
            && symbol.name_bytes() == Ok(RELEASE_VARIABLE)
    })?;
    let section = file.section_by_index(symbol.section_index()?).ok()?;
    let bytes = section.data_range(symbol.address(), len).ok()??;
    Some(number(file, bytes.first_chunk()?))
}

fn from_abi_note(file: &Parsed<'_>) -> Option<u32> {
    let notes = file.section_by_name(ABI_NOTE_SECTION)?.data().ok()?;
    let (header, rest) = notes.split_at_checked(NOTE_HEADER_LEN)?;
    let description = rest.strip_prefix(ABI_NOTE_OWNER)?;
    if number(file, header.last_chunk()?) != NT_FREEBSD_ABI_TAG {
        return None;
    }
    Some(number(file, description.first_chunk()?))
}

fn number(file: &Parsed<'_>, word: &Word) -> u32 {
    if file.is_little_endian() { u32::from_le_bytes(*word) } else { u32::from_be_bytes(*word) }
}
