//! The layouts of Go's function table.
//!
//! A header leads to an index, which has a pair of fields for each function: where its code starts, and
//! where its record is. One more field says where the last function ends. A record repeats the start, and
//! then says where the name is.

use super::memory::Region;
use crate::named_range::NamedRange;

const MAGIC_1_2: u32 = 0xffff_fffb;
const MAGIC_1_16: u32 = 0xffff_fffa;
const MAGIC_1_18: u32 = 0xffff_fff0;
/// Go 1.20 changed only parts of a record that are not read here.
const MAGIC_1_20: u32 = 0xffff_fff1;
/// The header's words follow the magic, two zeros, the least length of an instruction and that of a word.
const PREFIX_LEN: u64 = 8;

/// What the starts of functions are measured from.
#[derive(Clone, Copy)]
pub(super) enum Origin {
    /// They are addresses, and each field of the index is a word.
    Zero,
    /// They are offsets from the start of Go's code, and each field has 32 bits. The header states that
    /// start up to Go 1.25, and has zero in its place from Go 1.26 on.
    TextStart { stated: u64 },
}

/// A table whose header has been read.
pub(super) struct Pclntab<'a> {
    pub address: u64,
    pub origin: Origin,
    pub names: Region<'a>,
    function_count: usize,
    index: Region<'a>,
    records: Region<'a>,
}

impl<'a> Pclntab<'a> {
    /// Reads the header, if `table` starts with one.
    pub fn parse(table: Region<'a>) -> Option<Self> {
        let [_, _, _, _, 0, 0, 1 | 2 | 4, word_len, ..] = *table.bytes else {
            return None;
        };
        if usize::from(word_len) != table.word_len() {
            return None;
        }
        let address = table.address;
        let header = table.skip(PREFIX_LEN)?;
        let function_count = usize::try_from(header.word(0)?).ok()?;
        match table.u32(0)? {
            MAGIC_1_2 => {
                let index = header.skip(word_len.into())?;
                Some(Self {
                    address,
                    origin: Origin::Zero,
                    names: table,
                    function_count,
                    index,
                    records: table,
                })
            }
            MAGIC_1_16 => {
                const NAMES_WORD: usize = 2;
                const INDEX_WORD: usize = 6;
                let names = table.skip(header.word(NAMES_WORD)?)?;
                let index = table.skip(header.word(INDEX_WORD)?)?;
                Some(Self { address, origin: Origin::Zero, names, function_count, index, records: index })
            }
            MAGIC_1_18 | MAGIC_1_20 => {
                const TEXT_START_WORD: usize = 2;
                const NAMES_WORD: usize = 3;
                const INDEX_WORD: usize = 7;
                let origin = Origin::TextStart { stated: header.word(TEXT_START_WORD)? };
                let names = table.skip(header.word(NAMES_WORD)?)?;
                let index = table.skip(header.word(INDEX_WORD)?)?;
                Some(Self { address, origin, names, function_count, index, records: index })
            }
            _ => None,
        }
    }

    /// Where the last function ends, measured from the origin.
    pub fn end(&self) -> Option<u64> {
        self.start(self.function_count)
    }

    /// The functions, given the address of the origin. A table that contradicts itself has none.
    pub fn functions(&self, origin: u64) -> Option<Vec<NamedRange>> {
        let mut functions = Vec::new();
        // Each name is stored once, so only a damaged table has names that together outgrow their section.
        let mut room_for_names = self.names.bytes.len();
        for function in 0..self.function_count {
            let start = self.start(function)?;
            let end = self.start(function + 1)?;
            if end < start {
                return None;
            }
            // Before Go 1.18, an entry whose record is out of reach marks a gap between sections of code.
            let Some(record) = self.records.skip(self.field(self.index, 2 * function + 1)?) else {
                continue;
            };
            if self.field(record, 0)? != start {
                return None;
            }
            let name = self.name(record)?;
            room_for_names = room_for_names.checked_sub(name.len())?;
            if start < end && !name.is_empty() {
                let addresses = origin.checked_add(start)?..origin.checked_add(end)?;
                functions.push(NamedRange { name: name.into(), addresses });
            }
        }
        Some(functions)
    }

    fn start(&self, function: usize) -> Option<u64> {
        self.field(self.index, function.checked_mul(2)?)
    }

    fn field(&self, fields: Region<'_>, index: usize) -> Option<u64> {
        match self.origin {
            Origin::Zero => fields.word(index),
            Origin::TextStart { .. } => fields.u32(index).map(u64::from),
        }
    }

    fn name(&self, record: Region<'_>) -> Option<&'a [u8]> {
        let start_len = match self.origin {
            Origin::Zero => record.word_len(),
            Origin::TextStart { .. } => size_of::<u32>(),
        };
        let offset = record.skip(start_len as u64)?.u32(0)?;
        let rest = self.names.skip(offset.into())?.bytes;
        Some(&rest[..memchr::memchr(0, rest)?])
    }
}
