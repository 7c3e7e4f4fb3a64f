//! Function symbols by address.

use crate::headers::{Data, Headers, Linking, Parsed, PlacedSections};
use crate::machine::Family;
use object::read::elf::{ElfFile, FileHeader, SectionHeader, Sym};
use object::{File, Object, ObjectSymbol, SymbolKind, elf};
use prefetch_index::prefetch_index;
use std::ops::Range;

/// Longer names are cut.
pub(crate) const MAX_NAME_LEN: usize = 1 << 16;
/// How many symbols inside one function are looked past to find it.
const NESTING: usize = 16;

/// How widely a symbol is seen. Among aliases, an earlier variant is preferred.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Binding {
    Global,
    Weak,
    Local,
}

/// How good a name for its function an alias is. The fields count in order, and less is better.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Preference<'a> {
    leading_underscores: usize,
    binding: Binding,
    name_len: usize,
    name: &'a [u8],
}

/// A function symbol as a file gives it. Those with the same start are aliases.
#[derive(Clone, Copy)]
struct Candidate {
    start: u64,
    size: u64,
    section_end: u64,
    /// Where its name starts among the strings.
    name: usize,
    binding: Binding,
}

impl Candidate {
    fn preference<'a>(&self, strings: &'a [u8]) -> Preference<'a> {
        let name = name_at(strings, self.name);
        let leading_underscores = name.iter().take_while(|&&byte| byte == b'_').count();
        Preference { leading_underscores, binding: self.binding, name_len: name.len(), name }
    }
}

/// Gathers the symbols of a file and of its debug file.
#[derive(Default)]
pub(crate) struct SymbolTableBuilder {
    candidates: Vec<Candidate>,
    strings: Vec<u8>,
}

#[derive(Clone, Copy)]
struct Function {
    start: u64,
    end: u64,
    /// Where its name starts among the strings.
    name: usize,
}

/// The functions of one binary.
///
/// A binary search of them all would miss the cache at most of its steps. So the addresses from the first
/// function on are cut into equal buckets, about as many as there are functions, and only one bucket is
/// searched.
pub(crate) struct SymbolTable {
    /// They are sorted by their starts.
    functions: Vec<Function>,
    strings: Vec<u8>,
    /// For each bucket, how many functions start at or before its first address. The last entry only
    /// closes the bucket before it.
    started: Vec<u32>,
    /// A bucket has `1 << bucket_shift` addresses.
    bucket_shift: u32,
}

fn name_at(strings: &[u8], at: usize) -> &[u8] {
    let rest = strings.get(at..).unwrap_or_default();
    let rest = &rest[..rest.len().min(MAX_NAME_LEN)];
    memchr::memchr(0, rest).map_or(rest, |nul| &rest[..nul])
}

impl SymbolTableBuilder {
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
        placed: &PlacedSections,
    ) {
        let endian = file.endian();
        let machine = headers.machine;
        // On 32-bit ARM, the low bit of a symbol says that it is Thumb code, and is no part of the address.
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
                let Some(section) = section.and_then(|index| placed.get(index)) else {
                    continue;
                };
                let name = symbol.st_name(endian) as usize;
                let is_nameless = strings.get(name).is_none_or(|&first| first == 0);
                if is_nameless {
                    continue;
                }
                let origin = if headers.linking == Linking::Relocatable { section.start } else { 0 };
                self.candidates.push(Candidate {
                    start: origin.wrapping_add(symbol.st_value(endian).into()) & !thumb_bit,
                    size: symbol.st_size(endian).into(),
                    section_end: section.end,
                    name: first_name + name,
                    binding: match symbol.st_bind() {
                        elf::STB_GLOBAL => Binding::Global,
                        elf::STB_WEAK => Binding::Weak,
                        _ => Binding::Local,
                    },
                });
            }
        }
    }

    fn add_mach_o(&mut self, file: &Parsed<'_>, placed: &PlacedSections) {
        for symbol in file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text) {
            let name = symbol.name_bytes().unwrap_or_default();
            if let Some(section) = symbol.section_index().and_then(|index| placed.get(index))
                && !name.is_empty()
            {
                self.candidates.push(Candidate {
                    start: symbol.address(),
                    size: 0,
                    section_end: section.end,
                    name: self.strings.len(),
                    binding: if symbol.is_local() { Binding::Local } else { Binding::Global },
                });
                // Mach-O puts an underscore before every C name.
                self.strings.extend(name.strip_prefix(b"_").unwrap_or(name));
                self.strings.push(0);
            }
        }
    }

    pub fn finish(self) -> SymbolTable {
        let Self { mut candidates, strings } = self;
        candidates.sort_unstable_by_key(|candidate| candidate.start);
        let mut functions = Vec::with_capacity(candidates.len());
        let mut groups = candidates.chunk_by(|a, b| a.start == b.start).peekable();
        while let Some(aliases) = groups.next() {
            let chosen = match aliases {
                [only] => only,
                _ => aliases.iter().min_by_key(|alias| alias.preference(&strings)).unwrap_or(&aliases[0]),
            };
            // A symbol with no size reaches to the next one, or to the end of its section.
            let end = match aliases.iter().map(|alias| alias.size).max() {
                Some(size @ 1..) => chosen.start.saturating_add(size),
                _ => groups.peek().map_or(u64::MAX, |next| next[0].start).min(chosen.section_end),
            };
            functions.push(Function { start: chosen.start, end, name: chosen.name });
        }
        SymbolTable::new(functions, strings)
    }
}

impl SymbolTable {
    fn new(functions: Vec<Function>, strings: Vec<u8>) -> Self {
        let first = functions.first().map_or(0, |function| function.start);
        let last = functions.last().map_or(0, |function| function.start);
        let gaps = functions.len().saturating_sub(1).max(1);
        let mean_gap = (last - first) / gaps as u64;
        let bucket_shift = mean_gap.max(1).ilog2();
        let mut started = Vec::new();
        for (before, function) in (0..).zip(&functions) {
            started.resize((function.start - first).div_ceil(1 << bucket_shift) as usize, before);
        }
        // The last bucket takes all higher addresses, and one more entry closes it.
        started.extend([functions.len() as u32; 2]);
        Self { functions, strings, started, bucket_shift }
    }

    /// The bucket of `address`, unless it is below every function.
    #[inline]
    fn bucket(&self, address: u64) -> Option<usize> {
        let distance = address.checked_sub(self.functions.first()?.start)?;
        let last_bucket = self.started.len() as u64 - 2;
        Some((distance >> self.bucket_shift).min(last_bucket) as usize)
    }

    /// How many functions start at or before `address`.
    #[inline]
    fn started_by(&self, address: u64) -> usize {
        self.bucket(address).map_or(0, |bucket| {
            let before = self.started[bucket] as usize;
            let after = self.started[bucket + 1] as usize;
            before + self.functions[before..after].partition_point(|function| function.start <= address)
        })
    }

    /// Starts fetching from memory the functions around `address`.
    #[inline]
    pub fn prefetch(&self, address: u64) {
        if let Some(bucket) = self.bucket(address) {
            let next = self.started[bucket] as usize;
            prefetch_index(&self.functions, next.wrapping_sub(1));
            prefetch_index(&self.functions, next);
        }
    }

    /// Starts fetching the name at `address`, which should have been given to [`Self::prefetch`].
    #[inline]
    pub fn prefetch_name(&self, address: u64) {
        if let Some(function) = self.functions.get(self.started_by(address).wrapping_sub(1)) {
            prefetch_index(&self.strings, function.name);
        }
    }

    /// The index of the innermost function that holds `address`.
    fn index(&self, address: u64) -> Option<usize> {
        let started = self.started_by(address);
        (started.saturating_sub(NESTING)..started).rfind(|&index| address < self.functions[index].end)
    }

    /// The stretch around `address` in which no function starts or, as far as it matters, ends.
    pub fn extent(&self, address: u64) -> Range<u64> {
        let (started, later) = self.functions.split_at(self.started_by(address));
        let start = started.last().map_or(0, |last| last.start);
        let end = later.first().map_or(u64::MAX, |next| next.start);
        let mut extent = start..end;
        for function in started.iter().rev().take(NESTING) {
            if address < function.end {
                return extent.start..extent.end.min(function.end);
            }
            extent.start = extent.start.max(function.end);
        }
        extent
    }

    /// Whether any function is called `name`. It looks at them all.
    pub fn has_function(&self, name: &[u8]) -> bool {
        self.functions.iter().any(|function| name_at(&self.strings, function.name) == name)
    }

    /// The start and name of the function at `address`.
    pub fn find(&self, address: u64) -> Option<(u64, &[u8])> {
        let function = &self.functions[self.index(address)?];
        Some((function.start, name_at(&self.strings, function.name)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_extent_has_one_function_throughout_even_where_symbols_nest() {
        let functions = [10..60, 20..30, 25..40, 45..46, 70..80, 80..81, 100..120];
        let table = SymbolTable::new(
            functions.clone().map(|Range { start, end }| Function { start, end, name: 0 }).into(),
            vec![0],
        );
        for address in 0..130 {
            let innermost = functions.iter().rposition(|function| function.contains(&address));
            let extent = table.extent(address);
            assert!(extent.contains(&address));
            for other in extent.start..extent.end.min(130) {
                assert_eq!(table.index(other), innermost);
                assert_eq!(table.extent(other), extent);
            }
        }
        assert_eq!([table.extent(42), table.extent(65), table.extent(75)], [40..45, 60..70, 70..80]);
    }
}
