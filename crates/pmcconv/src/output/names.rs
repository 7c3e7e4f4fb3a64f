//! The names that outputs get from their inputs.

use super::guard::OverwriteGuard;
use crate::compressed_name::without_compression;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// The output of `--merge` has this stem, unless it is given a name.
pub const MERGED_STEM: &str = "merged";
/// This comes before an event's name in the name of its output.
const EVENT_MARK: &[u8] = b"--";

/// Returns `log` for `runs/log.pmc.gz`.
pub fn stem(path: &Path) -> OsString {
    without_compression(path).file_stem().unwrap_or_default().into()
}

/// Returns `log.pmc.svg` for `log.pmc`.
pub fn with_added_extension(path: &Path, extension: &str) -> PathBuf {
    let mut name = OsString::from(path);
    name.push(format!(".{extension}"));
    name.into()
}

/// Returns `log.svg` for `log.pmc`, or `log.pmc.svg` where that would be an input.
pub fn beside(input: &Path, extension: &str, guard: &OverwriteGuard) -> PathBuf {
    let short = input.with_file_name(with_added_extension(stem(input).as_ref(), extension));
    if guard.is_input(&short) { with_added_extension(input, extension) } else { short }
}

/// Returns `log--EVENT.svg` for `log.svg`.
pub fn for_event(output: &Path, extension: &str, event: &str) -> PathBuf {
    with_mark(output, extension, &[EVENT_MARK, event.as_bytes()].concat())
}

/// Returns an output's path with `mark` put before its extension.
pub(super) fn with_mark(output: &Path, extension: &str, mark: &[u8]) -> PathBuf {
    let name = output.file_name().unwrap_or_default().as_bytes();
    let stem =
        without_extension(name, extension).unwrap_or(output.file_stem().unwrap_or_default().as_bytes());
    let ending = &name[stem.len()..];
    output.with_file_name(OsStr::from_bytes(&[stem, mark, ending].concat()))
}

/// Undoes the functions above: returns the paths that the input of this output could begin with.
pub fn input_stems(output: &Path, extension: &str) -> Vec<PathBuf> {
    let name = output.file_name().unwrap_or_default().as_bytes();
    let Some(stem) = without_extension(name, extension) else {
        return Vec::new();
    };
    let mut stems = vec![stem];
    if let Some(mark) = stem.windows(EVENT_MARK.len()).position(|bytes| bytes == EVENT_MARK) {
        stems.push(&stem[..mark]);
    }
    stems.into_iter().map(|stem| output.with_file_name(OsStr::from_bytes(stem))).collect()
}

/// An extension can have several parts, as `pb.gz` has, so `Path` cannot do this.
fn without_extension<'a>(name: &'a [u8], extension: &str) -> Option<&'a [u8]> {
    name.strip_suffix(extension.as_bytes())?.strip_suffix(b".")
}
