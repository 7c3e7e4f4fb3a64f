//! The stubs of the procedure linkage table (PLT), through which code calls other files and ifuncs.
//!
//! A stub's code gives its slot in the GOT, and the slot's relocation gives the function. The order of the
//! relocations is not used, because it differs among linkers. So a file without its code has no stubs.

use super::relocations::dynamic_relocations;
use super::stub_code::StubDecoder;
use object::read::elf::{Crel, ElfFile, FileHeader, Sym};
use object::{Architecture, Object, ObjectSection, ReadRef, elf};
use std::collections::HashMap;
use std::ops::Range;

const SECTIONS: [&str; 5] = [".plt", ".plt.sec", ".plt.bnd", ".plt.got", ".iplt"];

/// What a part of the PLT is named after.
#[derive(Clone, Copy)]
pub(super) enum Target {
    /// The stub calls the function whose name is at this offset in the dynamic string table.
    Symbol(usize),
    /// The stub calls the ifunc whose resolver is at this address.
    Resolver(u64),
    /// The code is in this section and in no stub. It is the header, or other code for lazy binding.
    Section(&'static str),
}

/// A stub, or the code between two stubs.
pub(super) struct PltPart {
    pub addresses: Range<u64>,
    pub target: Target,
}

/// Code that looks like a stub. It is one if its slot has a relocation.
struct Stub {
    addresses: Range<u64>,
    slot: u64,
}

struct PltSection {
    name: &'static str,
    addresses: Range<u64>,
    stubs: Vec<Stub>,
}

/// Cuts the file's PLT sections into parts.
pub(super) fn read<'a, Elf: FileHeader, R: ReadRef<'a>>(file: &ElfFile<'a, Elf, R>) -> Vec<PltPart> {
    let Some(decoder) = decoder(file) else { return Vec::new() };
    let sections: Vec<_> = SECTIONS.iter().filter_map(|name| read_section(file, name, decoder)).collect();
    let targets = targets_by_slot(file, &sections);
    let mut parts = Vec::new();
    for section in sections {
        let between_stubs = |addresses| PltPart { addresses, target: Target::Section(section.name) };
        let mut named_until = section.addresses.start;
        for stub in section.stubs {
            if let Some(&Some(target)) = targets.get(&stub.slot) {
                parts.push(between_stubs(named_until..stub.addresses.start));
                named_until = stub.addresses.end;
                parts.push(PltPart { addresses: stub.addresses, target });
            }
        }
        parts.push(between_stubs(named_until..section.addresses.end));
    }
    parts.retain(|part| !part.addresses.is_empty());
    parts
}

fn decoder<'a>(file: &impl Object<'a>) -> Option<StubDecoder> {
    match file.architecture() {
        Architecture::X86_64 | Architecture::X86_64_X32 => Some(StubDecoder::Amd64),
        Architecture::I386 => {
            // With `-z now`, GNU ld puts the PLT's slots at the start of `.got`.
            let got = file.section_by_name(".got.plt").or_else(|| file.section_by_name(".got"))?;
            Some(StubDecoder::I386 { got: got.address() })
        }
        Architecture::Aarch64 => Some(StubDecoder::Arm64),
        _ => None,
    }
}

fn read_section<'a>(file: &impl Object<'a>, name: &'static str, decoder: StubDecoder) -> Option<PltSection> {
    let section = file.section_by_name(name)?;
    let code = section.data().ok()?;
    if code.iter().all(|&byte| byte == 0) {
        return None;
    }
    let addresses = section.address()..section.address().checked_add(code.len() as u64)?;
    let mut stubs = Vec::new();
    let mut offset = 0;
    while offset < code.len() {
        let start = addresses.start + offset as u64;
        match decoder.decode(&code[offset..], start) {
            Some(stub) if stub.len <= code.len() - offset => {
                stubs.push(Stub { addresses: start..start + stub.len as u64, slot: stub.slot });
                offset += stub.len;
            }
            _ => offset += decoder.alignment(),
        }
    }
    Some(PltSection { name, addresses, stubs })
}

/// Reads relocations until the slot of every stub has had one.
fn targets_by_slot<'a, Elf: FileHeader, R: ReadRef<'a>>(
    file: &ElfFile<'a, Elf, R>,
    sections: &[PltSection],
) -> HashMap<u64, Option<Target>> {
    // Sorted slots turn away nearly all of a large program's relocations faster than a hash would.
    let mut slots: Vec<_> =
        sections.iter().flat_map(|section| &section.stubs).map(|stub| stub.slot).collect();
    slots.sort_unstable();
    slots.dedup();
    let of_stubs = dynamic_relocations(file).filter(|entry| slots.binary_search(&entry.r_offset).is_ok());
    of_stubs.take(slots.len()).map(|entry| (entry.r_offset, target(file, &entry))).collect()
}

fn target<'a, Elf: FileHeader, R: ReadRef<'a>>(
    file: &ElfFile<'a, Elf, R>,
    relocation: &Crel,
) -> Option<Target> {
    if let Some(index) = relocation.symbol() {
        let symbol = file.elf_dynamic_symbol_table().symbol(index).ok()?;
        return Some(Target::Symbol(symbol.st_name(file.endian()) as usize));
    }
    let resolver = match (file.architecture(), relocation.r_type) {
        (Architecture::I386, elf::R_386_IRELATIVE) => i386_addend(file, relocation.r_offset)?,
        (Architecture::X86_64 | Architecture::X86_64_X32, elf::R_X86_64_IRELATIVE)
        | (Architecture::Aarch64, elf::R_AARCH64_IRELATIVE) => relocation.r_addend as u64,
        _ => return None,
    };
    Some(Target::Resolver(resolver))
}

/// On i386, a relocation's addend is kept in the slot itself.
fn i386_addend<'a>(file: &impl Object<'a>, slot: u64) -> Option<u64> {
    let mut tables = [".got.plt", ".got"].into_iter().filter_map(|name| file.section_by_name(name));
    let bytes = tables.find_map(|table| table.data_range(slot, size_of::<u32>() as u64).ok().flatten())?;
    Some(u32::from_le_bytes(bytes.try_into().ok()?).into())
}
