//! Finding a recorded system's files on this machine.

use crate::confine::file_under;
use crate::debug_file::DebugSearch;
use crate::{Binary, Machine, ModuleLayout};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

/// Where the user says that files are.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Search {
    /// Folders that stand for the recorded system's `/`, tried in order.
    pub roots: Vec<PathBuf>,
    /// The folder of the kernel and its modules, under a root or on this machine.
    pub kernel_dir: Option<PathBuf>,
    /// Further folders of debug files.
    pub debug_dirs: Vec<PathBuf>,
}

/// The operating system that recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum System {
    /// FreeBSD.
    FreeBsd,
    /// Linux.
    Linux,
}

/// A file that a profile names, and what is known of it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Wanted<'a> {
    /// Its path on the recorded machine.
    pub path: &'a [u8],
    /// With no root given, `/` is searched only on the same system.
    pub system: System,
    /// What ran it.
    pub machine: Option<Machine>,
    /// Whether it is the kernel or a module.
    pub is_kernel: bool,
    /// How it was laid out if it is a relocatable module.
    pub layout: ModuleLayout,
    /// Its build id or the start of it, or nothing.
    pub build_id: &'a [u8],
    /// Its inode, or 0.
    pub inode: u64,
}

impl<'a> Wanted<'a> {
    /// A program or library of which only the path is known.
    pub fn new(path: &'a [u8], system: System) -> Self {
        let layout = ModuleLayout::default();
        Self { path, system, machine: None, is_kernel: false, layout, build_id: &[], inode: 0 }
    }
}

/// The outcome of a search.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Lookup {
    /// The first file that fits.
    pub binary: Option<Arc<Binary>>,
    /// A sentence for each file before it that did not.
    pub passed_over: Vec<String>,
}

type Opened = Result<Arc<Binary>, String>;

/// Searches for files, and shares those it has opened between all who ask.
#[derive(Default)]
pub struct Finder {
    search: Search,
    opened: Mutex<HashMap<(PathBuf, ModuleLayout), Opened>>,
}

impl Finder {
    /// A finder that has opened nothing yet.
    pub fn new(search: Search) -> Self {
        Self { search, opened: Mutex::default() }
    }

    /// Opens a file that the user named.
    pub fn open(&self, path: &Path) -> Result<Arc<Binary>, String> {
        let real = path.canonicalize().map_err(|error| error.to_string())?;
        let (Some(folder), Some(name), true) = (real.parent(), real.file_name(), real.is_file()) else {
            return Err("not a regular file".into());
        };
        self.open_under(&real, folder, name.as_encoded_bytes(), ModuleLayout::default())
    }

    /// Looks for a file in the order of docs/symbols.md.
    pub fn find(&self, wanted: &Wanted<'_>) -> Lookup {
        let places = self.places(wanted);
        let binaries = places.iter().filter_map(|place| Some((file_under(&place.0, &place.1)?, place)));
        // A debug file has the layout and the names, so it will do alone.
        let debug_files = places.iter().flat_map(|place| {
            let found = self.debug_search(&place.0, &place.1).candidates(None, wanted.build_id);
            found.into_iter().map(move |path| (path, place))
        });
        let mut lookup = Lookup::default();
        for (path, (root, below)) in binaries.chain(debug_files) {
            let opened = self.open_under(&path, root, below, wanted.layout);
            let checked = opened.and_then(|binary| misfit(wanted, &binary).map_or(Ok(binary), Err));
            match checked {
                Ok(binary) if self.may_be_the_one(wanted, root, &binary) => {
                    lookup.binary = Some(binary);
                    break;
                }
                Err(why) if !self.is_default_root(root) => {
                    lookup.passed_over.push(format!("passed over {}: {why}", path.display()));
                }
                _ => {}
            }
        }
        lookup
    }

    /// A Linux kernel's `/proc/kallsyms`: a copy under a root or in the kernel folder, or with no root
    /// this machine's own, if it runs the kernel of that build id.
    pub fn kallsyms(&self, build_id: &[u8]) -> Option<PathBuf> {
        let copies = self.search.roots.iter().map(|root| file_under(root, b"/proc/kallsyms"));
        let given = self.search.kernel_dir.iter().map(|folder| file_under(folder, b"kallsyms")).chain(copies);
        let runs_here = || {
            let notes = std::fs::read("/sys/kernel/notes").unwrap_or_default();
            !build_id.is_empty() && memchr::memmem::find(&notes, build_id).is_some()
        };
        let own = || self.search.roots.iter().all(|root| root == Path::new("/")) && runs_here();
        given.flatten().next().or_else(|| own().then(|| "/proc/kallsyms".into()))
    }

    fn is_default_root(&self, root: &Path) -> bool {
        self.search.roots.is_empty() && root == Path::new("/")
    }

    /// Linux machines have the same paths with other contents, so without a root a file needs proof.
    fn may_be_the_one(&self, wanted: &Wanted<'_>, root: &Path, binary: &Binary) -> bool {
        wanted.system != System::Linux
            || !self.is_default_root(root)
            || !(wanted.build_id.is_empty() || binary.headers().build_id.is_empty())
            || inode(binary.path()) == Some(wanted.inode)
    }

    /// Folders with the path to follow below each.
    fn places(&self, wanted: &Wanted<'_>) -> Vec<(PathBuf, Vec<u8>)> {
        let same_system = match wanted.system {
            System::FreeBsd => cfg!(target_os = "freebsd"),
            System::Linux => cfg!(target_os = "linux"),
        };
        let default_root = (self.search.roots.is_empty() && same_system).then(|| PathBuf::from("/"));
        let roots = self.search.roots.iter().chain(&default_root);
        let in_roots = |path: Vec<u8>| roots.clone().map(move |root| (root.clone(), path.clone()));
        let name = wanted.path.rsplit(|&byte| byte == b'/').next().unwrap_or_default();
        let mut places = Vec::new();
        if let Some(folder) = self.search.kernel_dir.as_ref().filter(|_| wanted.is_kernel) {
            places.extend(in_roots([folder.as_os_str().as_encoded_bytes(), b"/", name].concat()));
            places.push((folder.clone(), name.into()));
        }
        if wanted.is_kernel && name == wanted.path {
            for folder in [&b"/boot/kernel/"[..], b"/boot/modules/"] {
                places.extend(in_roots([folder, name].concat()));
            }
        } else {
            places.extend(in_roots(wanted.path.into()));
        }
        places
    }

    fn debug_search(&self, root: &Path, path: &[u8]) -> DebugSearch {
        let others = self.search.roots.iter().filter(|other| *other != root).cloned();
        let roots = std::iter::once(root.into()).chain(others).collect();
        DebugSearch { path: path.into(), roots, debug_dirs: self.search.debug_dirs.clone() }
    }

    fn open_under(&self, path: &Path, root: &Path, below: &[u8], layout: ModuleLayout) -> Opened {
        let cache = || self.opened.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (path.to_path_buf(), layout);
        if let Some(opened) = cache().get(&key) {
            return opened.clone();
        }
        let opened = Binary::open(path, layout, self.debug_search(root, below)).map(Arc::new);
        cache().entry(key).or_insert(opened).clone()
    }
}

fn misfit(wanted: &Wanted<'_>, binary: &Binary) -> Option<String> {
    let (file, id) = (binary.headers().machine, &binary.headers().build_id);
    if let Some(machine) = wanted.machine.filter(|machine| !machine.runs(file, wanted.is_kernel)) {
        return Some(format!("it is for {file}, and the recording is of {machine}"));
    }
    // perf pads short ids with zeros and cuts long ones.
    let differs = id.iter().zip(wanted.build_id).any(|(own, recorded)| own != recorded);
    differs.then(|| "its build id is not the recorded one".into())
}

#[cfg(unix)]
fn inode(path: &Path) -> Option<u64> {
    path.metadata().ok().map(|metadata| std::os::unix::fs::MetadataExt::ino(&metadata))
}

#[cfg(not(unix))]
fn inode(_: &Path) -> Option<u64> {
    None
}
