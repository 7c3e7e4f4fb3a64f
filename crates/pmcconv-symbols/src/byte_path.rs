//! Paths as bytes, which is how profiles and binaries record them.

/// Returns what follows the last slash.
pub(crate) fn base_name(path: &[u8]) -> &[u8] {
    path.rsplit(|&byte| byte == b'/').next().unwrap_or_default()
}
