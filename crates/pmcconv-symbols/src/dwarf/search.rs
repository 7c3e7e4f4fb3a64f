//! Where the files that DWARF refers to may be.

use crate::byte_path::base_name;
use crate::confine::file_under;
use crate::debug_file::{DEBUG_TREE, DebugSearch, debug_path_by_build_id};
use indexmap::IndexSet;
use std::path::{Path, PathBuf};

/// The search for one binary's supplement, packages and `.dwo` files. Each list holds files that exist, in
/// the order in which to try them, and no path leads out of a root or a debug folder.
pub(crate) struct PartSearch {
    pub folders: DebugSearch,
    pub binary: PathBuf,
    /// The binary or its debug file, whichever has the DWARF.
    pub dwarf_file: PathBuf,
}

impl PartSearch {
    pub(super) fn supplements(&self, path: &[u8], build_id: &[u8]) -> IndexSet<PathBuf> {
        let mut found = self.by_path(path);
        if let Some(by_build_id) = debug_path_by_build_id(build_id) {
            found.extend(self.in_debug_trees(&by_build_id));
        }
        found.extend(self.by_path(base_name(path)));
        found
    }

    /// A package is named after the binary, by its recorded or its real name, or after the debug file.
    pub(super) fn packages(&self) -> IndexSet<PathBuf> {
        let recorded = &self.folders.path[..];
        let real_names = [&self.binary, &self.dwarf_file].map(|file| base_name(bytes_of(file)));
        let mut found = self.by_path(&[b"/", recorded, b".dwp"].concat());
        for name in real_names.into_iter().chain([base_name(recorded)]) {
            found.extend(self.by_path(&[name, b".dwp"].concat()));
        }
        found
    }

    /// `name` is relative to the folder in which the compiler ran, unless it is absolute.
    pub(super) fn dwo_files(&self, compile_folder: &[u8], name: &[u8]) -> IndexSet<PathBuf> {
        let mut found = IndexSet::new();
        if !name.starts_with(b"/") {
            found.extend(self.by_path(&[compile_folder, b"/", name].concat()));
        }
        found.extend(self.by_path(name));
        found.extend(self.by_path(base_name(name)));
        found
    }

    /// Follows `path` from beside the DWARF and the binary if it is relative, and from the top of each tree.
    fn by_path(&self, path: &[u8]) -> IndexSet<PathBuf> {
        let mut found = IndexSet::new();
        if !path.starts_with(b"/") {
            found.extend(self.beside(&self.dwarf_file, path));
            found.extend(self.beside(&self.binary, path));
        }
        found.extend(self.folders.roots.iter().filter_map(|root| file_under(root, path)));
        found.extend(self.in_debug_trees(path.strip_prefix(DEBUG_TREE).unwrap_or(path)));
        found
    }

    fn in_debug_trees(&self, path: &[u8]) -> Vec<PathBuf> {
        let from_root = [DEBUG_TREE, path].concat();
        let in_debug_dirs = self.folders.debug_dirs.iter().filter_map(|folder| file_under(folder, path));
        let in_roots = self.folders.roots.iter().filter_map(|root| file_under(root, &from_root));
        in_debug_dirs.chain(in_roots).collect()
    }

    /// Follows a relative path from the folder of `file`, within the root or debug folder that holds it.
    fn beside(&self, file: &Path, path: &[u8]) -> Option<PathBuf> {
        self.folders.roots.iter().chain(&self.folders.debug_dirs).find_map(|tree| {
            let folder = file.parent()?.strip_prefix(tree).ok()?;
            file_under(tree, &[bytes_of(folder), b"/", path].concat())
        })
    }
}

fn bytes_of(path: &Path) -> &[u8] {
    path.as_os_str().as_encoded_bytes()
}
