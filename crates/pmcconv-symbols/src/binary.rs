//! One opened file.

use crate::calls::{ReturnSites, count_calls};
use crate::code::{self, Instruction, Linkage, NoCode, Syntax};
use crate::debug_file::DebugSearch;
use crate::dwarf::{Dwarf, PartSearch, SourceFrame, SourceFrameRef, overlap};
use crate::headers::{Headers, ModuleLayout, with_file};
use crate::release::freebsd_release;
use crate::table::{SymbolTable, SymbolTableBuilder};
use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// Fewer sampled calls than this say nothing about a file.
const MIN_EVIDENCE: usize = 3;

/// What is read when a name is first asked for.
struct Names {
    table: SymbolTable,
    /// The binary or its debug file, whichever has DWARF.
    dwarf_path: Option<PathBuf>,
    debug_file: Option<PathBuf>,
    problems: Vec<String>,
}

/// A program, library, kernel or module. Addresses are the file's own, as in [`Headers::segments`].
pub struct Binary {
    path: PathBuf,
    headers: Headers,
    debug_search: DebugSearch,
    names: OnceLock<Names>,
    dwarf: OnceLock<Result<Dwarf, String>>,
    return_sites: OnceLock<Option<ReturnSites>>,
    linkage: OnceLock<Linkage>,
    freebsd_release: OnceLock<Option<u32>>,
    is_freebsd_kernel: OnceLock<bool>,
}

impl fmt::Debug for Binary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Binary")
            .field("path", &self.path)
            .field("headers", &self.headers)
            .finish_non_exhaustive()
    }
}

impl Binary {
    pub(crate) fn open(path: &Path, layout: ModuleLayout, debug_search: DebugSearch) -> Result<Self, String> {
        Ok(Self {
            path: path.into(),
            headers: Headers::read(path, layout)?,
            debug_search,
            names: OnceLock::new(),
            dwarf: OnceLock::new(),
            return_sites: OnceLock::new(),
            linkage: OnceLock::new(),
            freebsd_release: OnceLock::new(),
            is_freebsd_kernel: OnceLock::new(),
        })
    }

    /// Where it is on this machine.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its layout.
    pub fn headers(&self) -> &Headers {
        &self.headers
    }

    /// The `__FreeBSD_version` that it was built with, such as 1403000, if it or its debug file says.
    pub fn freebsd_release(&self) -> Option<u32> {
        let release_in = |path: &Path| with_file(path, freebsd_release).ok().flatten();
        let read = || release_in(&self.path).or_else(|| release_in(self.names().dwarf_path.as_ref()?));
        *self.freebsd_release.get_or_init(read)
    }

    #[inline]
    fn names(&self) -> &Names {
        self.names.get_or_init(|| self.read_names())
    }

    fn read_names(&self) -> Names {
        let mut problems = Vec::new();
        let mut symbol_paths = vec![self.path.clone()];
        let mut dwarf_path = None;
        if self.headers.has_dwarf {
            dwarf_path = Some(self.path.clone());
        } else if let Some(debug) = self.debug_search.find(&self.path, &self.headers, &mut problems) {
            symbol_paths.push(debug.path.clone());
            dwarf_path = debug.has_dwarf.then_some(debug.path);
        }
        let mut builder = SymbolTableBuilder::default();
        for path in &symbol_paths {
            if let Err(why) = with_file(path, |file| builder.add(file, &self.headers)) {
                problems.push(format!("cannot read the symbols of {}: {why}", path.display()));
            }
        }
        Names { table: builder.finish(), dwarf_path, debug_file: symbol_paths.get(1).cloned(), problems }
    }

    /// The start and name of the function symbol at `address`.
    pub fn symbol(&self, address: u64) -> Option<(u64, &[u8])> {
        self.names().table.find(address)
    }

    /// Whether [`Self::symbol`] gives anything for `address`. It does not fetch the name.
    #[inline]
    pub fn has_symbol_at(&self, address: u64) -> bool {
        self.names().table.covers(address)
    }

    /// Whether it has the function in which every FreeBSD kernel begins its threads.
    pub fn is_freebsd_kernel(&self) -> bool {
        *self.is_freebsd_kernel.get_or_init(|| self.names().table.has_function(b"fork_exit"))
    }

    /// The addresses in a row around `address` that have the same [`Self::symbol`], or likewise none.
    #[inline]
    pub fn symbol_extent(&self, address: u64) -> Range<u64> {
        self.names().table.extent(address)
    }

    /// Starts fetching from memory what [`Self::symbol_extent`] and [`Self::inline_extent`] will need.
    #[inline]
    pub fn prefetch_extent(&self, address: u64) {
        self.names().table.prefetch(address);
        if let Some(Ok(dwarf)) = self.dwarf.get() {
            dwarf.prefetch(address);
        }
    }

    /// Starts fetching from memory what [`Self::symbol`] will need for some dozens of addresses.
    pub fn prefetch_symbols(&self, addresses: impl Iterator<Item = u64> + Clone) {
        let table = &self.names().table;
        addresses.clone().for_each(|address| self.prefetch_extent(address));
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

    /// Whether it has neither DWARF of its own nor a debug file.
    pub fn lacks_debug_file(&self) -> bool {
        !self.has_dwarf() && self.names().debug_file.is_none()
    }

    /// The function at `address` and those inlined into it there, outermost first.
    pub fn source_frames(&self, address: u64) -> Vec<SourceFrame> {
        let mut frames = Vec::new();
        self.list_source_frames(address, true, &mut frames);
        frames.into_iter().map(SourceFrame::from).collect()
    }

    /// Replaces `frames` with the [`Self::source_frames`] of `address`, without copying any text. Lines are
    /// read only if they are asked for.
    pub fn list_source_frames<'a>(
        &'a self,
        address: u64,
        with_lines: bool,
        frames: &mut Vec<SourceFrameRef<'a>>,
    ) {
        match self.dwarf() {
            Some(dwarf) => dwarf.list_frames(address, with_lines, frames),
            None => frames.clear(),
        }
    }

    /// The part of [`Self::symbol_extent`] that also has the same inlined functions as `address`.
    #[inline]
    pub fn inline_extent(&self, address: u64) -> Range<u64> {
        let of_symbol = self.symbol_extent(address);
        match self.dwarf() {
            Some(dwarf) => overlap(&of_symbol, &dwarf.extent(address)),
            None => of_symbol,
        }
    }

    /// Decodes the instructions that start at `addresses`, with no gaps, as far as the section goes.
    /// The first address must be the start of an instruction, as that of a function is.
    pub fn instructions(&self, addresses: Range<u64>, syntax: Syntax) -> Result<Vec<Instruction>, NoCode> {
        code::instructions(self, addresses, syntax)
    }

    /// Its relocations and variables, which are read on the first call.
    pub(crate) fn linkage(&self) -> &Linkage {
        let read = || with_file(&self.path, |file| Linkage::read(file, &self.headers));
        self.linkage.get_or_init(|| read().unwrap_or_default())
    }

    /// Where its debug file, dwz supplement, `.dwp` and `.dwo` files are on this machine. It reads the DWARF.
    pub fn debug_file_paths(&self) -> Vec<PathBuf> {
        let parts = self.dwarf().map(Dwarf::part_paths).unwrap_or_default();
        self.names().debug_file.iter().cloned().chain(parts).collect()
    }

    /// The `.dwo` files and the dwz supplement that were needed so far and not found, as its DWARF names them.
    pub fn missing_debug_files(&self) -> Vec<String> {
        match self.dwarf.get() {
            Some(Ok(dwarf)) => dwarf.missing_files(),
            _ => Vec::new(),
        }
    }

    /// Its DWARF, which is read on the first call.
    #[inline]
    fn dwarf(&self) -> Option<&Dwarf> {
        let path = self.names().dwarf_path.as_ref()?;
        let dwarf = self.dwarf.get_or_init(|| {
            let search = PartSearch {
                folders: self.debug_search.clone(),
                binary: self.path.clone(),
                dwarf_file: path.clone(),
            };
            let read =
                with_file(path, |file| Dwarf::read(file, &self.headers, search)).and_then(|dwarf| dwarf);
            read.map_err(|why| format!("cannot read the DWARF of {}: {why}", path.display()))
        });
        dwarf.as_ref().ok()
    }

    /// What went wrong in looking for names so far.
    pub fn problems(&self) -> Vec<String> {
        let of_symbols = self.names.get().into_iter().flat_map(|names| &names.problems);
        of_symbols.cloned().chain(self.dwarf_problems()).collect()
    }

    fn dwarf_problems(&self) -> Vec<String> {
        let dwarf = match self.dwarf.get() {
            Some(Ok(dwarf)) => dwarf,
            Some(Err(why)) => return vec![why.clone()],
            None => return Vec::new(),
        };
        let mut problems = dwarf.problems();
        if dwarf.is_damaged()
            && let Some(path) = &self.names().dwarf_path
        {
            problems.push(format!(
                "the DWARF of {} is damaged, so some source lines and inlined functions are missing. \
                 Copy or build the file again",
                path.display()
            ));
        }
        problems
    }

    /// Whether most of these sampled return addresses follow no call, so that another build must
    /// have run. Code that is absent or all zeros is no evidence.
    pub fn is_stale(&self, returns: &[u64]) -> bool {
        let counted = count_calls(&self.path, &self.headers, returns);
        counted.is_some_and(|count| count.judged >= MIN_EVIDENCE && 2 * count.calls < count.judged)
    }

    /// What was added to this program's addresses when it was loaded, given distinct return addresses
    /// that no other file claims. It is `None` unless one bias clearly fits.
    pub fn infer_bias(&self, returns: &[u64]) -> Option<u64> {
        let sites = self.return_sites.get_or_init(|| ReturnSites::scan(&self.path, &self.headers));
        sites.as_ref()?.infer_bias(returns)
    }
}
