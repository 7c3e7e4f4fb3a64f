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

#[cfg(test)]
mod tests {
    use super::*;

    /// This is the word "symbols", packed by `xz -0 --check=crc32`.
    const PACKED: &[u8] = &[
        0xfd, 0x37, 0x7a, 0x58, 0x5a, 0x00, 0x00, 0x01, 0x69, 0x22, 0xde, 0x36, 0x02, 0x00, 0x21, 0x01, 0x0c,
        0x00, 0x00, 0x00, 0x8f, 0x98, 0x41, 0x9c, 0x01, 0x00, 0x06, 0x73, 0x79, 0x6d, 0x62, 0x6f, 0x6c, 0x73,
        0x00, 0x00, 0x85, 0x4d, 0x83, 0xdf, 0x00, 0x01, 0x1b, 0x07, 0x12, 0xeb, 0xd4, 0x17, 0x90, 0x42, 0x99,
        0x0d, 0x01, 0x00, 0x00, 0x00, 0x00, 0x01, 0x59, 0x5a,
    ];

    #[test]
    fn nothing_is_given_past_the_limit_or_from_a_cut_stream() {
        assert_eq!(decompress(PACKED, 7).unwrap(), b"symbols");
        assert_eq!(decompress(PACKED, 6), None);
        assert_eq!(decompress(&PACKED[..PACKED.len() / 2], 7), None);
    }
}
