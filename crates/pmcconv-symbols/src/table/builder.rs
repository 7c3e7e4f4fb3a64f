//! Gathering the names that a file and its debug file have for code.

use super::candidate::{Binding, Candidate, Kind, choose_functions, preferred};
use super::descriptors::Descriptors;
use super::lookup::SymbolTable;
use super::plt::{self, PltPart, Target};
use super::strings::{append, name_at};
use crate::headers::{Headers, Linking, Parsed};
use crate::machine::Family;
use crate::named_range::NamedRange;
use crate::{go_table, mini_debug_info};
use object::read::elf::{ElfFile, FileHeader, SectionHeader, Sym, SymbolTable as ElfSymbols};
use object::{File, Object, ObjectSymbol, ReadRef, SymbolKind, elf};
use std::collections::HashMap;

/// Stubs go unnamed once their names take this many bytes, since a damaged file can give all a long one.
const MAX_STUB_NAMES_LEN: usize = 1 << 26;
/// Labels that start so name no code: mapping symbols such as `$x`, the assembler's local labels, and
/// the linker's marks for the ends of a section.
const MARKER_PREFIXES: [&[u8]; 4] = [b"$", b".L", b"__start_", b"__stop_"];

/// Gathers the symbols of a file and then of its debug file.
#[derive(Default)]
pub(crate) struct SymbolTableBuilder {
    candidates: Vec<Candidate>,
    strings: Vec<u8>,
    /// The file's descriptors also serve the symbols of its debug file.
    descriptors: Option<Descriptors>,
    /// The PLT is named last, because an ifunc's symbol may be in the debug file.
    plt: Vec<PltPart>,
    /// Where the dynamic string table that [`Self::plt`] refers to starts among the strings.
    plt_strings: usize,
}

impl SymbolTableBuilder {
    pub fn add(&mut self, file: &Parsed<'_>, headers: &Headers) {
        self.add_symbols(file, headers);
        let is_stripped =
            !file.symbols().any(|symbol| symbol.kind() == SymbolKind::Text && symbol.is_definition());
        if is_stripped {
            self.add_what_stripping_leaves(file, headers);
        }
    }

    fn add_what_stripping_leaves(&mut self, file: &Parsed<'_>, headers: &Headers) {
        if let Some(bytes) = mini_debug_info::unpack(file)
            && let Ok(inner) = File::parse(bytes.as_slice())
        {
            self.add_symbols(&inner, headers);
        }
        for function in go_table::functions(file) {
            self.add_range(&function);
        }
    }

    fn add_symbols<'a, R: ReadRef<'a>>(&mut self, file: &File<'a, R>, headers: &Headers) {
        match file {
            File::Elf32(file) => self.add_elf(file, headers),
            File::Elf64(file) => self.add_elf(file, headers),
            _ => self.add_mach_o(file, headers),
        }
    }

    fn add_elf<'a, Elf: FileHeader, R: ReadRef<'a>>(
        &mut self,
        file: &ElfFile<'a, Elf, R>,
        headers: &Headers,
    ) {
        if self.descriptors.is_none() {
            self.descriptors = Descriptors::read(file);
        }
        self.add_elf_table(file, file.elf_symbol_table(), headers);
        let dynamic_strings = self.strings.len();
        self.add_elf_table(file, file.elf_dynamic_symbol_table(), headers);
        if self.plt.is_empty() && headers.linking != Linking::Relocatable {
            self.plt = plt::read(file);
            self.plt_strings = dynamic_strings;
        }
    }

    /// Takes the string table whole, which is far quicker than a read for each name.
    fn add_elf_table<'a, Elf: FileHeader, R: ReadRef<'a>>(
        &mut self,
        file: &ElfFile<'a, Elf, R>,
        table: &ElfSymbols<'a, Elf, R>,
        headers: &Headers,
    ) {
        let endian = file.endian();
        let sections = file.elf_section_table();
        let strings = sections.section(table.string_section()).and_then(|it| it.data(endian, file.data()));
        let Ok(strings) = strings else { return };
        let first_name = append(&mut self.strings, strings);
        let placed = headers.place_sections(file);
        let is_code = |index| {
            sections
                .section(index)
                .is_ok_and(|section| section.sh_flags(endian).0 & elf::SHF_EXECINSTR.0 != 0)
        };
        let machine = headers.machine;
        // On 32-bit ARM, the low bit of a symbol says that it is Thumb code, and is no part of the address.
        let thumb_bit = u64::from(machine.family == Some(Family::Arm) && !machine.is_wide);
        for (index, symbol) in table.enumerate() {
            let Some(kind) = kind_of(symbol) else { continue };
            let Ok(Some(section_index)) = table.symbol_section(endian, symbol, index) else { continue };
            let Some(section) = placed.get(section_index) else { continue };
            let name = symbol.st_name(endian) as usize;
            let is_nameless = strings.get(name).is_none_or(|&first| first == 0);
            if is_nameless {
                continue;
            }
            let origin = if headers.linking == Linking::Relocatable { section.start } else { 0 };
            let candidate = Candidate {
                start: origin.wrapping_add(symbol.st_value(endian).into()) & !thumb_bit,
                size: symbol.st_size(endian).into(),
                section_end: section.end,
                name: first_name + name,
                kind,
                binding: binding_of(symbol),
            };
            if kind != Kind::Label {
                self.candidates.extend(self.follow_descriptor(candidate, headers));
            } else if is_code(section_index)
                && section.contains(&candidate.start)
                && !is_marker(&strings[name..])
            {
                self.candidates.push(candidate);
            }
        }
    }

    /// Moves a symbol that points at a descriptor to its code. Any other stays as it is.
    fn follow_descriptor(&self, symbol: Candidate, headers: &Headers) -> Option<Candidate> {
        match self.descriptors.as_ref().and_then(|descriptors| descriptors.code_address(symbol.start)) {
            Some(start) => {
                Some(Candidate { start, section_end: headers.code_section_at(start)?.end, ..symbol })
            }
            None => Some(symbol),
        }
    }

    fn add_mach_o<'a>(&mut self, file: &impl Object<'a>, headers: &Headers) {
        let placed = headers.place_sections(file);
        for symbol in file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text) {
            let name = symbol.name_bytes().unwrap_or_default();
            if let Some(section) = symbol.section_index().and_then(|index| placed.get(index))
                && !name.is_empty()
            {
                self.candidates.push(Candidate {
                    start: symbol.address(),
                    size: 0,
                    section_end: section.end,
                    // Mach-O puts an underscore before every C name.
                    name: append(&mut self.strings, name.strip_prefix(b"_").unwrap_or(name)),
                    kind: Kind::Function,
                    binding: if symbol.is_local() { Binding::Local } else { Binding::Global },
                });
            }
        }
    }

    fn add_range(&mut self, range: &NamedRange) {
        self.candidates.push(Candidate {
            start: range.addresses.start,
            size: range.addresses.end.saturating_sub(range.addresses.start),
            section_end: range.addresses.end,
            name: append(&mut self.strings, &range.name),
            kind: Kind::Synthetic,
            binding: Binding::Local,
        });
    }

    /// Where the best name of each ifunc starts among the strings, by the address of its resolver.
    fn ifunc_names(&self) -> HashMap<u64, usize> {
        let mut ifuncs: Vec<_> =
            self.candidates.iter().filter(|it| it.kind == Kind::Ifunc).copied().collect();
        ifuncs.sort_unstable_by_key(|ifunc| ifunc.start);
        let best =
            ifuncs.chunk_by(|a, b| a.start == b.start).map(|aliases| preferred(aliases, &self.strings));
        best.map(|ifunc| (ifunc.start, ifunc.name)).collect()
    }

    /// Names the parts of the PLT as `objdump -d` does, but a stub for an ifunc after that ifunc if it can.
    fn name_plt(&mut self) {
        let ifunc_names = self.ifunc_names();
        let strings_limit = self.strings.len() + MAX_STUB_NAMES_LEN;
        for PltPart { addresses, target } in std::mem::take(&mut self.plt) {
            let name = match target {
                Target::Symbol(name) => stub_name(name_at(&self.strings, self.plt_strings + name)),
                Target::Resolver(resolver) => match ifunc_names.get(&resolver) {
                    Some(&name) => stub_name(name_at(&self.strings, name)),
                    None => stub_name(format!("*ABS*+{resolver:#x}").as_bytes()),
                },
                Target::Section(name) => name.into(),
            };
            self.add_range(&NamedRange { name, addresses });
            if self.strings.len() > strings_limit {
                break;
            }
        }
    }

    pub fn finish(mut self) -> SymbolTable {
        self.name_plt();
        SymbolTable::new(choose_functions(self.candidates, &self.strings), self.strings)
    }
}

fn kind_of(symbol: &impl Sym) -> Option<Kind> {
    match symbol.st_type() {
        elf::STT_FUNC => Some(Kind::Function),
        elf::STT_GNU_IFUNC => Some(Kind::Ifunc),
        elf::STT_NOTYPE => Some(Kind::Label),
        _ => None,
    }
}

fn binding_of(symbol: &impl Sym) -> Binding {
    match symbol.st_bind() {
        elf::STB_GLOBAL => Binding::Global,
        elf::STB_WEAK => Binding::Weak,
        _ => Binding::Local,
    }
}

fn is_marker(label: &[u8]) -> bool {
    MARKER_PREFIXES.iter().any(|prefix| label.starts_with(prefix))
}

/// The suffix takes the place of a symbol's version, as in `memcpy@@GLIBC_2.14`.
fn stub_name(function: &[u8]) -> Vec<u8> {
    let unversioned = memchr::memchr(b'@', function).map_or(function, |at| &function[..at]);
    [unversioned, b"@plt"].concat()
}
