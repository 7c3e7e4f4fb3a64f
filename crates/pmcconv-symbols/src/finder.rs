//! Finding a recorded system's files on this machine.

use crate::binary::Binary;
use crate::build_id_cache::Cached;
use crate::byte_path::base_name;
use crate::confine::{file_under, follow};
use crate::debug_file::DebugSearch;
use crate::headers::ModuleLayout;
use crate::machine::Machine;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

/// FreeBSD takes this folder for the `/` of Linux programs.
const COMPAT_LINUX: &[u8] = b"/compat/linux/";

/// Where the user says that files are.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Search {
    /// Folders that stand for the recorded system's `/`, tried in order.
    pub roots: Vec<PathBuf>,
    /// The folder of the kernel and its modules, under a root or on this machine.
    pub kernel_dir: Option<PathBuf>,
    /// Further folders of debug files, or perf's build-id caches.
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
    /// The system that recorded. With no root given, `/` is searched only on the same system.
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
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Lookup {
    /// The first file that fits.
    pub binary: Option<Arc<Binary>>,
    /// A sentence for each file before it that did not.
    pub passed_over: Vec<String>,
}

/// Where a file may be.
struct Place {
    /// The folder that stands for `/`.
    root: PathBuf,
    /// The path to follow below it.
    path: Vec<u8>,
}

/// Where to look for one file. Each list is in order.
#[derive(Default)]
struct Places {
    in_kernel_dir: Vec<Place>,
    in_roots: Vec<Place>,
    /// The roots of these are the debug folders, each of which may be a build-id cache.
    in_caches: Vec<Place>,
}

/// A file that exists, and the place that led to it.
struct Candidate<'a> {
    file: PathBuf,
    place: &'a Place,
}

/// A module is opened once for each layout, since its addresses differ between them.
#[derive(Debug, PartialEq, Eq, Hash)]
struct CacheKey {
    file: PathBuf,
    layout: ModuleLayout,
}

type Opened = Result<Arc<Binary>, String>;

/// Searches for files, and shares those it has opened between all who ask.
#[derive(Debug, Default)]
pub struct Finder {
    search: Search,
    opened: Mutex<HashMap<CacheKey, Opened>>,
}

impl Finder {
    /// A finder that has opened nothing yet.
    pub fn new(search: Search) -> Self {
        Self { search, opened: Mutex::default() }
    }

    /// Returns where the user says that files are.
    pub fn search(&self) -> &Search {
        &self.search
    }

    /// Opens a file that the user named.
    pub fn open(&self, path: &Path) -> Result<Arc<Binary>, String> {
        let real = path.canonicalize().map_err(|error| error.to_string())?;
        if real.is_file()
            && let Some(folder) = real.parent()
            && let Some(name) = real.file_name()
        {
            let place = Place { root: folder.into(), path: name.as_encoded_bytes().into() };
            return self.open_cached(&real, &place, ModuleLayout::default());
        }
        Err("not a regular file".into())
    }

    /// Looks for a file in the order of docs/symbols.md.
    pub fn find(&self, wanted: &Wanted<'_>) -> Lookup {
        let places = self.places(wanted);
        let mut lookup = Lookup::default();
        for Candidate { file, place } in self.candidates(&places, wanted.build_id) {
            let opened = self.open_cached(&file, place, wanted.layout);
            match opened.and_then(|binary| check_fit(wanted, binary)) {
                Ok(binary) if self.may_be_the_one(wanted, &place.root, &binary) => {
                    lookup.binary = Some(binary);
                    break;
                }
                Err(why) if !self.is_default_root(&place.root) => {
                    lookup.passed_over.push(format!("passed over {}: {why}", file.display()));
                }
                _ => {}
            }
        }
        lookup
    }

    /// Looks for a program or library at its own path in each root of the search, in order. Roots that
    /// hold the same build share one `Binary`.
    pub fn find_in_each_root(&self, wanted: &Wanted<'_>) -> Vec<Option<Arc<Binary>>> {
        let mut builds = Vec::<Arc<Binary>>::new();
        let find_in = |root: &PathBuf| {
            let place = Place { root: root.clone(), path: wanted.path.into() };
            let opened = self.open_cached(&file_under(root, wanted.path)?, &place, wanted.layout).ok()?;
            let binary = check_fit(wanted, opened).ok()?;
            if let Some(same) = builds.iter().find(|build| build.is_same_build(&binary)) {
                return Some(Arc::clone(same));
            }
            builds.push(Arc::clone(&binary));
            Some(binary)
        };
        self.search.roots.iter().map(find_in).collect()
    }

    /// A Linux kernel's `/proc/kallsyms`: a copy in the kernel folder, in a build-id cache or under a root, or
    /// with no root this machine's own, if it runs the kernel of that build id.
    pub fn kallsyms(&self, build_id: &[u8]) -> Option<PathBuf> {
        let in_kernel_dir =
            self.search.kernel_dir.iter().filter_map(|folder| file_under(folder, b"kallsyms"));
        let under_roots = self.search.roots.iter().filter_map(|root| file_under(root, b"/proc/kallsyms"));
        let cached =
            self.search.debug_dirs.iter().filter_map(|folder| Cached::Kallsyms.find(folder, build_id));
        if let Some(copy) = in_kernel_dir.chain(cached).chain(under_roots).next() {
            return Some(copy);
        }
        let searches_here = self.search.roots.iter().all(|root| root == Path::new("/"));
        (searches_here && is_running_kernel(build_id)).then(|| "/proc/kallsyms".into())
    }

    fn is_default_root(&self, root: &Path) -> bool {
        self.search.roots.is_empty() && root == Path::new("/")
    }

    /// Linux machines have the same paths with other contents, so without a root a file needs proof.
    fn may_be_the_one(&self, wanted: &Wanted<'_>, root: &Path, binary: &Binary) -> bool {
        let needs_proof = wanted.system == System::Linux && self.is_default_root(root);
        let build_ids_were_compared = !wanted.build_id.is_empty() && !binary.headers().build_id.is_empty();
        !needs_proof || build_ids_were_compared || inode(binary.path()) == Some(wanted.inode)
    }

    /// The files that exist, in order. A debug file has the layout and the names, so it will do alone.
    fn candidates<'a>(&self, places: &'a Places, build_id: &[u8]) -> impl Iterator<Item = Candidate<'a>> {
        let binary =
            |place: &'a Place| Some(Candidate { file: file_under(&place.root, &place.path)?, place });
        let debug_files = move |place: &'a Place, search: DebugSearch| {
            search.candidates(None, build_id).into_iter().map(move |file| Candidate { file, place })
        };
        // The user chose the kernel folder, so even its debug files come before a root's own kernel.
        let of_kernel_dir = places.in_kernel_dir.iter().flat_map(move |place| {
            debug_files(place, DebugSearch { debug_dirs: Vec::new(), ..self.debug_search(place) })
        });
        let of_roots =
            places.in_roots.iter().flat_map(move |place| debug_files(place, self.debug_search(place)));
        let chosen = places.in_kernel_dir.iter().filter_map(binary).chain(of_kernel_dir);
        let usual = places.in_roots.iter().filter_map(binary).chain(of_roots);
        let of_debug_dirs = places.in_kernel_dir.iter().flat_map(move |place| {
            debug_files(place, DebugSearch { roots: Vec::new(), ..self.debug_search(place) })
        });
        let cached = move |kind: Cached| {
            places.in_caches.iter().filter_map(move |cache| {
                // The debug file of a cached binary is looked for where that of the original would be.
                let place = places.in_roots.first().unwrap_or(cache);
                Some(Candidate { file: kind.find(&cache.root, build_id)?, place })
            })
        };
        // A cached binary has the recorded build id, while a root's may have been replaced since.
        chosen
            .chain(cached(Cached::Binary))
            .chain(usual)
            .chain(of_debug_dirs)
            .chain(cached(Cached::DebugFile))
    }

    fn places(&self, wanted: &Wanted<'_>) -> Places {
        let same_system = match wanted.system {
            System::FreeBsd => cfg!(target_os = "freebsd"),
            System::Linux => cfg!(target_os = "linux"),
        };
        let default_root = (self.search.roots.is_empty() && same_system).then(|| PathBuf::from("/"));
        let roots = self.search.roots.iter().chain(&default_root);
        let in_roots =
            |path: Vec<u8>| roots.clone().map(move |root| Place { root: root.clone(), path: path.clone() });
        let name = base_name(wanted.path);
        let mut places = Places::default();
        if wanted.is_kernel
            && let Some(folder) = &self.search.kernel_dir
        {
            places
                .in_kernel_dir
                .extend(in_roots([folder.as_os_str().as_encoded_bytes(), b"/", name].concat()));
            places.in_kernel_dir.push(Place { root: folder.clone(), path: name.into() });
        }
        // Up to FreeBSD 13, a log has only the bare names of the kernel and its modules.
        if wanted.is_kernel && name == wanted.path {
            for folder in [&b"/boot/kernel/"[..], b"/boot/modules/"] {
                places.in_roots.extend(in_roots([folder, name].concat()));
            }
        } else {
            places.in_roots.extend(in_roots(wanted.path.into()));
        }
        // An absolute link among Linux's files, as its run-time linker often is, stays among them.
        if let Some(path) = wanted.path.strip_prefix(COMPAT_LINUX) {
            let linux_roots = roots.clone().filter_map(|root| follow(root, COMPAT_LINUX));
            places.in_roots.extend(linux_roots.map(|root| Place { root, path: path.into() }));
        }
        let caches = self.search.debug_dirs.iter();
        places
            .in_caches
            .extend(caches.map(|folder| Place { root: folder.clone(), path: wanted.path.into() }));
        places
    }

    /// The search for the debug file of a binary at `place`, whose own root comes first.
    fn debug_search(&self, place: &Place) -> DebugSearch {
        let others = self.search.roots.iter().filter(|&other| *other != place.root);
        let roots = std::iter::once(&place.root).chain(others).cloned().collect();
        DebugSearch { path: place.path.clone(), roots, debug_dirs: self.search.debug_dirs.clone() }
    }

    fn open_cached(&self, file: &Path, place: &Place, layout: ModuleLayout) -> Opened {
        // The lock is not held while a file is read. If two threads read one file, the first copy is kept.
        let cache = || self.opened.lock().unwrap_or_else(PoisonError::into_inner);
        let key = CacheKey { file: file.into(), layout };
        if let Some(opened) = cache().get(&key) {
            return opened.clone();
        }
        let opened = Binary::open(file, layout, self.debug_search(place)).map(Arc::new);
        cache().entry(key).or_insert(opened).clone()
    }
}

/// Gives `binary` back, or says why it cannot be the wanted file.
fn check_fit(wanted: &Wanted<'_>, binary: Arc<Binary>) -> Result<Arc<Binary>, String> {
    let headers = binary.headers();
    if let Some(machine) = wanted.machine
        && !machine.runs(headers.machine, wanted.is_kernel)
    {
        return Err(format!("it is for {}, and the recording is of {machine}", headers.machine));
    }
    // Only the common length is compared, since perf pads short ids with zeros and cuts long ones.
    if headers.build_id.iter().zip(wanted.build_id).any(|(own, recorded)| own != recorded) {
        return Err("its build id is not the recorded one".into());
    }
    Ok(binary)
}

/// Whether this machine runs the Linux kernel with `build_id`.
fn is_running_kernel(build_id: &[u8]) -> bool {
    let notes = std::fs::read("/sys/kernel/notes").unwrap_or_default();
    !build_id.is_empty() && memchr::memmem::find(&notes, build_id).is_some()
}

#[cfg(unix)]
fn inode(path: &Path) -> Option<u64> {
    path.metadata().ok().map(|metadata| std::os::unix::fs::MetadataExt::ino(&metadata))
}

#[cfg(not(unix))]
fn inode(_: &Path) -> Option<u64> {
    None
}
