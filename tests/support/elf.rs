//! Small ELF files with symbols and no code.

/// Code follows a read-only first page, as lld lays it out.
pub const TEXT: u64 = 0x1000;
/// The size of each function.
pub const STEP: u64 = 0x100;

pub const EM_PPC: u64 = 20;
pub const EM_PPC64: u64 = 21;
pub const EM_X86_64: u64 = 62;
pub const EM_AARCH64: u64 = 183;

const ELFOSABI_FREEBSD: u8 = 9;
const EV_CURRENT: u8 = 1;
const ET_EXEC: u64 = 2;
const ET_DYN: u64 = 3;
const PT_LOAD: u64 = 1;
const PF_X: u64 = 1;
const PF_R: u64 = 4;
const SHT_SYMTAB: u64 = 2;
const SHT_STRTAB: u64 = 3;
const SHT_NOBITS: u64 = 8;
const SHF_ALLOC: u64 = 2;
const SHF_EXECINSTR: u64 = 4;
const STT_FUNC: u64 = 2;

const SEGMENTS: u64 = 2;
/// The sections are the null one, the code, the symbols and the strings.
const SECTIONS: u64 = 4;
const TEXT_SECTION: u64 = 1;
const STRINGS_SECTION: u64 = 3;
/// An alignment above the page size must not move anything.
const SEGMENT_ALIGNMENT: u64 = 0x20_0000;

#[derive(Clone, Copy)]
pub enum Binding {
    Local = 0,
    Global = 1,
    Weak = 2,
}

pub struct Symbol {
    pub name: &'static str,
    /// This counts from the start of the code.
    pub offset: u64,
    pub size: u64,
    pub binding: Binding,
}

pub struct Elf {
    /// A base of 0 makes the file position-independent.
    pub base: u64,
    pub machine: u64,
    pub is_32_bit: bool,
    pub is_big_endian: bool,
    pub symbols: Vec<Symbol>,
}

/// These are the sizes of the file's structures, which depend on its class.
struct Sizes {
    word: usize,
    header: u64,
    segment: u64,
    section: u64,
    symbol: u64,
}

const SIZES_32: Sizes = Sizes { word: 4, header: 52, segment: 32, section: 40, symbol: 16 };
const SIZES_64: Sizes = Sizes { word: 8, header: 64, segment: 56, section: 64, symbol: 24 };

#[derive(Default)]
struct Section {
    name: u64,
    kind: u64,
    flags: u64,
    address: u64,
    offset: u64,
    size: u64,
    link: u64,
    entry_size: u64,
}

impl Elf {
    /// Makes a file for amd64, with these functions one after another.
    pub fn new(base: u64, functions: &[&'static str]) -> Self {
        let symbols = (0..)
            .zip(functions)
            .map(|(index, &name)| Symbol { name, offset: index * STEP, size: STEP, binding: Binding::Global })
            .collect();
        Self { base, machine: EM_X86_64, is_32_bit: false, is_big_endian: false, symbols }
    }

    pub fn bytes(&self) -> Vec<u8> {
        let sizes = self.sizes();
        let mut strings = b"\0.text\0".to_vec();
        let mut symbols = vec![0; sizes.symbol as usize];
        for symbol in &self.symbols {
            symbols.extend(self.symbol(symbol, strings.len() as u64));
            strings.extend(symbol.name.bytes().chain([0]));
        }

        let sections_offset = sizes.header + SEGMENTS * sizes.segment;
        let text = Section {
            name: 1,
            kind: SHT_NOBITS,
            flags: SHF_ALLOC | SHF_EXECINSTR,
            address: self.base + TEXT,
            offset: TEXT,
            size: TEXT,
            ..Section::default()
        };
        let symbol_table = Section {
            kind: SHT_SYMTAB,
            offset: sections_offset + SECTIONS * sizes.section,
            size: symbols.len() as u64,
            link: STRINGS_SECTION,
            entry_size: sizes.symbol,
            ..Section::default()
        };
        let string_table = Section {
            kind: SHT_STRTAB,
            offset: symbol_table.offset + symbol_table.size,
            size: strings.len() as u64,
            ..Section::default()
        };

        let mut file = self.header(sections_offset);
        file.extend(self.segment(0, PF_R));
        file.extend(self.segment(TEXT, PF_R | PF_X));
        for section in [Section::default(), text, symbol_table, string_table] {
            file.extend(self.section(&section));
        }
        [file, symbols, strings].concat()
    }

    fn header(&self, sections_offset: u64) -> Vec<u8> {
        let sizes = self.sizes();
        let class = if self.is_32_bit { 1 } else { 2 };
        let byte_order = if self.is_big_endian { 2 } else { 1 };
        let kind = if self.base == 0 { ET_DYN } else { ET_EXEC };
        let entry = self.base + TEXT;
        let flags = 0;
        [
            b"\x7FELF".to_vec(),
            vec![class, byte_order, EV_CURRENT, ELFOSABI_FREEBSD],
            vec![0; 8],
            self.numbers(2, &[kind, self.machine]),
            self.numbers(4, &[EV_CURRENT.into()]),
            self.words(&[entry, sizes.header, sections_offset]),
            self.numbers(4, &[flags]),
            self.numbers(
                2,
                &[sizes.header, sizes.segment, SEGMENTS, sizes.section, SECTIONS, STRINGS_SECTION],
            ),
        ]
        .concat()
    }

    /// A segment takes one page of memory, and no room in the file.
    fn segment(&self, offset: u64, flags: u64) -> Vec<u8> {
        let kind = self.numbers(4, &[PT_LOAD]);
        let flags = self.numbers(4, &[flags]);
        let place = self.words(&[offset, self.base + offset, 0, 0, TEXT]);
        let alignment = self.words(&[SEGMENT_ALIGNMENT]);
        if self.is_32_bit { [kind, place, flags, alignment] } else { [kind, flags, place, alignment] }
            .concat()
    }

    fn section(&self, section: &Section) -> Vec<u8> {
        let info = 0;
        let alignment = 1;
        [
            self.numbers(4, &[section.name, section.kind]),
            self.words(&[section.flags, section.address, section.offset, section.size]),
            self.numbers(4, &[section.link, info]),
            self.words(&[alignment, section.entry_size]),
        ]
        .concat()
    }

    fn symbol(&self, symbol: &Symbol, name_offset: u64) -> Vec<u8> {
        let name = self.numbers(4, &[name_offset]);
        let place = self.words(&[self.base + TEXT + symbol.offset, symbol.size]);
        let kind = self.numbers(1, &[(symbol.binding as u64) << 4 | STT_FUNC, 0]);
        let section = self.numbers(2, &[TEXT_SECTION]);
        if self.is_32_bit { [name, place, kind, section] } else { [name, kind, section, place] }.concat()
    }

    fn sizes(&self) -> Sizes {
        if self.is_32_bit { SIZES_32 } else { SIZES_64 }
    }

    fn words(&self, values: &[u64]) -> Vec<u8> {
        self.numbers(self.sizes().word, values)
    }

    /// Encodes each value in `len` bytes, in the file's byte order.
    fn numbers(&self, len: usize, values: &[u64]) -> Vec<u8> {
        let encode = |value: &u64| match self.is_big_endian {
            true => value.to_be_bytes()[8 - len..].to_vec(),
            false => value.to_le_bytes()[..len].to_vec(),
        };
        values.iter().flat_map(encode).collect()
    }
}
