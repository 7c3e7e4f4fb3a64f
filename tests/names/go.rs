//! Names in a Go program's own table, and in a stripped file's small one.

use crate::support::elf::{EM_PPC, EM_PPC64, EM_X86_64};
use crate::support::log::Log;
use crate::support::{Scratch, total, workspace};
use pmclog::{ByteOrder, Generation, Layout, WordSize};
use std::io::Read;

/// This is the driver's `pmc_cputype` for the PowerPC 970.
const CPU_PPC_970: u32 = 0x380;
const EM_386: u64 = 3;
const SHT_PROGBITS: u64 = 1;
const SHT_STRTAB: u64 = 3;
const SHT_RELA: u64 = 4;
const WRITABLE: u64 = 3;
const EXECUTABLE: u64 = 6;
const R_X86_64_RELATIVE: u64 = 8;

const MAGIC_1_2: u64 = 0xffff_fffb;
const MAGIC_1_16: u64 = 0xffff_fffa;
const MAGIC_1_18: u64 = 0xffff_fff0;
const MAGIC_1_20: u64 = 0xffff_fff1;

const BASE: u64 = 0x40_0000;
const TEXT: u64 = BASE + 0x1000;
const TABLE: u64 = BASE + 0x2000;
const MODULE_DATA: u64 = BASE + 0x3000;
const FUNCTION_LEN: u64 = 0x40;
/// C code comes first in `.text`, as in a program that a C linker has linked.
const GO_TEXT: u64 = TEXT + FUNCTION_LEN;
const GO_TEXT_END: u64 = GO_TEXT + 2 * FUNCTION_LEN;
const NAMES: &[u8] = b"main.a\0main.b\0\0\0";
const NAME_OFFSETS: [u64; 2] = [0, 7];

const NAMED: &str = "app;[app] 2\napp;main.a 1\napp;main.b 1\n";
const UNNAMED: &str = "app;[app] 4\n";

#[derive(Clone, Copy, Debug)]
struct Target {
    machine: u64,
    word_len: usize,
    is_big_endian: bool,
}

const AMD64: Target = Target { machine: EM_X86_64, word_len: 8, is_big_endian: false };
const TARGETS: [Target; 4] = [
    AMD64,
    Target { machine: EM_386, word_len: 4, is_big_endian: false },
    Target { machine: EM_PPC64, word_len: 8, is_big_endian: true },
    Target { machine: EM_PPC, word_len: 4, is_big_endian: true },
];

struct Section {
    name: &'static str,
    kind: u64,
    flags: u64,
    address: u64,
    contents: Vec<u8>,
}

fn data(name: &'static str, address: u64, contents: Vec<u8>) -> Section {
    Section { name, kind: SHT_PROGBITS, flags: WRITABLE, address, contents }
}

impl Target {
    fn numbers(self, len: usize, values: &[u64]) -> Vec<u8> {
        let encode = |value: &u64| match self.is_big_endian {
            true => value.to_be_bytes()[8 - len..].to_vec(),
            false => value.to_le_bytes()[..len].to_vec(),
        };
        values.iter().flat_map(encode).collect()
    }

    fn words(self, values: &[u64]) -> Vec<u8> {
        self.numbers(self.word_len, values)
    }

    /// Makes a table of `main.a` and `main.b`. Only the layouts from Go 1.18 on hold `text_start`.
    fn table(self, magic: u64, text_start: u64) -> Vec<u8> {
        let has_offsets = matches!(magic, MAGIC_1_18 | MAGIC_1_20);
        let field_len = if has_offsets { 4 } else { self.word_len };
        let first = if has_offsets { 0 } else { GO_TEXT };
        let second = first + FUNCTION_LEN;
        let index_len = 5 * field_len as u64;
        let record_len = field_len as u64 + 4;
        let index_and_records = |records: u64, names: u64| {
            [
                self.numbers(
                    field_len,
                    &[first, records, second, records + record_len, second + FUNCTION_LEN],
                ),
                self.numbers(field_len, &[first]),
                self.numbers(4, &[names + NAME_OFFSETS[0]]),
                self.numbers(field_len, &[second]),
                self.numbers(4, &[names + NAME_OFFSETS[1]]),
            ]
            .concat()
        };
        let prefix = [self.numbers(4, &[magic]), vec![0, 0, 1, self.word_len as u8]].concat();
        if magic == MAGIC_1_2 {
            let records = self.header_len(1) + index_len;
            let names = records + 2 * record_len;
            return [prefix, self.words(&[2]), index_and_records(records, names), NAMES.into()].concat();
        }
        let names = self.header_len(if has_offsets { 8 } else { 7 });
        let index = names + NAMES.len() as u64;
        let header = match has_offsets {
            true => self.words(&[2, 0, text_start, names, 0, 0, 0, index]),
            false => self.words(&[2, 0, names, 0, 0, 0, index]),
        };
        [prefix, header, NAMES.into(), index_and_records(index_len, 0)].concat()
    }

    fn header_len(self, words: u64) -> u64 {
        8 + words * self.word_len as u64
    }

    /// Gives the words of the runtime's `moduledata`, up to its field `text`.
    fn module_data(self, max_pc: u64) -> Vec<u64> {
        let pointers = [TABLE, TABLE + self.header_len(8)];
        [&pointers[..], &[0; 18], &[GO_TEXT, max_pc, GO_TEXT]].concat()
    }

    /// Makes a program without symbols, which has code and these sections.
    fn program(self, mut sections: Vec<Section>) -> Vec<u8> {
        const ET_EXEC: u64 = 2;
        const PT_LOAD: u64 = 1;
        const READ_AND_EXECUTE: u64 = 5;
        const PAGE: u64 = 0x1000;
        let code = vec![0; 4 * FUNCTION_LEN as usize];
        sections.insert(0, Section { flags: EXECUTABLE, ..data(".text", TEXT, code) });
        let mut names = vec![0];
        names.extend(sections.iter().flat_map(|section| section.name.bytes().chain([0])));
        sections.push(Section { kind: SHT_STRTAB, flags: 0, ..data("", 0, names) });

        let is_wide = self.word_len == 8;
        let header_len = if is_wide { 64 } else { 52 };
        let segment_len = if is_wide { 56 } else { 32 };
        let section_len = if is_wide { 64 } else { 40 };
        let count = sections.len() as u64;
        let kind = self.numbers(4, &[PT_LOAD]);
        let flags = self.numbers(4, &[READ_AND_EXECUTE]);
        let place = self.words(&[0, TEXT, TEXT, 0, PAGE]);
        let mut file = [
            b"\x7FELF".to_vec(),
            vec![1 + u8::from(is_wide), 1 + u8::from(self.is_big_endian), 1],
            vec![0; 9],
            self.numbers(2, &[ET_EXEC, self.machine]),
            self.numbers(4, &[1]),
            self.words(&[TEXT, header_len, header_len + segment_len]),
            self.numbers(4, &[0]),
            self.numbers(2, &[header_len, segment_len, 1, section_len, count + 1, count]),
            if is_wide { [kind, flags, place] } else { [kind, place, flags] }.concat(),
            self.words(&[PAGE]),
            vec![0; section_len as usize],
        ]
        .concat();
        let mut name = 1;
        let mut contents = Vec::new();
        for section in &sections {
            let offset = PAGE + contents.len() as u64;
            file.extend(self.numbers(4, &[if section.name.is_empty() { 0 } else { name }, section.kind]));
            file.extend(self.words(&[section.flags, section.address, offset, section.contents.len() as u64]));
            file.extend(self.numbers(4, &[0, 0]));
            file.extend(self.words(&[1, 0]));
            name += section.name.len() as u64 + 1;
            contents.extend(&section.contents);
            contents.resize(contents.len().next_multiple_of(self.word_len), 0);
        }
        file.resize(PAGE as usize, 0);
        [file, contents].concat()
    }

    /// Folds a sample in each Go function, one in the code before them and one in the code after them.
    fn fold(self, sections: Vec<Section>) -> String {
        let order = if self.is_big_endian { ByteOrder::Big } else { ByteOrder::Little };
        let word_size = if self.word_len == 8 { WordSize::Eight } else { WordSize::Four };
        let mut log = Log::open(Layout::new(Generation::B10, order, word_size), |initialize| {
            if matches!(self.machine, EM_PPC | EM_PPC64) {
                initialize.cpu_type = CPU_PPC_970;
            }
        });
        log.allocate_tick();
        log.exec(1, 7, "/bin/app", 0);
        for address in [GO_TEXT - 1, GO_TEXT, GO_TEXT_END - 1, GO_TEXT_END] {
            log.sample(2, 7, &[address]);
        }
        let scratch = Scratch::new();
        scratch.write("log.pmc", log.bytes());
        scratch.write("root/bin/app", self.program(sections));
        sorted(&scratch.out("pmcconv fold log.pmc -r root"))
    }
}

fn sorted(folded: &str) -> String {
    let mut lines: Vec<_> = folded.split_inclusive('\n').collect();
    lines.sort_unstable();
    lines.concat()
}

#[test]
fn a_stripped_go_program_is_named_from_its_own_table() {
    let packed = std::fs::read(workspace().join("corpora/names/go/app.xz")).unwrap();
    let mut program = Vec::new();
    lzma_rust2::XzReader::new(&packed[..], false).read_to_end(&mut program).unwrap();
    // The fixture has no module data, so without a text start only the size of `.text` places its code.
    const TEXT_START_OFFSET: usize = 0x7_b4d8;
    let mut without_text_start = program.clone();
    without_text_start[TEXT_START_OFFSET..][..8].fill(0);
    for program in [program, without_text_start] {
        let scratch = Scratch::new();
        scratch.write("root/bin/app", program);
        let folded = scratch.out("pmcconv fold corpora/names/go/log.pmc -r root");
        assert_eq!(sorted(&folded), "app;main.crunch 1\napp;runtime.mallocgc 2\n");
    }
}

#[test]
fn every_layout_is_read_in_both_word_sizes_and_byte_orders() {
    for target in TARGETS {
        for magic in [MAGIC_1_2, MAGIC_1_16, MAGIC_1_18, MAGIC_1_20] {
            let table = data(".gopclntab", TABLE, target.table(magic, GO_TEXT));
            assert_eq!(target.fold(vec![table]), NAMED, "{target:?} {magic:x}");
        }
    }
}

#[test]
fn a_table_that_was_merged_with_other_data_is_found_in_a_go_program_only() {
    let merged = || data(".data.rel.ro", TABLE, [vec![0xff; 24], AMD64.table(MAGIC_1_20, GO_TEXT)].concat());
    assert_eq!(AMD64.fold(vec![merged(), data(".go.buildinfo", MODULE_DATA, vec![0; 32])]), NAMED);
    assert_eq!(AMD64.fold(vec![merged()]), UNNAMED);
}

#[test]
fn a_text_start_of_zero_is_taken_from_the_module_data_and_never_guessed() {
    for target in TARGETS {
        let table = || data(".gopclntab", TABLE, target.table(MAGIC_1_20, 0));
        let module = data(".go.module", MODULE_DATA, target.words(&target.module_data(GO_TEXT_END)));
        assert_eq!(target.fold(vec![table(), module]), NAMED, "{target:?}");
        assert_eq!(target.fold(vec![table()]), UNNAMED, "{target:?}");
    }
}

#[test]
fn pointers_that_await_relocation_are_followed() {
    let words = AMD64.module_data(GO_TEXT_END);
    let relocations = (MODULE_DATA..)
        .step_by(AMD64.word_len)
        .zip(&words)
        .flat_map(|(address, &value)| AMD64.words(&[address, R_X86_64_RELATIVE, value]));
    let sections = vec![
        data(".data.rel.ro.gopclntab", TABLE, AMD64.table(MAGIC_1_20, 0)),
        data(".noptrdata", MODULE_DATA, vec![0; words.len() * AMD64.word_len]),
        Section { kind: SHT_RELA, ..data(".rela.dyn", BASE, relocations.collect()) },
    ];
    assert_eq!(AMD64.fold(sections), NAMED);
}

#[test]
fn code_that_the_linker_moved_apart_gets_no_names() {
    let table = data(".gopclntab", TABLE, AMD64.table(MAGIC_1_20, GO_TEXT));
    let module = data(".noptrdata", MODULE_DATA, AMD64.words(&AMD64.module_data(GO_TEXT_END + 16)));
    assert_eq!(AMD64.fold(vec![table, module]), UNNAMED);
}

#[test]
fn a_damaged_table_loses_no_sample() {
    for magic in [MAGIC_1_2, MAGIC_1_16, MAGIC_1_20] {
        let whole = AMD64.table(magic, GO_TEXT);
        for offset in (0..whole.len() - 8).step_by(8) {
            let mut table = whole.clone();
            table[offset..][..8].fill(0xff);
            assert_eq!(total(&AMD64.fold(vec![data(".gopclntab", TABLE, table)])), 4);
        }
    }
}

#[test]
fn mini_debug_info_adds_to_the_dynamic_symbols() {
    let folded = Scratch::new()
        .out("pmcconv fold corpora/names/mini-debug-info/log.pmc -r corpora/names/mini-debug-info/root");
    assert_eq!(sorted(&folded), "app;api 2\napp;inner_loop 1\n");
}

#[test]
fn damaged_mini_debug_info_leaves_the_other_names() {
    let table = data(".gopclntab", TABLE, AMD64.table(MAGIC_1_20, GO_TEXT));
    let cut = Section { flags: 0, ..data(".gnu_debugdata", 0, b"\xfd7zXZ\0\0".into()) };
    assert_eq!(AMD64.fold(vec![table, cut]), NAMED);
}
