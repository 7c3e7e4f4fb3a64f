//! From a file that was found on this machine back to its path on the recorded one.

use crate::confine::file_under;
use crate::debug_file::{DEBUG_TREE, debug_path_by_build_id};
use crate::finder::Search;
use std::path::{Path, PathBuf};

impl Search {
    /// Returns the paths to copy from the recorded machine so that a search finds the file `found` again.
    /// It was found for the binary that has `binary_path` there, and `build_id`. A file that was reached
    /// through a symbolic link has two paths, and one that is in no root has none.
    pub fn recorded_paths(&self, found: &Path, binary_path: &[u8], build_id: &[u8]) -> Vec<Vec<u8>> {
        let default_root = [PathBuf::from("/")];
        let roots = if self.roots.is_empty() { &default_root[..] } else { &self.roots };
        let leads_to_found =
            |path: &Vec<u8>| roots.iter().any(|root| file_under(root, path).as_deref() == Some(found));
        let mut paths: Vec<_> =
            usual_debug_paths(binary_path, build_id).into_iter().find(leads_to_found).into_iter().collect();

        // Every folder is below the default root, even one that is no part of the recorded system.
        let mut given_folders = self.debug_dirs.iter().chain(&self.kernel_dir);
        let is_foreign = self.roots.is_empty() && given_folders.any(|folder| found.starts_with(folder));
        if is_foreign && paths.is_empty() {
            return paths;
        }
        // A jail's root can lie in its host's, and then the path in the jail is the one that is searched for.
        let below_roots = roots.iter().filter_map(|root| found.strip_prefix(root).ok());
        if let Some(below_root) = below_roots.min_by_key(|path| path.as_os_str().len()) {
            paths.push([b"/", below_root.as_os_str().as_encoded_bytes()].concat());
        }
        paths.dedup();
        paths
    }
}

/// Returns the paths below a root at which a debug file, or a link to one, is usually installed.
fn usual_debug_paths(binary_path: &[u8], build_id: &[u8]) -> Vec<Vec<u8>> {
    let mut paths = vec![
        [b"/usr/lib/debug", binary_path, b".debug"].concat(),
        [binary_path, b".debug"].concat(),
        [binary_path, b".symbols"].concat(),
    ];
    paths.extend(debug_path_by_build_id(build_id).map(|path| [DEBUG_TREE, &path[..]].concat()));
    paths
}
