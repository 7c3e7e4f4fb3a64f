//! The functions in a Go program's own table, which its runtime needs and stripping therefore leaves.

mod memory;
mod pclntab;

use crate::named_range::NamedRange;
use memory::{Memory, Region};
use object::{File, Object, ObjectSection, ReadRef, SectionKind};
use pclntab::{Origin, Pclntab};
use std::ops::Range;

/// The sections that start with the table.
const TABLE_SECTIONS: [&str; 2] = [".gopclntab", ".data.rel.ro.gopclntab"];
/// The section into which a C linker merges the table of a position-independent program. No other is
/// searched, because a program may carry another Go program among its constants.
const MERGED_SECTION: &str = ".data.rel.ro";
/// The sections that only a file with Go code has.
const GO_SECTIONS: [&str; 2] = [".go.buildinfo", ".note.go.buildid"];
/// How many headers are tried, so that a section full of them is given up quickly.
const MAX_HEADERS: usize = 8;
/// Go's linker pads `.text` by less than this, and a C linker adds more start-up code than this.
const FUNCTION_ALIGNMENT: u64 = 32;

/// The Go functions of `file`, each reaching to the next. For a file without Go code, nothing is read.
pub(crate) fn functions<'a, R: ReadRef<'a>>(file: &File<'a, R>) -> Vec<NamedRange> {
    let Some(section) = table_section(file) else {
        return Vec::new();
    };
    let memory = Memory::of(file);
    let mut tables = memory.region(&section).at_each_word().filter_map(Pclntab::parse).take(MAX_HEADERS);
    tables.find_map(|table| place_functions(file, &memory, &table)).unwrap_or_default()
}

fn table_section<'a, 'file, R: ReadRef<'a>>(
    file: &'file File<'a, R>,
) -> Option<object::Section<'a, 'file, R>> {
    if let Some(section) = TABLE_SECTIONS.iter().find_map(|name| file.section_by_name(name)) {
        return Some(section);
    }
    let has_go_code = GO_SECTIONS.iter().any(|name| file.section_by_name(name).is_some());
    if has_go_code { file.section_by_name(MERGED_SECTION) } else { None }
}

/// The functions of `table` at their addresses, provided that the first and the last lie in the code of `file`.
fn place_functions<'a, R: ReadRef<'a>>(
    file: &File<'a, R>,
    memory: &Memory,
    table: &Pclntab<'_>,
) -> Option<Vec<NamedRange>> {
    let origin = match table.origin {
        Origin::Zero => 0,
        Origin::TextStart { stated } => text_start(file, memory, table, stated)?,
    };
    let functions = table.functions(origin)?;
    let is_code = |address| {
        let mut code = file.sections().filter(|section| section.kind() == SectionKind::Text);
        code.any(|section| addresses(&section).contains(&address))
    };
    let first_start = functions.first()?.addresses.start;
    let last_start = functions.last()?.addresses.start;
    (is_code(first_start) && is_code(last_start)).then_some(functions)
}

/// Where Go's code starts. That need not be where `.text` starts, since a C linker puts C code first.
fn text_start<'a, R: ReadRef<'a>>(
    file: &File<'a, R>,
    memory: &Memory,
    table: &Pclntab<'_>,
    stated: u64,
) -> Option<u64> {
    let code_len = table.end()?;
    if let Some(code) = code_in_module_data(file, memory, table) {
        // A C linker may move the parts of a very large program apart, and then the offsets would mislead.
        let is_in_one_piece = code.end.checked_sub(code.start) == Some(code_len);
        return is_in_one_piece.then_some(code.start);
    }
    if stated != 0 {
        return Some(stated);
    }
    // Code that fills its section can be in only one place.
    let text = file.section_by_name(".text")?;
    let spare = text.size().checked_sub(code_len)?;
    (spare < FUNCTION_ALIGNMENT).then_some(text.address())
}

/// The addresses of Go's code according to the runtime's `moduledata`, which is known by its first two
/// words: they point to the table and to the table's names.
fn code_in_module_data<'a, R: ReadRef<'a>>(
    file: &File<'a, R>,
    memory: &Memory,
    table: &Pclntab<'_>,
) -> Option<Range<u64>> {
    const MAX_PC_WORD: usize = 21;
    const TEXT_WORD: usize = 22;
    let is_module_data =
        |data: &Region<'_>| data.word(0) == Some(table.address) && data.word(1) == Some(table.names.address);
    // It has a section of its own from Go 1.26 on.
    let sections = [".go.module", ".noptrdata"].into_iter().filter_map(|name| file.section_by_name(name));
    let data = sections.flat_map(|section| memory.region(&section).at_each_word()).find(is_module_data)?;
    Some(data.word(TEXT_WORD)?..data.word(MAX_PC_WORD)?)
}

fn addresses<'a>(section: &impl ObjectSection<'a>) -> Range<u64> {
    section.address()..section.address().saturating_add(section.size())
}
