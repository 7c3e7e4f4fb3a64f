//! Small ELF files with symbols and no code.

/// Code follows a read-only first page, as lld lays it out.
pub const TEXT: u64 = 0x1000;
/// The size of each function.
pub const STEP: u64 = 0x100;

#[derive(Clone, Default)]
pub struct Elf {
    /// 0 makes it position-independent.
    pub base: u64,
    pub machine: u64,
    pub is_narrow: bool,
    pub is_big_endian: bool,
    /// Name, offset in the code, size, and binding: 0 local, 1 global, 2 weak.
    pub symbols: Vec<(&'static str, u64, u64, u64)>,
}

impl Elf {
    /// For amd64, with these functions one after another.
    pub fn new(base: u64, functions: &[&'static str]) -> Self {
        let symbols = (0..).zip(functions).map(|(index, &name)| (name, index * STEP, STEP, 1)).collect();
        Self { base, machine: 62, symbols, ..Self::default() }
    }

    fn fields(&self, fields: &[(u64, usize)]) -> Vec<u8> {
        let bytes = |&(value, len): &(u64, usize)| match self.is_big_endian {
            true => value.to_be_bytes()[8 - len..].to_vec(),
            false => value.to_le_bytes()[..len].to_vec(),
        };
        fields.iter().flat_map(bytes).collect()
    }

    pub fn bytes(&self) -> Vec<u8> {
        let (w, header_len, segment_len, section_len, symbol_len) =
            if self.is_narrow { (4, 52, 32, 40, 16) } else { (8, 64, 56, 64, 24) };
        let (mut strings, mut symbols) = (b"\0.text\0".to_vec(), vec![0; symbol_len as usize]);
        for &(name, offset, size, binding) in &self.symbols {
            let (at, kind, place) = (
                [(strings.len() as u64, 4)],
                [(binding << 4 | 2, 1), (0, 1), (1, 2)],
                [(self.base + TEXT + offset, w), (size, w)],
            );
            symbols.extend(self.fields(
                &if self.is_narrow { [&at[..], &place, &kind] } else { [&at[..], &kind, &place] }.concat(),
            ));
            strings.extend(name.bytes().chain([0]));
        }
        let sections_at = header_len + 2 * segment_len;
        let (symbols_at, strings_at) =
            (sections_at + 4 * section_len, sections_at + 4 * section_len + symbols.len() as u64);
        let mut file =
            [0x7F, b'E', b'L', b'F', 2 - u8::from(self.is_narrow), 1 + u8::from(self.is_big_endian), 1, 9]
                .to_vec();
        file.extend(self.fields(&[
            (0, 8),
            (if self.base == 0 { 3 } else { 2 }, 2),
            (self.machine, 2),
            (1, 4),
            (self.base + TEXT, w),
        ]));
        file.extend(self.fields(&[(header_len, w), (sections_at, w), (0, 4)]));
        file.extend(self.fields(&[header_len, segment_len, 2, section_len, 4, 3].map(|field| (field, 2))));
        for (offset, flags) in [(0, 4), (TEXT, 5)] {
            let (place, flags) =
                ([offset, self.base + offset, 0, 0, TEXT].map(|field| (field, w)), [(flags, 4)]);
            let middle = if self.is_narrow { [&place[..], &flags] } else { [&flags[..], &place] };
            // An alignment above the page size must not move anything.
            file.extend(self.fields(&[&[(1, 4)], middle[0], middle[1], &[(0x20_0000, w)]].concat()));
        }
        let sections = [
            [0; 8],
            [1, 8, 6, self.base + TEXT, TEXT, TEXT, 0, 0],
            [0, 2, 0, 0, symbols_at, symbols.len() as u64, 3, symbol_len],
            [0, 3, 0, 0, strings_at, strings.len() as u64, 0, 0],
        ];
        for [name, kind, flags, address, offset, size, link, entry_len] in sections {
            file.extend(self.fields(&[
                (name, 4),
                (kind, 4),
                (flags, w),
                (address, w),
                (offset, w),
                (size, w),
                (link, 4),
                (0, 4),
                (1, w),
                (entry_len, w),
            ]));
        }
        [file, symbols, strings].concat()
    }
}

/// A big-endian PowerPC Mach-O file with `first` at 0x1100 and `second` at 0x1200.
pub fn mach_o() -> Vec<u8> {
    let words = |words: &[u32]| words.iter().flat_map(|word| word.to_be_bytes()).collect::<Vec<_>>();
    let name = |name: &str| format!("{name:\0<16}").into_bytes();
    let mut file = [
        words(&[0xFEED_FACE, 18, 0, 2, 2, 148, 0]),
        [words(&[1, 124]), name("__TEXT"), words(&[0x1000, 0x1000, 0, 0, 5, 5, 1, 0])].concat(),
        [name("__text"), name("__TEXT"), words(&[0x1100, 0x200, 0, 2, 0, 0, 0x8000_0400, 0, 0])].concat(),
        words(&[2, 24, 176, 2, 200, 16]),
        words(&[1, 0x0F01_0000, 0x1100, 8, 0x0F01_0000, 0x1200]),
    ]
    .concat();
    file.extend(b"\0_first\0_second\0");
    file
}
