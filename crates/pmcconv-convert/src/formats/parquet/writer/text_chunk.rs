//! Encoding a column of strings, or of lists of strings, from the numbers of its names.
//!
//! The parquet crate takes each string in a buffer with a reference count, and hashes it to find its place
//! in the dictionary. For the frames of a large log that is most of the work, and our names already have
//! numbers. So the pages' contents are made here, and the crate adds their headers.
//!
//! A chunk is a dictionary page and then data pages. A data page has repetition levels if the column is a
//! list, definition levels unless it is a required string, and an index into the dictionary for each string.
//! All three are in Parquet's hybrid of run lengths and bit packing.

use super::chunk::Chunk;
use super::names::{NameId, Strings};
use bytes::Bytes;
use parquet::basic::{Compression, Encoding};
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::ParquetError;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::statistics::Statistics;
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::types::ColumnDescPtr;
use prost::encoding::encode_varint;

/// A page ends with the row that brings it to this many values.
const VALUES_PER_PAGE: usize = 256 << 10;
/// Bit packing takes values in groups of this many.
const PACKED_GROUP_LEN: usize = 8;
/// The least and greatest strings go into the footer only if they are this short.
const MAX_STATISTIC_LEN: usize = 256;

/// Encodes a column that has a cell for each of `cells`. A cell without names is null, or an empty list.
pub(super) fn text_chunk(
    descriptor: &ColumnDescPtr,
    strings: &Strings,
    cells: impl ExactSizeIterator<Item = impl IntoIterator<Item = NameId>>,
) -> Result<Chunk, ParquetError> {
    let row_count = cells.len();
    let mut dictionary = Dictionary::new(strings);
    let mut data_pages = Vec::new();
    let mut page = DataPage::default();
    for cell in cells {
        page.add_cell(cell.into_iter().map(|name| dictionary.index_of(name)));
        if page.value_count >= VALUES_PER_PAGE {
            data_pages.push(page.take(descriptor, dictionary.index_len())?);
        }
    }
    if page.value_count > 0 {
        data_pages.push(page.take(descriptor, dictionary.index_len())?);
    }

    let mut buffer = TrackedWrite::new(Vec::new());
    let mut writer = SerializedPageWriter::new(&mut buffer);
    let dictionary_page = writer.write_page(dictionary.page()?)?;
    let mut uncompressed_size = dictionary_page.uncompressed_size;
    let mut value_count = 0;
    for page in data_pages {
        let written = writer.write_page(page)?;
        uncompressed_size += written.uncompressed_size;
        value_count += i64::from(written.num_values);
    }
    let bytes = Bytes::from(buffer.into_inner()?);

    let mut metadata = ColumnChunkMetaData::builder(descriptor.clone())
        .set_compression(Compression::SNAPPY)
        .set_encodings(vec![Encoding::PLAIN, Encoding::RLE, Encoding::RLE_DICTIONARY])
        .set_num_values(value_count)
        .set_total_compressed_size(bytes.len() as i64)
        .set_total_uncompressed_size(uncompressed_size as i64)
        .set_dictionary_page_offset(Some(0))
        .set_data_page_offset(dictionary_page.bytes_written as i64);
    if let Some(statistics) = dictionary.statistics(page.null_count) {
        metadata = metadata.set_statistics(statistics);
    }
    let summary = ColumnCloseResult {
        bytes_written: bytes.len() as u64,
        rows_written: row_count as u64,
        metadata: metadata.build()?,
        bloom_filter: None,
        column_index: None,
        offset_index: None,
    };
    Ok(Chunk { bytes, summary })
}

/// The strings of one chunk, in the order in which they first occur.
struct Dictionary<'a> {
    strings: &'a Strings,
    entries: Vec<&'a str>,
    /// For each name, this is its place in `entries` counted from 1, or 0 if it is not there.
    places: Vec<u32>,
}

impl<'a> Dictionary<'a> {
    fn new(strings: &'a Strings) -> Self {
        Self { strings, entries: Vec::new(), places: vec![0; strings.count()] }
    }

    #[inline]
    fn index_of(&mut self, name: NameId) -> u32 {
        let place = &mut self.places[name.index()];
        if *place == 0 {
            self.entries.push(self.strings.get(name));
            *place = self.entries.len() as u32;
        }
        *place - 1
    }

    /// Returns the bytes that an index needs. With whole bytes, Snappy finds the callers that stacks share.
    fn index_len(&self) -> usize {
        (self.entries.len().max(1).ilog2() / u8::BITS + 1) as usize
    }

    fn page(&self) -> Result<CompressedPage, ParquetError> {
        let mut contents = Vec::new();
        for entry in &self.entries {
            add_with_length(entry.as_bytes(), &mut contents);
        }
        let page = Page::DictionaryPage {
            buf: compress(&contents)?,
            num_values: self.entries.len() as u32,
            encoding: Encoding::PLAIN,
            is_sorted: false,
        };
        Ok(CompressedPage::new(page, contents.len()))
    }

    /// An engine passes over the row groups whose range lacks the host or event that a query wants.
    fn statistics(&self, null_count: u64) -> Option<Statistics> {
        let least = *self.entries.iter().min()?;
        let greatest = *self.entries.iter().max()?;
        if least.len().max(greatest.len()) > MAX_STATISTIC_LEN {
            return None;
        }
        Some(Statistics::byte_array(Some(least.into()), Some(greatest.into()), None, Some(null_count), false))
    }
}

/// The data page that is being filled.
#[derive(Default)]
struct DataPage {
    /// How many strings each row has.
    cell_lens: Vec<usize>,
    indexes: Vec<u32>,
    /// Parquet counts a null as a value.
    value_count: usize,
    /// This includes the earlier pages.
    null_count: u64,
}

impl DataPage {
    #[inline]
    fn add_cell(&mut self, indexes: impl Iterator<Item = u32>) {
        let start = self.indexes.len();
        self.indexes.extend(indexes);
        let len = self.indexes.len() - start;
        self.cell_lens.push(len);
        self.value_count += len.max(1);
        self.null_count += u64::from(len == 0);
    }

    /// Returns the page, and starts the next.
    fn take(&mut self, descriptor: &ColumnDescPtr, index_len: usize) -> Result<CompressedPage, ParquetError> {
        let mut contents = Vec::new();
        if descriptor.max_rep_level() > 0 {
            add_with_length(&self.repetition_levels(), &mut contents);
        }
        if descriptor.max_def_level() > 0 {
            add_with_length(&self.definition_levels(), &mut contents);
        }
        self.add_indexes(index_len, &mut contents);
        let page = Page::DataPage {
            buf: compress(&contents)?,
            num_values: self.value_count as u32,
            encoding: Encoding::RLE_DICTIONARY,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        };
        self.cell_lens.clear();
        self.indexes.clear();
        self.value_count = 0;
        Ok(CompressedPage::new(page, contents.len()))
    }

    /// Level 0 starts a row's list, and level 1 continues it.
    fn repetition_levels(&self) -> Vec<u8> {
        let mut levels = Vec::new();
        for &len in &self.cell_lens {
            add_run(1, &[0], &mut levels);
            if len > 1 {
                add_run(len - 1, &[1], &mut levels);
            }
        }
        levels
    }

    /// Level 1 is a string, and level 0 is a cell without any.
    fn definition_levels(&self) -> Vec<u8> {
        let mut levels = Vec::new();
        for lens in self.cell_lens.chunk_by(|&a, &b| (a == 0) == (b == 0)) {
            match lens.iter().sum() {
                0 => add_run(lens.len(), &[0], &mut levels),
                string_count => add_run(string_count, &[1], &mut levels),
            }
        }
        levels
    }

    fn add_indexes(&self, index_len: usize, contents: &mut Vec<u8>) {
        contents.push(index_len as u8 * u8::BITS as u8);
        let Some(&first) = self.indexes.first() else {
            return;
        };
        if self.indexes.iter().all(|&index| index == first) {
            add_run(self.indexes.len(), &first.to_le_bytes()[..index_len], contents);
            return;
        }
        let group_count = self.indexes.len().div_ceil(PACKED_GROUP_LEN);
        // The lowest bit tells packed groups from a run.
        encode_varint((group_count as u64) << 1 | 1, contents);
        let start = contents.len();
        contents.resize(start + group_count * PACKED_GROUP_LEN * index_len, 0);
        let packed = &mut contents[start..];
        match index_len {
            1 => pack::<1>(&self.indexes, packed),
            2 => pack::<2>(&self.indexes, packed),
            3 => pack::<3>(&self.indexes, packed),
            _ => pack::<4>(&self.indexes, packed),
        }
    }
}

/// The length is a constant, so that each copy is a move and not a call.
fn pack<const LEN: usize>(indexes: &[u32], packed: &mut [u8]) {
    for (bytes, index) in packed.as_chunks_mut::<LEN>().0.iter_mut().zip(indexes) {
        bytes.copy_from_slice(&index.to_le_bytes()[..LEN]);
    }
}

#[inline]
fn add_run(count: usize, value: &[u8], contents: &mut Vec<u8>) {
    encode_varint((count as u64) << 1, contents);
    contents.extend_from_slice(value);
}

fn add_with_length(bytes: &[u8], contents: &mut Vec<u8>) {
    contents.extend_from_slice(&(bytes.len() as u32).to_le_bytes());
    contents.extend_from_slice(bytes);
}

fn compress(contents: &[u8]) -> Result<Bytes, ParquetError> {
    Ok(snap::raw::Encoder::new().compress_vec(contents)?.into())
}
