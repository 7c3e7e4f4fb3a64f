//! Bytes as hexadecimal text, as build ids and hashes are written.

const HEXADECIMAL: u32 = 16;

/// Whether `text` is one or more whole bytes in hexadecimal.
pub(super) fn is_hex(text: &str) -> bool {
    !text.is_empty() && text.len().is_multiple_of(2) && text.bytes().all(|digit| digit.is_ascii_hexdigit())
}

pub(super) fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Ignores an odd digit at the end, since a log's prefix cuts a long build id.
pub(super) fn bytes_of_hex(text: &str) -> Option<Vec<u8>> {
    let byte_at = |index: usize| u8::from_str_radix(text.get(2 * index..2 * index + 2)?, HEXADECIMAL).ok();
    (0..text.len() / 2).map(byte_at).collect()
}
