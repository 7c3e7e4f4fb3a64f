//! The names of compressed files.

use std::path::{Path, PathBuf};

pub(crate) fn has_compressed_name(path: &Path) -> bool {
    without_compression(path) != path
}

/// Returns `log.pmc` for `log.pmc.gz`.
pub(crate) fn without_compression(path: &Path) -> PathBuf {
    const COMPRESSED: [&str; 5] = ["gz", "bz2", "zst", "zstd", "xz"];
    match path.extension() {
        Some(extension) if COMPRESSED.iter().any(|known| extension == *known) => path.with_extension(""),
        _ => path.into(),
    }
}
