//! The symbol bundle: the embedded file in which both generations of the viewer look up names.
//!
//! ```
//! use sysprof_capture::{ByteOrder, symbols::{Bundle, BundleBuilder}};
//!
//! let mut builder = BundleBuilder::default();
//! let name = builder.add_text("read");
//! let tag = builder.add_text("libc.so.7");
//! builder.add_entry(7, 0x1000..0x1010, name, Some(tag));
//! let bundle = Bundle::parse(builder.finish()?, ByteOrder::Little);
//! assert_eq!(bundle.symbol(bundle.find(7, 0x1004, false).unwrap()).name, b"read");
//! assert_eq!(bundle.find(8, 0x1004, false), None);
//! # Ok::<(), std::io::Error>(())
//! ```

use crate::field::{ByteOrder, U32, U64, until_nul};
use crate::raw::BundleEntry;
use std::io;
use std::ops::Range;
use zerocopy::{FromBytes, IntoBytes};

/// The bundle's path among the embedded files. Old viewers need it uncompressed, and not directly
/// after another file's chunk.
pub const PATH: &[u8] = b"__symbols__";
const ENTRY_LEN: usize = size_of::<BundleEntry>();

/// A [`BundleEntry`] that has been decoded.
#[derive(Clone, Copy, Debug)]
struct Entry {
    pid: u32,
    begin: u64,
    end: u64,
    name: u32,
    tag: u32,
}

impl Entry {
    fn decode(stored: &BundleEntry, order: ByteOrder) -> Self {
        Self {
            pid: stored.pid.get(order),
            begin: stored.begin.get(order),
            end: stored.end.get(order),
            name: stored.name.get(order),
            tag: stored.tag.get(order),
        }
    }

    /// Whether this is the entry of zeros. The viewers do not test its tag.
    fn ends_table(&self) -> bool {
        self.begin == 0 && self.end == 0 && self.pid == 0 && self.name == 0
    }

    /// The table is sorted by this.
    fn key(&self) -> (u32, u64) {
        (self.pid, self.begin)
    }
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
        let stored = <[BundleEntry]>::ref_from_prefix(&bytes).map(|(entries, _)| entries).unwrap_or_default();
        let mut entries: Vec<_> = stored
            .iter()
            .map(|entry| Entry::decode(entry, order))
            .take_while(|entry| !entry.ends_table())
            .filter(|entry| (entry.name as usize) < bytes.len())
            .collect();
        entries.sort_by_key(Entry::key);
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
        Symbol { pid: pid as i32, range: begin..end, name: self.text(name), tag: self.text(tag) }
    }

    /// The text at `offset`. Offset 0 stands for none.
    fn text(&self, offset: u32) -> &[u8] {
        if offset == 0 {
            return &[];
        }
        until_nul(self.bytes.get(offset as usize..).unwrap_or_default())
    }

    /// The index of the entry that names an address. Sysprof 3 writes ranges that include their
    /// end, and never compresses the bundle; later ones do the opposite.
    pub fn find(&self, pid: i32, address: u64, end_included: bool) -> Option<usize> {
        let after = self.entries.partition_point(|entry| entry.key() <= (pid as u32, address));
        let index = after.checked_sub(1)?;
        let entry = &self.entries[index];
        let is_in_range = address < entry.end || (end_included && address == entry.end);
        (entry.pid == pid as u32 && is_in_range).then_some(index)
    }
}

/// A string in a [`BundleBuilder`], which any number of entries can share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Text(u32);

/// Makes a bundle. Every address in a process's samples needs an entry under that pid, kernel
/// addresses too. Leave gaps between ranges, since the viewers disagree about their ends.
#[derive(Clone, Debug, Default)]
pub struct BundleBuilder {
    /// The [`BundleEntry`]s, with offsets from the first text. They are bytes so that the table can become
    /// the bundle without a copy.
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
        let entry = BundleEntry {
            begin: U64::little(range.start),
            end: U64::little(range.end),
            pid: U32::little(pid as u32),
            name: U32::little(name.0),
            tag: U32::little(tag.map_or(Self::NO_TAG, |tag| tag.0)),
            unused: U32::little(0),
        };
        self.table.extend_from_slice(entry.as_bytes());
    }

    /// The contents of the embedded file. Fails beyond the format's limit of 4 GiB.
    pub fn finish(self) -> io::Result<Vec<u8>> {
        let Self { table: mut bytes, texts } = self;
        // An entry of zeros ends the table.
        let table_len = bytes.len() + ENTRY_LEN;
        if u32::try_from(table_len + texts.len() + 1).is_err() {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "a symbol bundle cannot exceed 4 GiB"));
        }
        let entries = <[BundleEntry]>::mut_from_bytes(&mut bytes).expect("the table holds whole entries");
        let key = |entry: &BundleEntry| Entry::decode(entry, ByteOrder::Little).key();
        if !entries.is_sorted_by_key(key) {
            entries.sort_by_key(key);
        }
        let from_bundle_start = |field: U32| match field.get(ByteOrder::Little) {
            Self::NO_TAG => U32::little(0),
            offset => U32::little(table_len as u32 + offset),
        };
        for entry in entries {
            entry.name = from_bundle_start(entry.name);
            entry.tag = from_bundle_start(entry.tag);
        }
        bytes.resize(table_len, 0);
        bytes.extend(&texts);
        // The viewers need a byte after the table, even if there are no texts.
        bytes.push(0);
        Ok(bytes)
    }
}
