//! The symbol bundle: the embedded file in which both generations of the viewer look up names.
//!
//! ```
//! use sysprof_capture::{ByteOrder, symbols::{Bundle, BundleBuilder}};
//!
//! let mut builder = BundleBuilder::default();
//! let (name, tag) = (builder.add_text("read"), builder.add_text("libc.so.7"));
//! builder.add_entry(7, 0x1000..0x1010, name, Some(tag));
//! let bundle = Bundle::parse(builder.finish()?, ByteOrder::Little);
//! assert_eq!(bundle.symbol(bundle.find(7, 0x1004, false).unwrap()).name, b"read");
//! assert_eq!(bundle.find(8, 0x1004, false), None);
//! # Ok::<(), std::io::Error>(())
//! ```

use crate::ByteOrder;
use crate::decode::until_nul;
use std::io;
use std::ops::Range;

/// The bundle's path among the embedded files. Old viewers need it uncompressed, and not directly
/// after another file's chunk.
pub const PATH: &[u8] = b"__symbols__";
const ENTRY_LEN: usize = 32;

#[derive(Clone, Copy, Debug)]
struct Entry {
    pid: u32,
    begin: u64,
    end: u64,
    name: u32,
    tag: u32,
}

/// A bundle that has been read.
#[derive(Clone, Debug)]
pub struct Bundle {
    entries: Vec<Entry>,
    bytes: Vec<u8>,
}

/// One entry of a [`Bundle`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Symbol<'a> {
    /// The process that it holds for.
    pub pid: i32,
    /// The addresses that it names.
    pub range: Range<u64>,
    /// The function.
    pub name: &'a [u8],
    /// The library, or empty.
    pub tag: &'a [u8],
}

impl Bundle {
    /// Reads the entries up to the first zero one, or as many as there are.
    pub fn parse(bytes: Vec<u8>, order: ByteOrder) -> Self {
        let stored = bytes.chunks_exact(ENTRY_LEN).map_while(|entry| {
            let (begin, end) = (order.u64(entry, 0)?, order.u64(entry, 8)?);
            let (pid, name, tag) = (order.u32(entry, 16)?, order.u32(entry, 20)?, order.u32(entry, 24)?);
            ((begin, end, pid, name) != (0, 0, 0, 0)).then_some(Entry { pid, begin, end, name, tag })
        });
        let mut entries: Vec<_> = stored.filter(|entry| (entry.name as usize) < bytes.len()).collect();
        entries.sort_by_key(|entry| (entry.pid, entry.begin));
        Self { entries, bytes }
    }

    /// How many entries there are.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The entry at `index`, which must be below [`Self::len`].
    pub fn symbol(&self, index: usize) -> Symbol<'_> {
        let Entry { pid, begin, end, name, tag } = self.entries[index];
        let text = |at| self.bytes.get(at as usize..).filter(|_| at != 0).map(until_nul).unwrap_or_default();
        Symbol { pid: pid as i32, range: begin..end, name: text(name), tag: text(tag) }
    }

    /// The index of the entry that names an address. Sysprof 3 writes ranges that include their
    /// end, and never compresses the bundle; later ones do the opposite.
    pub fn find(&self, pid: i32, address: u64, end_included: bool) -> Option<usize> {
        let after = self.entries.partition_point(|entry| (entry.pid, entry.begin) <= (pid as u32, address));
        let index = after.checked_sub(1)?;
        let entry = &self.entries[index];
        (entry.pid == pid as u32 && (address < entry.end || (end_included && address == entry.end)))
            .then_some(index)
    }
}

/// A string in a [`BundleBuilder`], which any number of entries can share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Text(u32);

/// Makes a bundle. Every address in a process's samples needs an entry under that pid, kernel
/// addresses too. Leave gaps between ranges, since the viewers disagree about their ends.
#[derive(Clone, Debug, Default)]
pub struct BundleBuilder {
    /// As they are stored, but with offsets from the first text.
    table: Vec<u8>,
    texts: Vec<u8>,
}

impl BundleBuilder {
    const NO_TAG: u32 = u32::MAX;

    /// Stores a name or tag.
    pub fn add_text(&mut self, text: &str) -> Text {
        let at = self.texts.len() as u32;
        self.texts.extend(until_nul(text.as_bytes()));
        self.texts.push(0);
        Text(at)
    }

    /// Names a range of one process's addresses. Entries may come in any order.
    pub fn add_entry(&mut self, pid: i32, range: Range<u64>, name: Text, tag: Option<Text>) {
        let tag = tag.map_or(Self::NO_TAG, |tag| tag.0);
        self.table.extend_from_slice([range.start, range.end].map(u64::to_le_bytes).as_flattened());
        self.table.extend_from_slice([pid as u32, name.0, tag, 0].map(u32::to_le_bytes).as_flattened());
    }

    /// The contents of the embedded file. Fails beyond the format's limit of 4 GiB.
    pub fn finish(self) -> io::Result<Vec<u8>> {
        let Self { table: mut bytes, texts } = self;
        let table_len = bytes.len() + ENTRY_LEN;
        if u32::try_from(table_len + texts.len() + 1).is_err() {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "a symbol bundle cannot exceed 4 GiB"));
        }
        let entries = bytes.as_chunks_mut::<ENTRY_LEN>().0;
        let key =
            |entry: &[u8; ENTRY_LEN]| (ByteOrder::Little.u32(entry, 16), ByteOrder::Little.u64(entry, 0));
        if !entries.is_sorted_by_key(key) {
            entries.sort_by_key(key);
        }
        for field in entries.iter_mut().flat_map(|entry| entry[20..28].as_chunks_mut().0) {
            let text = u32::from_le_bytes(*field);
            *field = if text == Self::NO_TAG { 0 } else { table_len as u32 + text }.to_le_bytes();
        }
        bytes.resize(table_len, 0);
        bytes.extend(&texts);
        bytes.push(0);
        Ok(bytes)
    }
}
