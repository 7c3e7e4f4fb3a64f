//! Function symbols by address.

use crate::headers::{Data, Headers, Parsed};
use crate::{Family, Linking};
use object::read::elf::{ElfFile, FileHeader, SectionHeader, Sym};
use object::{File, Object, ObjectSymbol, SymbolKind, elf};
use prefetch_index::prefetch_index;
use std::ops::Range;

/// Longer names are cut.
pub(crate) const MAX_NAME_LEN: usize = 1 << 16;
/// How many symbols inside one function are looked past to find it.
const NESTING: usize = 16;

#[derive(Clone, Copy)]
struct Candidate {
    start: u64,
    size: u64,
    section_end: u64,
    name: usize,
    /// 0 global, 1 weak, 2 local.
    binding: u8,
}

/// Gathers the symbols of a file and of its debug file.
#[derive(Default)]
pub(crate) struct TableBuilder {
    candidates: Vec<Candidate>,
    strings: Vec<u8>,
}

#[derive(Clone, Copy)]
struct Function {
    start: u64,
    end: u64,
    /// Where it starts among the strings.
    name: usize,
}

pub(crate) struct Table {
    /// By start.
    functions: Vec<Function>,
    strings: Vec<u8>,
    /// For each `1 << shift` bytes from the first function on, how many have started at the first.
    /// A binary search of all would miss the cache at most of its steps.
    started: Vec<u32>,
    shift: u32,
}

fn name_at(strings: &[u8], at: usize) -> &[u8] {
    let rest = strings.get(at..).unwrap_or_default();
    let rest = &rest[..rest.len().min(MAX_NAME_LEN)];
    memchr::memchr(0, rest).map_or(rest, |nul| &rest[..nul])
}

impl TableBuilder {
    pub fn add(&mut self, file: &Parsed<'_>, headers: &Headers) {
        let placed = headers.place_sections(file);
        match file {
            File::Elf32(file) => self.add_elf(file, headers, &placed),
            File::Elf64(file) => self.add_elf(file, headers, &placed),
            _ => self.add_mach_o(file, &placed),
        }
    }

    /// Takes each string table whole, which is far quicker than a read for each name.
    fn add_elf<'a, Elf: FileHeader>(
        &mut self,
        file: &ElfFile<'a, Elf, Data<'a>>,
        headers: &Headers,
        placed: &[Option<Range<u64>>],
    ) {
        let (endian, machine) = (file.endian(), headers.machine);
        let thumb_bit = u64::from(machine.family == Some(Family::Arm) && !machine.is_wide);
        for table in [file.elf_symbol_table(), file.elf_dynamic_symbol_table()] {
            let section = file.elf_section_table().section(table.string_section());
            let Ok(strings) = section.and_then(|section| section.data(endian, file.data())) else {
                continue;
            };
            let first_name = self.strings.len();
            self.strings.extend_from_slice(strings);
            self.strings.push(0);
            for (index, symbol) in table.enumerate().filter(|(_, symbol)| symbol.st_type() == elf::STT_FUNC) {
                let section = table.symbol_section(endian, symbol, index).ok().flatten();
                let name = symbol.st_name(endian) as usize;
                let (Some(Some(section)), Some(1..)) =
                    (section.and_then(|at| placed.get(at.0)), strings.get(name))
                else {
                    continue;
                };
                let origin = if headers.linking == Linking::Relocatable { section.start } else { 0 };
                let bindings = [elf::STB_GLOBAL, elf::STB_WEAK];
                self.candidates.push(Candidate {
                    start: origin.wrapping_add(symbol.st_value(endian).into()) & !thumb_bit,
                    size: symbol.st_size(endian).into(),
                    section_end: section.end,
                    name: first_name + name,
                    binding: bindings.iter().position(|&binding| binding == symbol.st_bind()).unwrap_or(2)
                        as u8,
                });
            }
        }
    }

    fn add_mach_o(&mut self, file: &Parsed<'_>, placed: &[Option<Range<u64>>]) {
        for symbol in file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text) {
            let section = symbol.section_index().and_then(|index| placed.get(index.0));
            if let (Some(Some(section)), Ok(name @ [_, ..])) = (section, symbol.name_bytes()) {
                let (start, section_end, binding) =
                    (symbol.address(), section.end, 2 * u8::from(symbol.is_local()));
                self.candidates.push(Candidate {
                    start,
                    size: 0,
                    section_end,
                    name: self.strings.len(),
                    binding,
                });
                // Mach-O puts an underscore before every C name.
                self.strings.extend(name.strip_prefix(b"_").unwrap_or(name));
                self.strings.push(0);
            }
        }
    }

    pub fn finish(self) -> Table {
        let Self { mut candidates, strings } = self;
        candidates.sort_unstable_by_key(|candidate| candidate.start);
        let preference = |candidate: &&Candidate| {
            let name = name_at(&strings, candidate.name);
            (name.iter().take_while(|&&byte| byte == b'_').count(), candidate.binding, name.len(), name)
        };
        let mut functions = Vec::with_capacity(candidates.len());
        let mut groups = candidates.chunk_by(|a, b| a.start == b.start).peekable();
        while let Some(aliases) = groups.next() {
            let chosen = match aliases {
                [only] => only,
                _ => aliases.iter().min_by_key(preference).unwrap_or(&aliases[0]),
            };
            let end = match aliases.iter().map(|alias| alias.size).max() {
                Some(size @ 1..) => chosen.start.saturating_add(size),
                _ => groups.peek().map_or(u64::MAX, |next| next[0].start).min(chosen.section_end),
            };
            functions.push(Function { start: chosen.start, end, name: chosen.name });
        }
        Table::new(functions, strings)
    }
}

impl Table {
    fn new(functions: Vec<Function>, strings: Vec<u8>) -> Self {
        let (first, last) =
            functions.first().zip(functions.last()).map_or((0, 0), |(a, b)| (a.start, b.start));
        let shift = ((last - first) / (functions.len().max(2) as u64 - 1)).max(1).ilog2();
        let mut started = Vec::new();
        for (before, function) in (0..).zip(&functions) {
            started.resize((function.start - first).div_ceil(1 << shift) as usize, before);
        }
        started.extend([functions.len() as u32; 2]);
        Self { functions, strings, started, shift }
    }

    #[inline]
    fn step(&self, address: u64) -> Option<usize> {
        let distance = address.checked_sub(self.functions.first()?.start)?;
        Some((distance >> self.shift).min(self.started.len() as u64 - 2) as usize)
    }

    /// How many functions start at or before `address`.
    #[inline]
    fn started_by(&self, address: u64) -> usize {
        self.step(address).map_or(0, |step| {
            let (before, after) = (self.started[step] as usize, self.started[step + 1] as usize);
            before + self.functions[before..after].partition_point(|function| function.start <= address)
        })
    }

    #[inline]
    pub fn prefetch(&self, address: u64) {
        if let Some(step) = self.step(address) {
            let next = self.started[step] as usize;
            prefetch_index(&self.functions, next.wrapping_sub(1));
            prefetch_index(&self.functions, next);
        }
    }

    /// `address` should have been prefetched.
    #[inline]
    pub fn prefetch_name(&self, address: u64) {
        if let Some(function) = self.functions.get(self.started_by(address).wrapping_sub(1)) {
            prefetch_index(&self.strings, function.name);
        }
    }

    fn index(&self, address: u64) -> Option<usize> {
        let started = self.started_by(address);
        (started.saturating_sub(NESTING)..started).rfind(|&index| address < self.functions[index].end)
    }

    /// The stretch around `address` in which no function starts or, as far as it matters, ends.
    pub fn extent(&self, address: u64) -> Range<u64> {
        let (started, later) = self.functions.split_at(self.started_by(address));
        let mut extent =
            started.last().map_or(0, |last| last.start)..later.first().map_or(u64::MAX, |next| next.start);
        for function in started.iter().rev().take(NESTING) {
            if address < function.end {
                return extent.start..extent.end.min(function.end);
            }
            extent.start = extent.start.max(function.end);
        }
        extent
    }

    /// The start and name of the function at `address`.
    pub fn find(&self, address: u64) -> Option<(u64, &[u8])> {
        self.index(address)
            .map(|index| (self.functions[index].start, name_at(&self.strings, self.functions[index].name)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_extent_has_one_function_throughout_even_where_symbols_nest() {
        let functions = [10..60, 20..30, 25..40, 45..46, 70..80, 80..81, 100..120];
        let table = Table::new(
            functions.clone().map(|Range { start, end }| Function { start, end, name: 0 }).into(),
            vec![0],
        );
        for address in 0..130 {
            let innermost = functions.iter().rposition(|function| function.contains(&address));
            let extent = table.extent(address);
            assert!(extent.contains(&address));
            for other in extent.start..extent.end.min(130) {
                assert_eq!((table.index(other), table.extent(other)), (innermost, extent.clone()));
            }
        }
        assert_eq!([table.extent(42), table.extent(65), table.extent(75)], [40..45, 60..70, 70..80]);
    }
}
