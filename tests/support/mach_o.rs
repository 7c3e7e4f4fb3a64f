//! A small Mach-O file with symbols and no code.

const MH_MAGIC: u32 = 0xFEED_FACE;
const CPU_TYPE_POWERPC: u32 = 18;
const MH_EXECUTE: u32 = 2;
const LC_SEGMENT: u32 = 1;
const LC_SYMTAB: u32 = 2;
const READ_AND_EXECUTE: u32 = 5;
const ONLY_INSTRUCTIONS: u32 = 0x8000_0400;
/// These are the type, section and description of an external symbol in the first section.
const EXTERNAL_IN_TEXT: u32 = 0x0F01_0000;

const HEADER_LEN: u32 = 28;
const SEGMENT_COMMAND_LEN: u32 = 124;
const SYMTAB_COMMAND_LEN: u32 = 24;
const SYMBOL_LEN: u32 = 12;

/// Makes a big-endian PowerPC file with `first` at 0x1100 and `second` at 0x1200.
pub fn mach_o() -> Vec<u8> {
    let strings = b"\0_first\0_second\0";
    let commands_len = SEGMENT_COMMAND_LEN + SYMTAB_COMMAND_LEN;
    let symbols_offset = HEADER_LEN + commands_len;
    let strings_offset = symbols_offset + 2 * SYMBOL_LEN;

    let header = words(&[MH_MAGIC, CPU_TYPE_POWERPC, 0, MH_EXECUTE, 2, commands_len, 0]);
    let segment = [
        words(&[LC_SEGMENT, SEGMENT_COMMAND_LEN]),
        name("__TEXT"),
        words(&[0x1000, 0x1000, 0, 0, READ_AND_EXECUTE, READ_AND_EXECUTE, 1, 0]),
    ];
    let section =
        [name("__text"), name("__TEXT"), words(&[0x1100, 0x200, 0, 2, 0, 0, ONLY_INSTRUCTIONS, 0, 0])];
    let symbol_table =
        words(&[LC_SYMTAB, SYMTAB_COMMAND_LEN, symbols_offset, 2, strings_offset, strings.len() as u32]);
    let first = words(&[1, EXTERNAL_IN_TEXT, 0x1100]);
    let second = words(&[8, EXTERNAL_IN_TEXT, 0x1200]);
    [header, segment.concat(), section.concat(), symbol_table, first, second, strings.to_vec()].concat()
}

fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_be_bytes()).collect()
}

fn name(name: &str) -> Vec<u8> {
    format!("{name:\0<16}").into_bytes()
}
