//! The released API of `pmcconv-symbols`.

use pmcconv_symbols::*;
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

implementations! {
    Binary: [Send + Sync];
    Family: [Send + Sync + Copy + Debug + Eq];
    Finder: [Send + Sync + Default];
    Headers: [Send + Sync + Clone + Debug];
    Linking: [Send + Sync + Copy + Debug + Eq];
    Lookup: [Send + Sync + Clone + Default];
    Machine: [Send + Sync + Copy + Debug + Display + Eq];
    ModuleLayout: [Send + Sync + Copy + Debug + Default + Eq + Hash];
    Search: [Send + Sync + Clone + Debug + Default];
    Segment: [Send + Sync + Clone + Debug + Eq];
    SourceFrame: [Send + Sync + Clone + Debug + Eq];
    System: [Send + Sync + Copy + Debug + Eq];
    Wanted<'static>: [Send + Sync + Copy + Debug];
}

fields! {
    Headers {
        machine: Machine, linking: Linking, entry: u64, interpreter: Option<Vec<u8>>, segments: Vec<Segment>,
        build_id: Vec<u8>,
    }
    Lookup { binary: Option<Arc<Binary>>, passed_over: Vec<String> }
    Search { roots: Vec<PathBuf>, kernel_dir: Option<PathBuf>, debug_dirs: Vec<PathBuf> }
    Segment { addresses: Range<u64>, file_offset: u64, file_len: u64, is_executable: bool }
    SourceFrame { name: Option<Vec<u8>>, line: Option<(String, u32)> }
    Wanted<'static> {
        path: &[u8], system: System, machine: Option<Machine>, is_kernel: bool, layout: ModuleLayout,
        build_id: &[u8], inode: u64,
    }
}

struct_literals! {
    Machine { family: Option<Family>, is_wide: bool, is_big_endian: bool }
}

variants! {
    Family { X86, Arm, PowerPc, Mips, RiscV }
    System { FreeBsd, Linux }
}

all_variants! {
    Linking { Fixed, PositionIndependent, Relocatable }
    ModuleLayout { Allocated, All }
}

functions! {
    Binary::path(this: &Binary) -> &Path;
    Binary::headers(this: &Binary) -> &Headers;
    Binary::symbol(this: &Binary, address: u64) -> Option<(u64, &[u8])>;
    Binary::symbol_extent(this: &Binary, address: u64) -> Range<u64>;
    Binary::prefetch_extent(this: &Binary, address: u64);
    Binary::prefetch_symbols(this: &Binary, addresses: impl Iterator<Item = u64> + Clone);
    Binary::read_symbols(this: &Binary);
    Binary::has_dwarf(this: &Binary) -> bool;
    Binary::source_frames(this: &Binary, address: u64) -> Vec<SourceFrame>;
    Binary::problems(this: &Binary) -> Vec<String>;
    Binary::is_stale(this: &Binary, returns: &[u64]) -> bool;
    Binary::infer_bias(this: &Binary, returns: &[u64]) -> Option<u64>;
    Finder::new(search: Search) -> Finder;
    Finder::open(this: &Finder, path: &Path) -> Result<Arc<Binary>, String>;
    Finder::find(this: &Finder, wanted: &Wanted<'_>) -> Lookup;
    Finder::kallsyms(this: &Finder, build_id: &[u8]) -> Option<PathBuf>;
    Headers::extent(this: &Headers) -> Range<u64>;
    Headers::code(this: &Headers) -> impl Iterator<Item = &Segment> + Clone;
    ['a] Wanted::new(path: &'a [u8], system: System) -> Wanted<'a>;
    demangle(name: &str, parameters: bool) -> Option<String>;
}
