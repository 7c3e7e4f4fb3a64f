//! Finding the separate debug file of a binary.

use crate::build_id_cache::{Cached, build_id_path};
use crate::confine::file_under;
use crate::headers::{Headers, Linking, ModuleLayout};
use indexmap::IndexSet;
use std::io::Read;
use std::path::{Path, PathBuf};

/// A system keeps its debug files here, and a debug folder of the user's stands for it.
pub(crate) const DEBUG_TREE: &[u8] = b"/usr/lib/debug/";
/// A file's checksum is taken in pieces of this size.
const READ_LEN: usize = 64 << 10;

/// A debug file of the same build as its binary.
pub(crate) struct DebugFile {
    pub path: PathBuf,
    /// Whether it has DWARF as well as symbols.
    pub has_dwarf: bool,
}

/// Where a binary's debug file may be.
#[derive(Clone, Debug, Default)]
pub(crate) struct DebugSearch {
    /// The binary's path below its root.
    pub path: Vec<u8>,
    pub roots: Vec<PathBuf>,
    pub debug_dirs: Vec<PathBuf>,
}

impl DebugSearch {
    /// The files that exist, in the order of docs/symbols.md.
    pub fn candidates(&self, link: Option<&[u8]>, build_id: &[u8]) -> Vec<PathBuf> {
        let path = &self.path[..];
        let (folder, name) = path.split_at(memchr::memrchr(b'/', path).map_or(0, |slash| slash + 1));
        // These paths are below a tree of debug files, such as /usr/lib/debug.
        let mut in_tree = vec![[path, b".debug"].concat()];
        // These are below a root.
        let mut beside = vec![[path, b".debug"].concat(), [path, b".symbols"].concat()];
        // These are directly in a debug folder that the user gave.
        let mut loose = vec![[name, b".debug"].concat(), [name, b".symbols"].concat()];
        if let Some(link) = link {
            in_tree.push([folder, link].concat());
            beside.extend([[folder, link].concat(), [folder, b".debug/", link].concat()]);
            loose.push(link.into());
        }
        in_tree.extend(debug_path_by_build_id(build_id));
        let mut found = IndexSet::new();
        for folder in &self.debug_dirs {
            found.extend(in_tree.iter().chain(&loose).filter_map(|path| file_under(folder, path)));
            found.extend(Cached::DebugFile.find(folder, build_id));
        }
        for root in &self.roots {
            let in_debug_tree = in_tree.iter().map(|path| [DEBUG_TREE, &path[..]].concat());
            found.extend(in_debug_tree.filter_map(|path| file_under(root, &path)));
            found.extend(beside.iter().filter_map(|path| file_under(root, path)));
        }
        // A cached binary may be stripped, so it must not hide a real debug file.
        found.extend(self.debug_dirs.iter().filter_map(|folder| Cached::Binary.find(folder, build_id)));
        found.into_iter().collect()
    }

    /// The first debug file of the same build as the binary at `own`. Each file that is passed over adds
    /// a sentence to `problems`.
    pub fn find(&self, own: &Path, binary: &Headers, problems: &mut Vec<String>) -> Option<DebugFile> {
        let link = binary.debug_link.as_ref().map(|link| &link.name[..]);
        for path in self.candidates(link, &binary.build_id) {
            if path == own {
                continue;
            }
            let why = match Headers::read(&path, ModuleLayout::default()) {
                Ok(debug) => match mismatch(binary, &debug, &path) {
                    None => return Some(DebugFile { path, has_dwarf: debug.has_dwarf }),
                    Some(how) => format!("it is of another build than {} ({how})", own.display()),
                },
                Err(why) => why,
            };
            problems.push(format!("passed over {}: {why}", path.display()));
        }
        None
    }
}

/// Returns the path of a build's debug file below a tree of debug files, unless the id is empty.
pub(crate) fn debug_path_by_build_id(build_id: &[u8]) -> Option<Vec<u8>> {
    build_id_path(build_id).map(|path| format!("{path}.debug").into_bytes())
}

/// How a debug file shows that it is of another build, by the best evidence that there is.
fn mismatch(binary: &Headers, debug: &Headers, debug_path: &Path) -> Option<&'static str> {
    if binary.machine != debug.machine {
        return Some("the architecture differs");
    }
    if !binary.build_id.is_empty() && !debug.build_id.is_empty() {
        return (binary.build_id != debug.build_id).then_some("the build id differs");
    }
    if let Some(link) = &binary.debug_link {
        return (checksum(debug_path) != Some(link.checksum)).then_some("the debug link's checksum differs");
    }
    (!code_sections(binary).eq(code_sections(debug))).then_some("the code sections differ")
}

/// What a binary and its debug file agree on for a section of code.
#[derive(PartialEq)]
struct CodeSection {
    /// The sections of a relocatable module have no address of their own.
    start: Option<u64>,
    len: u64,
}

fn code_sections(headers: &Headers) -> impl Iterator<Item = CodeSection> {
    let has_addresses = headers.linking != Linking::Relocatable;
    headers.sections.iter().filter(|section| section.is_executable).map(move |section| CodeSection {
        start: has_addresses.then_some(section.addresses.start),
        len: section.addresses.end - section.addresses.start,
    })
}

fn checksum(path: &Path) -> Option<u32> {
    let mut file = std::fs::File::open(path).ok()?;
    let mut hasher = crc32fast::Hasher::new();
    let mut buffer = vec![0; READ_LEN];
    loop {
        match file.read(&mut buffer).ok()? {
            0 => return Some(hasher.finalize()),
            len => hasher.update(&buffer[..len]),
        }
    }
}
