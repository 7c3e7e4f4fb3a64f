//! The paths that the needed files have on the recorded machine, as a list for `tar -T`.

use super::census::{FileSamples, NeededFile};
use crate::sink::Sink;
use pmcconv_model::{Profile, printable};
use pmcconv_symbols::Search;
use std::collections::BTreeSet;
use std::io;
use std::path::Path;

/// Returns a file's full path on the recorded machine.
pub(super) fn of_binary(file: NeededFile<'_>) -> Vec<u8> {
    let mut path = Vec::new();
    // Up to FreeBSD 13, a log names the kernel and its modules without their folder.
    if file.is_kernel && !file.path.contains(&b'/') {
        let is_third_party =
            file.found_at.and_then(Path::parent).is_some_and(|folder| folder.ends_with("modules"));
        let folder = if is_third_party { "/boot/modules/" } else { "/boot/kernel/" };
        path.extend(folder.bytes());
    }
    path.extend(file.path);
    path
}

/// Returns the paths of all that was found for a file. What stands in for the binary is among them, since it
/// can be a debug file or the target of a link.
pub(super) fn of_found_files(needed: &FileSamples<'_>, profile: &Profile, search: &Search) -> Vec<Vec<u8>> {
    let image = &profile.images[needed.image.index()];
    let binary_path = of_binary(needed.file);
    let debug_files = image.symbols.iter().flat_map(|symbols| symbols.debug_files());
    let found = image.found_at.iter().cloned().chain(debug_files);
    found.flat_map(|file| search.recorded_paths(&file, &binary_path, &image.build_id)).collect()
}

/// Writes each path once, on a line of its own, unless it is unsafe for tar.
pub(super) fn write(paths: impl Iterator<Item = Vec<u8>>, sink: Sink<'_>) -> io::Result<()> {
    let mut written = BTreeSet::new();
    for mut line in paths.filter(|path| is_safe_for_tar(path)) {
        line.push(b'\n');
        if written.insert(line.clone()) {
            sink.write_all(&line)?;
        }
    }
    Ok(())
}

/// A relative path could start with a dash, which tar takes for an option. A line break would start
/// another path.
fn is_safe_for_tar(path: &[u8]) -> bool {
    let text = String::from_utf8_lossy(path);
    text.starts_with('/') && printable(&text) == text
}
