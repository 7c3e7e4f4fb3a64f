//! Names from a binary, in the model's terms.

use crate::binaries::code;
use crate::binaries::dwarf_functions::DwarfFunctions;
use crate::binaries::names::display_name;
use crate::binaries::wrong_file::{doubt_from_calls, doubt_from_returns, doubt_from_stacks};
use crate::units::short_list;
use pmcconv_model::{
    CodeRange, Diagnostic, DiagnosticKind, Function, Instruction, KernelEvidence, Naming, Symbols, Syntax,
};
use pmcconv_symbols::Binary;
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

/// This many symbols are fetched from memory together, so that the waits for them overlap.
const PREFETCH_LEN: usize = 64;
/// A note names this many missing files, and counts the rest.
const MAX_FILES_NAMED: usize = 3;

/// What an image is to the recorded system, which decides how its file can be checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ImageRole {
    /// A program or a library.
    Program,
    FreeBsdKernel,
    /// A module, or another system's kernel.
    OtherKernelCode,
}

/// What a file's build id proves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BuildIdProof {
    None,
    /// This build lay at the image's path when the recording ended. Another can still have run from there, in
    /// a jail or before the file was replaced, so strong signs against it still count.
    LayAtPath,
    /// This is the build that ran.
    Ran,
}

/// The symbols of one image.
pub(crate) struct BinarySymbols {
    /// This is `None` if the image's file was not found.
    pub binary: Option<Arc<Binary>>,
    /// The file's own address for offset 0.
    pub base: u64,
    /// Why other files were not taken for the image. The user is told only if the image has samples.
    pub passed_over: Vec<String>,
    pub role: ImageRole,
    pub proof: BuildIdProof,
}

impl BinarySymbols {
    fn address(&self, offset: u64) -> u64 {
        self.base.wrapping_add(offset)
    }

    fn is_kernel(&self) -> bool {
        self.role != ImageRole::Program
    }

    fn wrong_file_warning(&self, binary: &Binary, reason: &str) -> Diagnostic {
        let path = binary.path().display();
        let message =
            format!("{path} is probably not the file that ran, so its names may be wrong: {reason}");
        Diagnostic::warning(message).of_kind(DiagnosticKind::WrongFile { is_kernel: self.is_kernel() })
    }

    /// Looks in the symbol table. Neighbouring offsets mostly lie in one function, so `previous` keeps
    /// the last one and saves demangling it again.
    fn symbol_at(
        &self,
        binary: &Binary,
        offset: u64,
        naming: Naming,
        previous: &mut Option<Function>,
    ) -> Option<Function> {
        let (address, name) = binary.symbol(self.address(offset))?;
        let start = Some(address.wrapping_sub(self.base));
        if previous.as_ref().is_none_or(|function| function.start != start) {
            let mut function = Function::new(display_name(name, naming));
            function.start = start;
            *previous = Some(function);
        }
        previous.clone()
    }
}

/// Whether only DWARF could name `address`. A stray pointer to data is no reason to read it.
fn is_code_without_symbol(binary: &Binary, address: u64) -> bool {
    !binary.has_symbol_at(address) && binary.headers().code().any(|code| code.addresses.contains(&address))
}

fn missing_files_note(binary: &Binary) -> Option<Diagnostic> {
    let missing = binary.missing_debug_files();
    if missing.is_empty() {
        return None;
    }
    let names = short_list(&missing, MAX_FILES_NAMED);
    Some(Diagnostic::note(format!(
        "some inlined functions of {} are not shown, because part of its DWARF is in files that are \
         missing or of another build: {names}",
        binary.path().display()
    )))
}

impl Symbols for BinarySymbols {
    fn functions(&self, offsets: &[u64], naming: Naming, found: &mut dyn FnMut(usize, Function)) {
        let Some(binary) = &self.binary else { return };
        let always_uses_dwarf = (naming.inline || naming.lines) && binary.has_dwarf();
        let mut previous = None;
        let mut dwarf = DwarfFunctions::new(binary, naming);
        for (index, &offset) in offsets.iter().enumerate() {
            if index % PREFETCH_LEN == 0 {
                let upcoming = offsets[index..].iter().take(PREFETCH_LEN);
                binary.prefetch_symbols(upcoming.map(|&offset| self.address(offset)));
            }
            let symbol = self.symbol_at(binary, offset, naming, &mut previous);
            let address = self.address(offset);
            if always_uses_dwarf || (symbol.is_none() && is_code_without_symbol(binary, address)) {
                dwarf.find(address, symbol, |function| found(index, function));
            } else if let Some(function) = symbol {
                found(index, function);
            }
        }
    }

    fn extent(&self, offset: u64, naming: Naming) -> Range<u64> {
        // Without a file, no offset has a name, so all are alike.
        let Some(binary) = &self.binary else { return 0..u64::MAX };
        let alone = offset..offset + 1;
        let Some(address) = self.base.checked_add(offset) else { return alone };
        // Between two symbols, DWARF may name some addresses and not others.
        if binary.has_dwarf() && !binary.has_symbol_at(address) {
            return alone;
        }
        let addresses =
            if naming.inline { binary.inline_extent(address) } else { binary.symbol_extent(address) };
        addresses.start.saturating_sub(self.base)..addresses.end.saturating_sub(self.base)
    }

    fn prefetch_extent(&self, offset: u64) {
        if let Some(binary) = &self.binary {
            binary.prefetch_extent(self.address(offset));
        }
    }

    fn review(&self, calls: &[u64]) -> Vec<Diagnostic> {
        let mut diagnostics: Vec<_> = self.passed_over.iter().map(Diagnostic::warning).collect();
        let Some(binary) = &self.binary else { return diagnostics };
        diagnostics.extend(binary.problems().into_iter().map(Diagnostic::warning));
        diagnostics.extend(missing_files_note(binary));
        let returns = || Vec::from_iter(calls.iter().map(|last_byte| self.address(last_byte + 1)));
        let doubt = match self.proof {
            BuildIdProof::Ran => None,
            BuildIdProof::LayAtPath => doubt_from_calls(binary, &returns()),
            BuildIdProof::None => doubt_from_returns(binary, &returns(), self.is_kernel()),
        };
        diagnostics.extend(doubt.map(|reason| self.wrong_file_warning(binary, reason)));
        diagnostics
    }

    fn review_kernel(&self, evidence: &KernelEvidence) -> Option<Diagnostic> {
        if self.role != ImageRole::FreeBsdKernel || self.proof == BuildIdProof::Ran {
            return None;
        }
        let binary = self.binary.as_ref()?;
        doubt_from_stacks(binary, self.base, evidence).map(|reason| self.wrong_file_warning(binary, reason))
    }

    fn code_ranges(&self, naming: Naming) -> Vec<CodeRange> {
        self.binary.as_ref().map(|binary| code::ranges(binary, self.base, naming)).unwrap_or_default()
    }

    fn cold_pieces(&self) -> BTreeMap<u64, u64> {
        self.binary.as_ref().map(|binary| code::cold_pieces(binary, self.base)).unwrap_or_default()
    }

    fn stated_address(&self, offset: u64) -> Option<u64> {
        Some(self.binary.as_ref()?.headers().stated_address(self.address(offset)))
    }

    fn instructions(&self, offsets: Range<u64>, syntax: Syntax) -> Result<Vec<Instruction>, String> {
        let binary = self.binary.as_ref().ok_or("the file was not found")?;
        code::instructions(binary, self.base, offsets, syntax)
    }

    fn sharing_key(&self) -> Option<String> {
        // A finder opens each file once, so the address of a binary tells it from all others.
        let binary = self.binary.as_ref().map(Arc::as_ptr);
        Some(format!("{binary:?} {} {:?} {:?} {:?}", self.base, self.role, self.proof, self.passed_over))
    }

    fn debug_files(&self) -> Vec<PathBuf> {
        self.binary.as_ref().map(|binary| binary.debug_file_paths()).unwrap_or_default()
    }

    fn lacks_debug_file(&self) -> bool {
        self.binary.as_ref().is_some_and(|binary| binary.lacks_debug_file())
    }
}
