//! The header of a perf.data file, and the sections that it points to.
//!
//! In pipe mode the header is only a magic number and a length, and the rest arrives as records.

use super::attribute::{Attribute, Attributes};
use super::features::Features;
use super::fields::Fields;
use crate::input::damage::Damage;
use crate::input::store::Store;
use linux_perf_event_reader::constants::PERF_ATTR_SIZE_VER0;
use pmcconv_model::Error;
use std::ops::Range;

const LITTLE_ENDIAN_MAGIC: &[u8] = b"PERFILE2";
const BIG_ENDIAN_MAGIC: &[u8] = b"2ELIFREP";
const FILE_HEADER_LEN: usize = 104;
const PIPE_HEADER_LEN: u64 = 16;
/// All sections together may be this long. Real ones are kilobytes.
const MOST_SECTION_BYTES: u64 = 64 << 20;

/// Tells whether these are the first bytes of perf.data.
pub(crate) fn recognises(head: &[u8]) -> bool {
    head.starts_with(LITTLE_ENDIAN_MAGIC) || head.starts_with(BIG_ENDIAN_MAGIC)
}

#[derive(Default)]
pub(super) struct PerfHeader {
    pub is_big_endian: bool,
    pub attributes: Attributes,
    pub features: Features,
    /// Where the records lie in the file.
    pub records: Range<u64>,
}

impl PerfHeader {
    pub fn read(store: &Store, damage: &mut Damage) -> Result<Self, Error> {
        let mut buffer = Vec::new();
        let head = store.read(0, FILE_HEADER_LEN, &mut buffer)?;
        if !recognises(head) {
            return Err(Error::NotAProfile("it does not begin like perf.data".into()));
        }
        let mut header = Self { is_big_endian: head.starts_with(BIG_ENDIAN_MAGIC), ..Self::default() };
        let mut fields = header.fields(&head[LITTLE_ENDIAN_MAGIC.len()..]);
        let header_len = fields.u64().ok_or_else(corrupt_header)?;
        if header_len == PIPE_HEADER_LEN {
            header.records = PIPE_HEADER_LEN..store.len();
            return Ok(header);
        }

        let layout = FileLayout::parse(fields).ok_or_else(corrupt_header)?;
        let mut sections = SectionReader { store, bytes_left: MOST_SECTION_BYTES };
        header.read_attributes(&layout, &mut sections)?;
        // perf fills in the length and adds the features only when it ends in good order.
        let records_end = layout.records.offset.saturating_add(layout.records.len);
        if layout.records.len == 0 || records_end > store.len() {
            damage.add(format!("at byte {}: the recording was not finished", store.len()), 0);
            header.records = layout.records.offset..store.len();
        } else {
            header.records = layout.records.offset..records_end;
            header.read_features(layout.feature_bits, &mut sections, damage);
        }
        Ok(header)
    }

    /// Returns a reader of `bytes` in the file's byte order.
    pub fn fields<'a>(&self, bytes: &'a [u8]) -> Fields<'a> {
        Fields { rest: bytes, is_big_endian: self.is_big_endian }
    }

    /// Each entry is an attribute, followed by the section that lists its ids.
    fn read_attributes(
        &mut self,
        layout: &FileLayout,
        sections: &mut SectionReader<'_>,
    ) -> Result<(), Error> {
        let entries = sections.read(layout.attributes).ok_or_else(corrupt_header)?;
        let least_entry_len = u64::from(PERF_ATTR_SIZE_VER0) + Section::STORED_LEN;
        for entry in entries.chunks(layout.attribute_entry_len.max(least_entry_len) as usize) {
            let attribute = Attribute::parse(&mut self.fields(entry)).ok_or_else(corrupt_header)?;
            let mut tail = self.fields(&entry[entry.len() - Section::STORED_LEN as usize..]);
            let id_section = Section::parse(&mut tail).ok_or_else(corrupt_header)?;
            let ids = sections.read(id_section).ok_or_else(corrupt_header)?;
            self.attributes.add(attribute, self.fields(&ids))?;
        }
        Ok(())
    }

    /// The records are followed by a table that has one section for each feature whose bit is set.
    fn read_features(&mut self, feature_bits: u64, sections: &mut SectionReader<'_>, damage: &mut Damage) {
        let table_offset = self.records.end;
        let present = (0..u64::from(u64::BITS)).filter(|feature| feature_bits >> feature & 1 == 1);
        for (index, feature) in (0..).zip(present) {
            let row =
                Section { offset: table_offset + index * Section::STORED_LEN, len: Section::STORED_LEN };
            let section = sections.read(row).and_then(|row| Section::parse(&mut self.fields(&row)));
            if !Features::is_wanted(feature) {
                continue;
            }
            match section.and_then(|section| sections.read(section)) {
                Some(bytes) => self.features.add(feature, self.fields(&bytes), &mut self.attributes),
                None => {
                    damage.add(format!("after byte {table_offset}: header section {feature} is cut off"), 0)
                }
            }
        }
    }
}

fn corrupt_header() -> Error {
    Error::Invalid("the perf.data header is cut off or corrupt".into())
}

/// The fields of a file's header that follow the magic number and the length.
struct FileLayout {
    attribute_entry_len: u64,
    attributes: Section,
    records: Section,
    feature_bits: u64,
}

impl FileLayout {
    fn parse(mut fields: Fields<'_>) -> Option<Self> {
        let attribute_entry_len = fields.u64()?;
        let attributes = Section::parse(&mut fields)?;
        let records = Section::parse(&mut fields)?;
        let _event_types = Section::parse(&mut fields)?;
        let feature_bits = fields.u64()?;
        Some(Self { attribute_entry_len, attributes, records, feature_bits })
    }
}

/// The place of a part of the file.
#[derive(Clone, Copy)]
struct Section {
    offset: u64,
    len: u64,
}

impl Section {
    const STORED_LEN: u64 = 16;

    fn parse(fields: &mut Fields<'_>) -> Option<Self> {
        Some(Self { offset: fields.u64()?, len: fields.u64()? })
    }
}

/// Reads sections within a budget, so that a corrupt length cannot exhaust memory.
struct SectionReader<'a> {
    store: &'a Store,
    bytes_left: u64,
}

impl SectionReader<'_> {
    /// Returns `None` unless the whole section can be read.
    fn read(&mut self, section: Section) -> Option<Vec<u8>> {
        self.bytes_left = self.bytes_left.checked_sub(section.len)?;
        let mut buffer = Vec::new();
        let len = self.store.read(section.offset, section.len as usize, &mut buffer).ok()?.len();
        (len as u64 == section.len).then_some(buffer)
    }
}
