//! Finding the separate debug file of a binary.

use crate::confine::file_under;
use crate::{Headers, Linking, ModuleLayout};
use std::io::Read;
use std::path::{Path, PathBuf};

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
        let mut in_tree = vec![[path, b".debug"].concat()];
        let mut beside = vec![[path, b".debug"].concat(), [path, b".symbols"].concat()];
        let mut loose = vec![[name, b".debug"].concat(), [name, b".symbols"].concat()];
        if let Some(link) = link {
            in_tree.push([folder, link].concat());
            beside.extend([[folder, link].concat(), [folder, b".debug/", link].concat()]);
            loose.push(link.into());
        }
        if let [first, rest @ ..] = build_id {
            let rest: String = rest.iter().map(|byte| format!("{byte:02x}")).collect();
            in_tree.push(format!(".build-id/{first:02x}/{rest}.debug").into());
        }
        let mut found = Vec::new();
        for folder in &self.debug_dirs {
            found.extend(in_tree.iter().chain(&loose).filter_map(|path| file_under(folder, path)));
        }
        for root in &self.roots {
            found.extend(
                in_tree.iter().filter_map(|path| file_under(root, &[b"/usr/lib/debug/", &path[..]].concat())),
            );
            found.extend(beside.iter().filter_map(|path| file_under(root, path)));
        }
        let mut seen = std::collections::HashSet::new();
        found.retain(|path| seen.insert(path.clone()));
        found
    }

    /// The first debug file of the same build as the binary at `own`, and whether it has DWARF.
    pub fn find(&self, own: &Path, binary: &Headers, problems: &mut Vec<String>) -> Option<(PathBuf, bool)> {
        let link = binary.debug_link.as_ref().map(|(name, _)| &name[..]);
        self.candidates(link, &binary.build_id).into_iter().filter(|path| path != own).find_map(|path| {
            let checked = Headers::read(&path, ModuleLayout::default()).and_then(|debug| {
                mismatch(binary, &debug, &path).map_or(Ok(debug.has_dwarf), |why| {
                    Err(format!("it is of another build than {} ({why})", own.display()))
                })
            });
            let checked =
                checked.map_err(|why| problems.push(format!("passed over {}: {why}", path.display())));
            checked.ok().map(|has_dwarf| (path, has_dwarf))
        })
    }
}

fn mismatch(binary: &Headers, debug: &Headers, debug_path: &Path) -> Option<&'static str> {
    if binary.machine != debug.machine {
        return Some("the architecture differs");
    }
    if !binary.build_id.is_empty() && !debug.build_id.is_empty() {
        return (binary.build_id != debug.build_id).then_some("the build id differs");
    }
    if let Some((_, crc)) = binary.debug_link {
        return (checksum(debug_path) != Some(crc)).then_some("the debug link's checksum differs");
    }
    let code = |headers: &Headers| -> Vec<_> {
        let sections = headers.sections.iter().filter(|section| section.is_executable).map(|s| &s.addresses);
        let fixed = headers.linking != Linking::Relocatable;
        sections
            .map(|addresses| (fixed.then_some(addresses.start), addresses.end - addresses.start))
            .collect()
    };
    (code(binary) != code(debug)).then_some("the code sections differ")
}

fn checksum(path: &Path) -> Option<u32> {
    let (mut file, mut hasher, mut buffer) =
        (std::fs::File::open(path).ok()?, crc32fast::Hasher::new(), vec![0; 1 << 16]);
    loop {
        match file.read(&mut buffer).ok()? {
            0 => return Some(hasher.finalize()),
            len => hasher.update(&buffer[..len]),
        }
    }
}
