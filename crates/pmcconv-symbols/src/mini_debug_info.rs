//! MiniDebugInfo: a small ELF file, packed with xz into `.gnu_debugdata`, that holds the function symbols
//! which were stripped from the file around it.

use lzma_rust2::XzReader;
use object::{File, Object, ObjectSection, ReadRef};
use std::io::Read;

/// The symbols of a web browser take about a quarter of this.
const MAX_UNPACKED_LEN: u64 = 256 << 20;
/// This is four times what `xz -9` needs.
const XZ_MEMORY_KIB: u32 = 256 << 10;

/// The ELF file inside `file`, unless it has none, or that one is damaged or too large.
pub(crate) fn unpack<'a, R: ReadRef<'a>>(file: &File<'a, R>) -> Option<Vec<u8>> {
    let packed = file.section_by_name(".gnu_debugdata")?.data().ok()?;
    decompress(packed, MAX_UNPACKED_LEN)
}

fn decompress(packed: &[u8], max_len: u64) -> Option<Vec<u8>> {
    let allow_multiple_streams = false;
    let reader = XzReader::new_mem_limit(packed, allow_multiple_streams, XZ_MEMORY_KIB);
    let mut unpacked = Vec::new();
    reader.take(max_len + 1).read_to_end(&mut unpacked).ok()?;
    (unpacked.len() as u64 <= max_len).then_some(unpacked)
}
