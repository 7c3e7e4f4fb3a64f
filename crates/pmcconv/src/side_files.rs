//! Finding the side file of a log, and telling side files from other files.

use crate::compressed_name::without_compression;
use pmcconv_convert::{ImportOptions, SideFile};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// Returns the options for one input, with the side file that lies beside it or beside what it links to.
pub(crate) fn options_for(input: Option<&Path>, options: &ImportOptions) -> ImportOptions {
    let mut options = options.clone();
    if let Some(log) = input
        && options.side_file.is_none()
    {
        options.side_file = beside(log).or_else(|| beside(&log.canonicalize().ok()?));
    }
    options
}

/// A log may have been compressed afterwards, alone or together with its side file.
fn beside(log: &Path) -> Option<PathBuf> {
    let of_plain_log = SideFile::path_beside(&without_compression(log));
    let mut compressed_alike = of_plain_log.clone().into_os_string();
    compressed_alike.push(".");
    compressed_alike.push(log.extension().unwrap_or_default());
    [SideFile::path_beside(log), of_plain_log, compressed_alike.into()].into_iter().find(|path| path.exists())
}

/// Whether a file has a side file's name, and either says that it is one or lies beside its log. The second
/// covers one that is damaged.
pub(crate) fn is_side_file(path: &Path) -> bool {
    let plain = without_compression(path);
    let Some(log) = plain.as_os_str().as_bytes().strip_suffix(SideFile::ENDING.as_bytes()) else {
        return false;
    };
    Path::new(OsStr::from_bytes(log)).is_file() || SideFile::is_at(path)
}
