//! What a file's relocations and symbols say of the places that its code refers to.
//!
//! An amd64 kernel module is a relocatable object, and an i386 one is a shared object whose code the
//! loader patches. In both, only a relocation tells which function of the kernel a call goes to.

use super::relocation::{Base, Relocation, slot_contents};
use crate::headers::{Headers, Linking, Parsed, PlacedSections};
use crate::table::{append, dynamic_relocations, name_at, section_relocations};
use object::read::elf::{Crel, ElfFile, FileHeader, SectionHeader, Sym, SymbolTable};
use object::{File, ReadRef, SymbolIndex, elf};
use std::collections::HashMap;
use std::ops::Range;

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
        let sections = file.elf_section_table();
        for section in sections.iter() {
            if !matches!(section.sh_type(endian), elf::SHT_REL | elf::SHT_RELA) {
                continue;
            }
            let patched = section.info_link(endian);
            let is_code =
                sections.section(patched).is_ok_and(|it| it.sh_flags(endian).0 & elf::SHF_EXECINSTR.0 != 0);
            let Some(code) = placed.get(patched) else { continue };
            if !is_code {
                continue;
            }
            let Some(rest) = unread.checked_sub(section.sh_size(endian).into()) else { continue };
            unread = rest;
            for entry in section_relocations(file, section) {
                let address = code.start.wrapping_add(entry.r_offset);
                if code.contains(&address) {
                    let base = base_of(&entry, symbols);
                    self.relocations.extend(Relocation::new(headers.machine, &entry, address, base));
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
                self.got_slots.insert(address, slot_contents(headers.machine, &entry, base));
            } else if headers.code().any(|segment| segment.addresses.contains(&address)) {
                self.relocations.extend(Relocation::new(headers.machine, &entry, address, base));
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
