//! One opened file.

use crate::calls::{ReturnSites, count_calls};
use crate::debug_file::DebugSearch;
use crate::dwarf::Dwarf;
use crate::headers::with_file;
use crate::table::{Table, TableBuilder};
use crate::{Headers, ModuleLayout};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

/// Fewer sampled calls than this say nothing about a file.
const MIN_EVIDENCE: usize = 3;

/// A function that debug information places at an address.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourceFrame {
    /// Mangled, if the compiler mangled it.
    pub name: Option<Vec<u8>>,
    /// The file and line reached in it.
    pub line: Option<(String, u32)>,
}

struct Names {
    table: Table,
    dwarf_path: Option<PathBuf>,
    problems: Vec<String>,
}

/// A program, library, kernel or module. Addresses are the file's own, as in [`Headers::segments`].
pub struct Binary {
    path: PathBuf,
    headers: Headers,
    debug_search: DebugSearch,
    names: OnceLock<Names>,
    /// addr2line's context cannot be shared between threads.
    dwarf: OnceLock<Result<Mutex<Dwarf>, String>>,
    return_sites: OnceLock<Option<ReturnSites>>,
}

impl Binary {
    pub(crate) fn open(path: &Path, layout: ModuleLayout, debug_search: DebugSearch) -> Result<Self, String> {
        let headers = Headers::read(path, layout)?;
        let (names, dwarf, return_sites) = Default::default();
        Ok(Self { path: path.into(), headers, debug_search, names, dwarf, return_sites })
    }

    /// Where it is on this machine.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its layout.
    pub fn headers(&self) -> &Headers {
        &self.headers
    }

    #[inline]
    fn names(&self) -> &Names {
        self.names.get_or_init(|| {
            let (mut problems, mut builder) = (Vec::new(), TableBuilder::default());
            let (debug_path, dwarf_path) = match self.headers.has_dwarf {
                true => (None, Some(self.path.clone())),
                false => match self.debug_search.find(&self.path, &self.headers, &mut problems) {
                    Some((path, has_dwarf)) => (Some(path.clone()), has_dwarf.then_some(path)),
                    None => (None, None),
                },
            };
            for path in std::iter::once(&self.path).chain(&debug_path) {
                if let Err(why) = with_file(path, |file| builder.add(file, &self.headers)) {
                    problems.push(format!("cannot read the symbols of {}: {why}", path.display()));
                }
            }
            Names { table: builder.finish(), dwarf_path, problems }
        })
    }

    /// The start and name of the function symbol at `address`.
    pub fn symbol(&self, address: u64) -> Option<(u64, &[u8])> {
        self.names().table.find(address)
    }

    /// The addresses in a row around `address` that have the same [`Self::symbol`], or likewise none.
    #[inline]
    pub fn symbol_extent(&self, address: u64) -> Range<u64> {
        self.names().table.extent(address)
    }

    /// Starts fetching from memory what [`Self::symbol_extent`] will need.
    #[inline]
    pub fn prefetch_extent(&self, address: u64) {
        self.names().table.prefetch(address);
    }

    /// Starts fetching from memory what [`Self::symbol`] will need for some dozens of addresses.
    pub fn prefetch_symbols(&self, addresses: impl Iterator<Item = u64> + Clone) {
        let table = &self.names().table;
        addresses.clone().for_each(|address| table.prefetch(address));
        addresses.for_each(|address| table.prefetch_name(address));
    }

    /// Reads its symbols now, and not when one is first asked for.
    pub fn read_symbols(&self) {
        self.names();
    }

    /// Whether it or its debug file has DWARF.
    #[inline]
    pub fn has_dwarf(&self) -> bool {
        self.names().dwarf_path.is_some()
    }

    /// The function at `address` and those inlined into it there, outermost first.
    pub fn source_frames(&self, address: u64) -> Vec<SourceFrame> {
        let Some(path) = &self.names().dwarf_path else {
            return Vec::new();
        };
        let dwarf = self.dwarf.get_or_init(|| {
            let read = with_file(path, |file| Dwarf::read(file, &self.headers)).and_then(|dwarf| dwarf);
            read.map(Mutex::new).map_err(|why| format!("cannot read the DWARF of {}: {why}", path.display()))
        });
        let frames =
            |dwarf: &Mutex<Dwarf>| dwarf.lock().unwrap_or_else(PoisonError::into_inner).frames(address);
        dwarf.as_ref().map(frames).unwrap_or_default()
    }

    /// What went wrong in looking for names so far.
    pub fn problems(&self) -> Vec<String> {
        let dwarf = self.dwarf.get().and_then(|dwarf| dwarf.as_ref().err());
        self.names.get().into_iter().flat_map(|names| &names.problems).chain(dwarf).cloned().collect()
    }

    /// Whether most of these sampled return addresses follow no call, so that another build must
    /// have run. Code that is absent or all zeros is no evidence.
    pub fn is_stale(&self, returns: &[u64]) -> bool {
        let counted = count_calls(&self.path, &self.headers, returns);
        counted.is_some_and(|(calls, all)| all >= MIN_EVIDENCE && 2 * calls < all)
    }

    /// What was added to this program's addresses when it was loaded, given distinct return addresses
    /// that no other file claims. `None` unless one bias clearly fits.
    pub fn infer_bias(&self, returns: &[u64]) -> Option<u64> {
        self.return_sites
            .get_or_init(|| ReturnSites::scan(&self.path, &self.headers))
            .as_ref()?
            .infer_bias(returns)
    }
}
