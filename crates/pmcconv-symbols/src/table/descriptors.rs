//! The function descriptors of 64-bit PowerPC's ELFv1 ABI.
//!
//! There a function's symbol points into `.opd`, at a descriptor whose first word is the code's address.

use super::relocations::dynamic_relocations;
use object::read::elf::{ElfFile, FileHeader};
use object::{Architecture, Endian, Object, ObjectSection, ReadRef, elf};

const WORD_LEN: usize = size_of::<u64>();

/// The contents of `.opd`.
pub(super) struct Descriptors {
    start: u64,
    words: Vec<u64>,
}

impl Descriptors {
    /// Returns `None` if the file holds none. A debug file does not, although its symbols point at them.
    pub fn read<'a, Elf: FileHeader, R: ReadRef<'a>>(file: &ElfFile<'a, Elf, R>) -> Option<Self> {
        if file.architecture() != Architecture::PowerPc64 {
            return None;
        }
        let section = file.section_by_name(".opd")?;
        let (words, _rest) = section.data().ok()?.as_chunks::<WORD_LEN>();
        if words.is_empty() {
            return None;
        }
        let words = words.iter().map(|&word| file.endian().read_u64(word)).collect();
        let mut descriptors = Self { start: section.address(), words };
        // A linker need not write a word that a relocation will set.
        for relocation in dynamic_relocations(file) {
            if relocation.r_type == elf::R_PPC64_RELATIVE
                && let Some(index) = descriptors.index(relocation.r_offset)
            {
                descriptors.words[index] = relocation.r_addend as u64;
            }
        }
        Some(descriptors)
    }

    /// The address of a function's code, if `address` is that of its descriptor.
    pub fn code_address(&self, address: u64) -> Option<u64> {
        Some(self.words[self.index(address)?])
    }

    fn index(&self, address: u64) -> Option<usize> {
        let index = usize::try_from(address.checked_sub(self.start)?).ok()? / WORD_LEN;
        (index < self.words.len()).then_some(index)
    }
}
