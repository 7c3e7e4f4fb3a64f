//! The metadata frame with which pmcconv begins every capture that it writes.

use sysprof_capture::Header;

/// The frame has this key, and the version of pmcconv as its value.
pub(super) const KEY: &[u8] = b"pmcconv.version";
/// A metadata frame's key follows the header that all frames have.
const KEY_OFFSET_IN_FRAME: usize = 24;

/// Tells from a capture's first bytes whether pmcconv wrote it.
pub(crate) fn is_own_output(head: &[u8]) -> bool {
    head.get(Header::LEN + KEY_OFFSET_IN_FRAME..).is_some_and(|key| key.starts_with(KEY))
}
