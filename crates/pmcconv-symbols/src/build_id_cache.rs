//! perf's build-id cache, which is `~/.debug` or an unpacked `perf archive`.
//!
//! `.build-id/XX/REST` is a link to a folder that holds the files of one build. Old versions of perf link it
//! to the file itself.

use crate::confine::file_under;
use std::path::{Path, PathBuf};

/// perf may pad an id of one of these lengths with zeros.
const SHORT_ID_LENS: [usize; 2] = [16, 8];

/// One of the files that the cache keeps for a build.
#[derive(Clone, Copy)]
pub(crate) enum Cached {
    Binary,
    DebugFile,
    Kallsyms,
}

impl Cached {
    /// Returns this file of the build with `build_id`, if the cache in `folder` has it.
    pub fn find(self, folder: &Path, build_id: &[u8]) -> Option<PathBuf> {
        let unpadded = SHORT_ID_LENS.into_iter().filter_map(|len| {
            let (id, padding) = build_id.split_at_checked(len)?;
            padding.iter().all(|&byte| byte == 0).then_some(id)
        });
        let mut entries = std::iter::once(build_id).chain(unpadded).filter_map(build_id_path);
        entries.find_map(|entry| {
            self.endings().iter().find_map(|ending| file_under(folder, format!("{entry}{ending}").as_bytes()))
        })
    }

    fn endings(self) -> &'static [&'static str] {
        match self {
            Self::Binary => &["/elf", "/vdso", ""],
            Self::DebugFile => &["/debug"],
            Self::Kallsyms => &["/kallsyms"],
        }
    }
}

/// Returns `.build-id/XX/REST`, unless the id is empty.
pub(crate) fn build_id_path(build_id: &[u8]) -> Option<String> {
    let (first, rest) = build_id.split_first()?;
    let rest: String = rest.iter().map(|byte| format!("{byte:02x}")).collect();
    Some(format!(".build-id/{first:02x}/{rest}"))
}
