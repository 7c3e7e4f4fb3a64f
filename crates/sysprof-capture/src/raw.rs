//! A capture as it is stored, with no parsing. The reader and the writer share these structs.
//!
//! A file is a [`FileHeader`] and then frames. A frame is a [`FrameHeader`], then the struct of its type if
//! the type has fixed fields, then any text or list, and then padding. Padding and the bytes after a text's
//! NUL can hold junk in real files.

use crate::field::{BusAndFlags, Flag, I16, I32, I64, U16, U24, U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

/// A capture starts with these bytes in both byte orders.
pub(crate) const MAGIC: [u8; 4] = [0x5E, 0x97, 0xCA, 0xFD];
/// Every frame's length is a multiple of this.
pub(crate) const FRAME_ALIGN: usize = 8;
pub(crate) const FRAME_HEADER_LEN: usize = size_of::<FrameHeader>();
/// The highest aligned length that [`FrameHeader::len`] can hold.
pub(crate) const MAX_FRAME_LEN: usize = u16::MAX as usize / FRAME_ALIGN * FRAME_ALIGN;
pub(crate) const ADDRESS_LEN: usize = size_of::<U64>();
/// Where a sample frame's addresses start.
pub(crate) const SAMPLE_HEAD_LEN: usize = FRAME_HEADER_LEN + size_of::<Sample>();
/// Where a file chunk frame's data start.
pub(crate) const CHUNK_DATA_OFFSET: usize = FRAME_HEADER_LEN + size_of::<FileChunk>();

/// The start of a file.
#[derive(FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub(crate) struct FileHeader {
    /// [`MAGIC`].
    pub magic: [u8; 4],
    /// Always [`Self::VERSION`]. No reader checks it.
    pub version: u8,
    /// [`Self::LITTLE_ENDIAN`] is the only one.
    pub flags: u8,
    /// Zeros.
    pub padding: [u8; 2],
    /// The wall-clock date, as text.
    pub date: [u8; 64],
    /// Nanoseconds on the frames' clock.
    pub start_time: I64,
    /// Nanoseconds on that clock, or 0 if the writer did not know.
    pub end_time: I64,
    /// Zeros, except for the offset of an index in the newest files.
    pub reserved: [u8; 168],
}

impl FileHeader {
    pub const VERSION: u8 = 1;
    pub const LITTLE_ENDIAN: u8 = 1;
}

/// The start of every frame.
#[derive(FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub(crate) struct FrameHeader {
    /// The frame's length, with this header and the padding.
    pub len: U16,
    /// The CPU, or -1.
    pub cpu: I16,
    /// The process, or -1.
    pub pid: I32,
    /// Nanoseconds, from any origin.
    pub time: I64,
    /// The type number, which is never 0.
    pub frame_type: u8,
    /// Zeros.
    pub padding: [u8; 3],
    /// Zeros, except in an index frame.
    pub index_mark: [u8; 4],
}

/// A sample or a trace, up to its addresses.
#[derive(FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub(crate) struct Sample {
    /// How many addresses follow.
    pub n_addresses: U16,
    /// In a trace, whether the function was entered rather than left.
    pub entering: Flag,
    /// Zero.
    pub padding: u8,
    /// The thread.
    pub tid: I32,
}

/// A map, up to its path. [`Self::BUILD_ID_MARK`] and a build id may follow the path's NUL.
#[derive(FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub(crate) struct Map {
    /// The first address mapped.
    pub start: U64,
    /// The address after the last.
    pub end: U64,
    /// The place in the file that is mapped at `start`.
    pub offset: U64,
    /// The file's inode, or 0.
    pub inode: U64,
}

impl Map {
    pub const BUILD_ID_MARK: &[u8] = b"@";
}

/// A fork.
#[derive(FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub(crate) struct Fork {
    /// The new process or thread.
    pub child: I32,
}

/// A jitmap, up to its symbols. Each of them is a [`U64`] address and a name, with no alignment.
#[derive(FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub(crate) struct Jitmap {
    /// How many symbols follow.
    pub n_symbols: U32,
}

/// A counter definition or a counter set, up to its [`Counter`]s or [`CounterGroup`]s.
#[derive(FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub(crate) struct CounterList {
    /// How many counters or groups follow.
    pub n_items: U16,
    /// Zeros.
    pub padding: [u8; 6],
}

/// One counter of a definition.
#[derive(FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub(crate) struct Counter {
    /// The text that decides where a viewer shows it.
    pub category: [u8; 32],
    /// Its name.
    pub name: [u8; 32],
    /// What it counts.
    pub description: [u8; 52],
    /// The id that counter sets use.
    pub id: U24,
    /// [`Self::INTEGER`] or [`Self::FLOAT`].
    pub kind: u8,
    /// The bits of its first value.
    pub initial: U64,
}

impl Counter {
    pub const INTEGER: u8 = 0;
    pub const FLOAT: u8 = 1;
}

/// Several values of a counter set.
#[derive(FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub(crate) struct CounterGroup {
    /// The counters. Id 0 marks an unused slot.
    pub ids: [U32; CounterGroup::SLOTS],
    /// The bits of their values.
    pub values: [U64; CounterGroup::SLOTS],
}

impl CounterGroup {
    pub const SLOTS: usize = 8;
}

/// A mark, up to its message.
#[derive(FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub(crate) struct Mark {
    /// Nanoseconds from the frame's time.
    pub duration: I64,
    /// The name of the mark's group.
    pub group: [u8; 24],
    /// The mark's name.
    pub name: [u8; 40],
}

/// Metadata, up to its value.
#[derive(FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub(crate) struct Metadata {
    /// What the value is of.
    pub key: [u8; 40],
}

/// A log frame, up to its message.
#[derive(FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub(crate) struct Log {
    /// A GLib log level.
    pub severity: U16,
    /// Zeros.
    pub padding: [u8; 6],
    /// Who logged it.
    pub domain: [u8; 32],
}

/// A file chunk, up to its data.
#[derive(FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub(crate) struct FileChunk {
    /// Whether this chunk ends the file.
    pub is_last: Flag,
    /// Zero.
    pub padding: u8,
    /// How many bytes follow.
    pub data_len: U16,
    /// The embedded file's path.
    pub path: [u8; 256],
}

/// An allocation, up to its addresses.
#[derive(FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub(crate) struct Allocation {
    /// Where the memory is.
    pub address: U64,
    /// Its size, or 0 if it was freed.
    pub size: I64,
    /// The thread.
    pub tid: I32,
    /// How many addresses follow.
    pub n_addresses: U16,
    /// Zeros.
    pub padding: [u8; 2],
}

/// An overlay, up to its source and destination.
#[derive(FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub(crate) struct Overlay {
    /// Lower layers are searched first.
    pub layer: u8,
    /// Zeros.
    pub padding: [u8; 3],
    /// The source's length without its NUL.
    pub source_len: U16,
    /// The destination's length without its NUL.
    pub destination_len: U16,
}

/// A D-Bus frame, up to its message.
#[derive(FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub(crate) struct DbusMessage {
    /// The bus that carried the message, and whether it was left out.
    pub bus_and_flags: BusAndFlags,
    /// How many bytes follow.
    pub message_len: U16,
}

/// One entry of the symbol bundle. An entry of zeros ends the table, and the texts follow it.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub(crate) struct BundleEntry {
    /// The first address named.
    pub begin: U64,
    /// The last address named, or the one after it, depending on the writer.
    pub end: U64,
    /// The process, unsigned because the table is sorted that way.
    pub pid: U32,
    /// The offset in the bundle of the function's name.
    pub name: U32,
    /// The offset of the library's name, or 0.
    pub tag: U32,
    /// Padding.
    pub unused: U32,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_structs_have_the_lengths_that_sysprof_writes() {
        assert_eq!(size_of::<FileHeader>(), 256);
        assert_eq!(FRAME_HEADER_LEN, 24);
        assert_eq!(MAX_FRAME_LEN, 65528);
        assert_eq!(SAMPLE_HEAD_LEN, 32);
        assert_eq!(CHUNK_DATA_OFFSET, 284);
        assert_eq!(FRAME_HEADER_LEN + size_of::<Map>(), 56);
        assert_eq!(FRAME_HEADER_LEN + size_of::<Mark>(), 96);
        assert_eq!(FRAME_HEADER_LEN + size_of::<Metadata>(), 64);
        assert_eq!(FRAME_HEADER_LEN + size_of::<Log>(), 64);
        assert_eq!(FRAME_HEADER_LEN + size_of::<Allocation>(), 48);
        assert_eq!(size_of::<Counter>(), 128);
        assert_eq!(size_of::<CounterGroup>(), 96);
        assert_eq!(size_of::<BundleEntry>(), 32);
    }
}
