//! How an image's offsets get their names.

use super::code::{CodeRange, Instruction, Syntax};
use crate::diagnostic::Diagnostic;
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

/// How frames are to be named.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Naming {
    /// Give inlined functions frames of their own.
    pub inline: bool,
    /// Demangle C++ and Rust names.
    pub demangle: bool,
    /// Keep C++ parameter lists.
    pub parameters: bool,
    /// Put file and line in names.
    pub lines: bool,
    /// Show the offset of an address that has no function.
    pub addresses: bool,
    /// Mark kernel and inlined frames with `_[k]` and `_[i]`.
    pub annotate: bool,
}

impl Default for Naming {
    fn default() -> Self {
        Self {
            inline: true,
            demangle: true,
            parameters: false,
            lines: false,
            addresses: false,
            annotate: false,
        }
    }
}

/// A place in source code.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SourceLine {
    /// The path that the compiler recorded.
    pub file: Arc<str>,
    /// The line number, counted from 1, or 0 if it is unknown.
    pub line: u32,
}

/// A function that an offset lies in.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Function {
    /// Its name.
    pub name: Arc<str>,
    /// The offset at which the machine code around it starts, if known.
    pub start: Option<u64>,
    /// Whether it was inlined into the function before it.
    pub is_inlined: bool,
    /// Whether the name only stands in for one, as `[libc.so.7]` does.
    pub is_placeholder: bool,
    /// Where in it the offset lies.
    pub line: Option<SourceLine>,
}

impl Function {
    /// A function of which only the name is known.
    pub fn new(name: Arc<str>) -> Self {
        Self { name, start: None, is_inlined: false, is_placeholder: false, line: None }
    }
}

/// What a query saw of the kernel's stacks. A stray frame is one of the kernel's that lies in no image.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct KernelEvidence {
    /// The distinct offsets in the image of the outermost calls of stacks that were not cut short.
    pub roots: Vec<u64>,
    /// How many distinct calls were sampled anywhere in the kernel.
    pub calls: usize,
    /// How many of those calls are stray.
    pub stray_calls: usize,
    /// How many samples were kept.
    pub kept_samples: u64,
    /// How many of those samples have a stray leaf.
    pub stray_samples: u64,
}

/// Names the offsets of one image.
pub trait Symbols: Send + Sync {
    /// Calls `found` with the index of each offset and each function there, outermost first.
    /// Lines may be left out unless `naming` asks for them.
    /// A placeholder with an empty name gives the line of an offset whose function is unknown.
    fn functions(&self, offsets: &[u64], naming: Naming, found: &mut dyn FnMut(usize, Function));

    /// Returns offsets around this one that have the same functions, as many as is cheap to tell. Each of
    /// them must give the same range. This keeps a hot loop from making a new stack for each instruction.
    fn extent(&self, offset: u64, _naming: Naming) -> Range<u64> {
        offset..offset + 1
    }

    /// Says that [`Self::extent`] will soon be asked for, so that waits for memory can overlap.
    fn prefetch_extent(&self, _offset: u64) {}

    /// Returns what is suspect about these symbols, given the sorted offsets of sampled calls' last bytes.
    fn review(&self, _calls: &[u64]) -> Vec<Diagnostic> {
        Vec::new()
    }

    /// Returns a warning if these are a kernel's symbols, and its stacks show that another kernel ran.
    fn review_kernel(&self, _evidence: &KernelEvidence) -> Option<Diagnostic> {
        None
    }

    /// Whether they come from a file whose debug file, which might name more, was not found.
    fn lacks_debug_file(&self) -> bool {
        false
    }

    /// Returns the separate debug files that were found for them, by their paths on this machine.
    fn debug_files(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Returns a key that only symbols with the same names and the same reviews have. Merged profiles share
    /// the images that agree in it. Symbols without a key are never shared.
    fn sharing_key(&self) -> Option<String> {
        None
    }

    /// Whether an offset is a place in the image's code, and not just the number of a name.
    fn has_addresses(&self) -> bool {
        true
    }

    /// Returns all code that has a symbol, in the order of its offsets.
    fn code_ranges(&self, _naming: Naming) -> Vec<CodeRange> {
        Vec::new()
    }

    /// Returns the start of each rarely run piece that a compiler split off, with that of its function.
    fn cold_pieces(&self) -> BTreeMap<u64, u64> {
        BTreeMap::new()
    }

    /// Returns the address that the file states for an offset, if that need not be the image's base plus it.
    fn stated_address(&self, _offset: u64) -> Option<u64> {
        None
    }

    /// Decodes the code at these offsets. The error is a clause that says why there is none.
    fn instructions(&self, _offsets: Range<u64>, _syntax: Syntax) -> Result<Vec<Instruction>, String> {
        Err("its code is not at hand".into())
    }
}

/// Names that came with the input. An offset is an index into the list.
#[derive(Debug, Default)]
pub struct NameList(pub Vec<Function>);

impl Symbols for NameList {
    fn has_addresses(&self) -> bool {
        false
    }

    fn functions(&self, offsets: &[u64], _: Naming, found: &mut dyn FnMut(usize, Function)) {
        for (index, &offset) in offsets.iter().enumerate() {
            if let Some(function) = self.0.get(offset as usize) {
                found(index, function.clone());
            }
        }
    }
}
