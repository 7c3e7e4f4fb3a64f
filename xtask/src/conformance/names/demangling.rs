//! Judging demangled names against llvm-cxxfilt's.

use super::comparison::examples;
use super::llvm;
use super::sampling::FramesByAddress;
use super::spelling::spellings_agree;
use anyhow::{Result, ensure};
use std::collections::BTreeMap;

/// The prefix of a mangled C++ name.
const MANGLED: &str = "_Z";

/// Fails if a name that llvm-cxxfilt reads stays mangled or is read as another function.
///
/// The arguments are our frames for the same addresses, without and with demangling.
pub fn compare(mangled: &FramesByAddress, demangled: &FramesByAddress) -> Result<String> {
    let mut ours_by_symbol = BTreeMap::new();
    for (address, symbols) in mangled {
        let names = &demangled[address];
        ensure!(names.len() == symbols.len(), "{address:#x}: demangling makes {names:?} of {symbols:?}");
        for (symbol, name) in symbols.iter().zip(names).filter(|(symbol, _)| symbol.starts_with(MANGLED)) {
            ours_by_symbol.insert(symbol.trim_end_matches("@plt"), name.trim_end_matches("@plt"));
        }
    }
    ensure!(!ours_by_symbol.is_empty(), "no frame has a C++ name");

    let symbols: Vec<_> = ours_by_symbol.keys().copied().collect();
    let mut still_mangled = Vec::new();
    let mut wrong = Vec::new();
    for ((symbol, ours), theirs) in ours_by_symbol.iter().zip(llvm::demangle(&symbols)?) {
        if theirs.starts_with(MANGLED) {
            continue;
        }
        if ours.starts_with(MANGLED) {
            still_mangled.push(symbol.to_string());
        } else if !spellings_agree(ours, &theirs) {
            wrong.push(format!("{symbol}: ours {ours}, llvm-cxxfilt's {theirs}"));
        }
    }
    let finding = format!(
        "{} of {} C++ names stay mangled and {} differ",
        still_mangled.len(),
        symbols.len(),
        wrong.len()
    );
    ensure!(
        still_mangled.is_empty() && wrong.is_empty(),
        "{finding}{}{}",
        examples("mangled", &still_mangled),
        examples("differs", &wrong)
    );
    Ok(finding)
}
