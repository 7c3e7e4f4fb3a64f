//! The relocations that are applied when a file is loaded.

use object::read::elf::{Crel, ElfFile, FileHeader, SectionHeader};
use object::{ReadRef, elf};

/// A section is read only when the iterator reaches it. The smallest come first, because the PLT's
/// relocations are few and a large program's others take megabytes.
pub(crate) fn dynamic_relocations<'a, Elf: FileHeader, R: ReadRef<'a>>(
    file: &ElfFile<'a, Elf, R>,
) -> impl Iterator<Item = Crel> {
    /// Real files have up to three. A damaged one must not have its bytes read over and over.
    const MAX_SECTIONS: usize = 8;
    let endian = file.endian();
    let mut sections: Vec<_> = file.elf_section_table().iter().collect();
    sections.retain(|section| {
        let is_loaded = section.sh_flags(endian).0 & elf::SHF_ALLOC.0 != 0;
        is_loaded && matches!(section.sh_type(endian), elf::SHT_REL | elf::SHT_RELA)
    });
    sections.sort_by_key(|section| -> u64 { section.sh_size(endian).into() });
    sections.into_iter().take(MAX_SECTIONS).flat_map(move |section| section_relocations(file, section))
}

/// The entries of a section of relocations, with or without addends.
pub(crate) fn section_relocations<'a, Elf: FileHeader, R: ReadRef<'a>>(
    file: &ElfFile<'a, Elf, R>,
    section: &'a Elf::SectionHeader,
) -> impl Iterator<Item = Crel> {
    let endian = file.endian();
    let data = file.data();
    let is_mips64el = file.elf_header().is_mips64el(endian);
    let rel = section.rel(endian, data).ok().flatten().map_or(&[][..], |(entries, _link)| entries);
    let rela = section.rela(endian, data).ok().flatten().map_or(&[][..], |(entries, _link)| entries);
    let rel = rel.iter().map(move |entry| Crel::from_rel(entry, endian));
    rel.chain(rela.iter().map(move |entry| Crel::from_rela(entry, endian, is_mips64el)))
}
