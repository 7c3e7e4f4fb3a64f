//! Names that lie one after another, each ended by a zero byte.

/// Longer names are cut.
pub(crate) const MAX_NAME_LEN: usize = 1 << 16;

pub(crate) fn name_at(strings: &[u8], at: usize) -> &[u8] {
    let rest = strings.get(at..).unwrap_or_default();
    let rest = &rest[..rest.len().min(MAX_NAME_LEN)];
    memchr::memchr(0, rest).map_or(rest, |nul| &rest[..nul])
}

/// Adds a name, or a whole string table, and returns where it starts.
pub(crate) fn append(strings: &mut Vec<u8>, text: &[u8]) -> usize {
    let start = strings.len();
    strings.extend_from_slice(text);
    strings.push(0);
    start
}
