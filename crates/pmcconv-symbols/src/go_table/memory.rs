//! A program's sections as they read in memory, where a pointer may come from a relocation.

use object::{Endian, Endianness, File, Object, ObjectSection, ReadRef, RelocationTarget};
use std::collections::HashMap;

/// How the numbers of one program are read.
pub(super) struct Memory {
    endian: Endianness,
    word_len: usize,
    /// The pointers that the run-time linker fills in, by their own addresses. The file may hold zeros there.
    relocated: HashMap<u64, u64>,
}

impl Memory {
    pub fn of<'a, R: ReadRef<'a>>(file: &File<'a, R>) -> Self {
        let mut relocated = HashMap::new();
        for (address, relocation) in file.dynamic_relocations().into_iter().flatten() {
            if relocation.target() == RelocationTarget::Absolute && !relocation.has_implicit_addend() {
                relocated.insert(address, relocation.addend() as u64);
            }
        }
        let word_len = if file.is_64() { size_of::<u64>() } else { size_of::<u32>() };
        Self { endian: file.endianness(), word_len, relocated }
    }

    /// The contents of `section`, which are empty if they cannot be read.
    pub fn region<'a, 'data: 'a>(&'a self, section: &impl ObjectSection<'data>) -> Region<'a> {
        Region { memory: self, address: section.address(), bytes: section.data().unwrap_or_default() }
    }
}

/// The bytes from an address to the end of its section.
#[derive(Clone, Copy)]
pub(super) struct Region<'a> {
    memory: &'a Memory,
    pub address: u64,
    pub bytes: &'a [u8],
}

impl Region<'_> {
    /// How many bytes a pointer has.
    pub fn word_len(self) -> usize {
        self.memory.word_len
    }

    /// What follows the first `len` bytes.
    pub fn skip(self, len: u64) -> Option<Self> {
        let bytes = self.bytes.get(usize::try_from(len).ok()?..)?;
        Some(Self { address: self.address.checked_add(len)?, bytes, ..self })
    }

    /// What starts at each word.
    pub fn at_each_word(self) -> impl Iterator<Item = Self> {
        (0..self.bytes.len() as u64).step_by(self.word_len()).filter_map(move |offset| self.skip(offset))
    }

    /// The element `index` of an array of 32-bit numbers that starts here.
    pub fn u32(self, index: usize) -> Option<u32> {
        let bytes = self.bytes.get(index.checked_mul(size_of::<u32>())?..)?;
        Some(self.memory.endian.read_u32(*bytes.first_chunk()?))
    }

    /// The element `index` of an array of words that starts here.
    pub fn word(self, index: usize) -> Option<u64> {
        let word = self.skip(index.checked_mul(self.word_len())? as u64)?;
        let stored = if self.word_len() == size_of::<u64>() {
            self.memory.endian.read_u64(*word.bytes.first_chunk()?)
        } else {
            word.u32(0)?.into()
        };
        Some(self.memory.relocated.get(&word.address).copied().unwrap_or(stored))
    }
}
