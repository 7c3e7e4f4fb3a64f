//! What a file's relocations and symbols say of the places that its code refers to.
//!
//! An amd64 kernel module is a relocatable object, and an i386 one is a shared object whose code the
//! loader patches. In both, only a relocation tells which function of the kernel a call goes to.

use crate::headers::{Headers, Linking, Parsed, PlacedSections};
use crate::machine::Family;
use crate::table::{append, dynamic_relocations, name_at, section_relocations};
use object::read::elf::{Crel, ElfFile, FileHeader, SectionHeader, Sym, SymbolTable};
use object::{File, ReadRef, SymbolIndex, elf};
use std::collections::HashMap;
use std::ops::Range;

/// What a relocation's addend is added to.
#[derive(Clone, Copy)]
pub(super) enum Base {
    /// A symbol, whose name is for [`Linkage::name`]. It has no address if another file defines it.
    Symbol {
        name: usize,
        address: Option<u64>,
    },
    /// A place with no name, such as the start of a section.
    Address(u64),
    Unknown,
}

impl Base {
    pub fn address(self) -> Option<u64> {
        match self {
            Self::Symbol { address, .. } => address,
            Self::Address(address) => Some(address),
            Self::Unknown => None,
        }
    }
}

/// A field of an instruction that the loader fills in.
pub(super) struct Relocation {
    pub address: u64,
    pub base: Base,
    pub is_via_got: bool,
    /// On i386 there is none, and the field itself holds the addend.
    addend: Option<i64>,
    /// Whether the processor adds the field to the address of the next instruction.
    is_from_next_instruction: bool,
}

impl Relocation {
    /// How far the place meant is from the base, given the bytes from the field to the instruction's end.
    pub fn offset_from_base(&self, field: &[u8]) -> i64 {
        let held = field.first_chunk().map_or(0, |&bytes| i32::from_le_bytes(bytes));
        let addend = self.addend.unwrap_or(held.into());
        if self.is_from_next_instruction { addend.wrapping_add(field.len() as i64) } else { addend }
    }
}

struct Variable {
    addresses: Range<u64>,
    name: usize,
}

#[derive(Default)]
pub(crate) struct Linkage {
    /// They are sorted by address, as the variables are.
    relocations: Vec<Relocation>,
    variables: Vec<Variable>,
    /// What each slot of the global offset table points at.
    got_slots: HashMap<u64, Base>,
    strings: Vec<u8>,
}

impl Linkage {
    pub(crate) fn read(file: &Parsed<'_>, headers: &Headers) -> Self {
        let mut linkage = Self::default();
        match file {
            File::Elf32(file) => linkage.add(file, headers),
            File::Elf64(file) => linkage.add(file, headers),
            _ => {}
        }
        linkage.relocations.sort_by_key(|relocation| relocation.address);
        linkage.variables.sort_by_key(|variable| variable.addresses.start);
        linkage
    }

    /// The first relocation at any of these addresses.
    pub(super) fn relocation_in(&self, addresses: Range<u64>) -> Option<&Relocation> {
        let first = self.relocations.partition_point(|relocation| relocation.address < addresses.start);
        self.relocations.get(first).filter(|relocation| relocation.address < addresses.end)
    }

    /// The start and name of the variable at `address`.
    pub(super) fn variable(&self, address: u64) -> Option<(u64, &[u8])> {
        let started = self.variables.partition_point(|variable| variable.addresses.start <= address);
        let variable = self.variables[..started].last().filter(|it| it.addresses.contains(&address))?;
        Some((variable.addresses.start, self.name(variable.name)))
    }

    pub(super) fn got_slot(&self, address: u64) -> Option<Base> {
        self.got_slots.get(&address).copied()
    }

    pub(super) fn name(&self, name: usize) -> &[u8] {
        name_at(&self.strings, name)
    }

    fn add<'a, Elf: FileHeader, R: ReadRef<'a>>(&mut self, file: &ElfFile<'a, Elf, R>, headers: &Headers) {
        let placed = headers.place_sections(file);
        let symbols = self.add_symbols(file, file.elf_symbol_table(), headers, &placed);
        let dynamic_symbols = self.add_symbols(file, file.elf_dynamic_symbol_table(), headers, &placed);
        if headers.linking == Linking::Relocatable {
            self.add_section_relocations(file, headers, &placed, &symbols);
        } else {
            self.add_dynamic_relocations(file, headers, &dynamic_symbols);
        }
    }

    /// Keeps a table's variables, and returns all its symbols by index.
    fn add_symbols<'a, Elf: FileHeader, R: ReadRef<'a>>(
        &mut self,
        file: &ElfFile<'a, Elf, R>,
        table: &SymbolTable<'a, Elf, R>,
        headers: &Headers,
        placed: &PlacedSections,
    ) -> Vec<Base> {
        let endian = file.endian();
        let strings = file.elf_section_table().section(table.string_section());
        let Ok(strings) = strings.and_then(|it| it.data(endian, file.data())) else { return Vec::new() };
        let first_name = append(&mut self.strings, strings);
        let mut bases = Vec::new();
        for (index, symbol) in table.symbols().iter().enumerate() {
            let section = table.symbol_section(endian, symbol, SymbolIndex(index)).ok().flatten();
            let address = section.and_then(|index| placed.get(index)).map(|section| {
                let origin = if headers.linking == Linking::Relocatable { section.start } else { 0 };
                origin.wrapping_add(symbol.st_value(endian).into())
            });
            let name_offset = symbol.st_name(endian) as usize;
            let is_nameless = strings.get(name_offset).is_none_or(|&first| first == 0);
            if is_nameless || symbol.st_type() == elf::STT_SECTION {
                bases.push(address.map_or(Base::Unknown, Base::Address));
                continue;
            }
            let name = first_name + name_offset;
            bases.push(Base::Symbol { name, address });
            let size: u64 = symbol.st_size(endian).into();
            if let Some(start) = address
                && symbol.st_type() == elf::STT_OBJECT
                && size > 0
            {
                self.variables.push(Variable { addresses: start..start.saturating_add(size), name });
            }
        }
        bases
    }

    fn add_section_relocations<'a, Elf: FileHeader, R: ReadRef<'a>>(
        &mut self,
        file: &ElfFile<'a, Elf, R>,
        headers: &Headers,
        placed: &PlacedSections,
        symbols: &[Base],
    ) {
        let endian = file.endian();
        let data = file.data();
        // A damaged file must not have its bytes read over and over.
        let mut unread = data.len().unwrap_or_default();
        for section in file.elf_section_table().iter() {
            if !matches!(section.sh_type(endian), elf::SHT_REL | elf::SHT_RELA) {
                continue;
            }
            let patched = placed.get(section.info_link(endian));
            let Some(code) = patched.filter(|it| headers.code_section_at(it.start).is_some()) else {
                continue;
            };
            let Some(rest) = unread.checked_sub(section.sh_size(endian).into()) else { continue };
            unread = rest;
            for entry in section_relocations(file, section) {
                let address = code.start.wrapping_add(entry.r_offset);
                if code.contains(&address) {
                    self.relocations.extend(relocation(headers, &entry, address, base_of(&entry, symbols)));
                }
            }
        }
    }

    fn add_dynamic_relocations<'a, Elf: FileHeader, R: ReadRef<'a>>(
        &mut self,
        file: &ElfFile<'a, Elf, R>,
        headers: &Headers,
        symbols: &[Base],
    ) {
        let tables =
            [".got", ".got.plt"].map(|name| headers.sections.iter().find(|it| it.name == name.as_bytes()));
        for entry in dynamic_relocations(file) {
            let address = entry.r_offset;
            let base = base_of(&entry, symbols);
            if tables.iter().flatten().any(|table| table.addresses.contains(&address)) {
                let is_relative = entry.symbol().is_none() && is_relative_type(headers, &entry);
                self.got_slots
                    .insert(address, if is_relative { Base::Address(entry.r_addend as u64) } else { base });
            } else if headers.code().any(|segment| segment.addresses.contains(&address)) {
                self.relocations.extend(relocation(headers, &entry, address, base));
            }
        }
    }
}

/// A relocation with no symbol counts from the file's address 0.
fn base_of(entry: &Crel, symbols: &[Base]) -> Base {
    match entry.symbol() {
        Some(index) => symbols.get(index.0).copied().unwrap_or(Base::Unknown),
        None => Base::Address(0),
    }
}

/// Whether the addend is an address in this file, and not that of an ifunc's resolver or of thread data.
fn is_relative_type(headers: &Headers, entry: &Crel) -> bool {
    match headers.machine.family {
        Some(Family::X86) => headers.machine.is_wide && entry.r_type == elf::R_X86_64_RELATIVE,
        _ => entry.r_type == elf::R_AARCH64_RELATIVE,
    }
}

fn relocation(headers: &Headers, entry: &Crel, address: u64, base: Base) -> Option<Relocation> {
    // Every architecture gives the type 0 to a relocation that does nothing.
    if entry.r_type == elf::R_X86_64_NONE {
        return None;
    }
    let is_x86 = headers.machine.family == Some(Family::X86);
    let is_i386 = is_x86 && !headers.machine.is_wide;
    let (is_via_got, is_from_next_instruction) = match entry.r_type {
        _ if !is_x86 => (false, false),
        elf::R_386_PC32 | elf::R_386_PLT32 if is_i386 => (false, true),
        elf::R_386_GOT32 | elf::R_386_GOT32X if is_i386 => (true, false),
        _ if is_i386 => (false, false),
        elf::R_X86_64_PC32 | elf::R_X86_64_PLT32 => (false, true),
        elf::R_X86_64_GOTPCREL | elf::R_X86_64_GOTPCRELX | elf::R_X86_64_REX_GOTPCRELX => (true, true),
        _ => (false, false),
    };
    let addend = if is_i386 { None } else { Some(entry.r_addend) };
    Some(Relocation { address, base, is_via_got, addend, is_from_next_instruction })
}
