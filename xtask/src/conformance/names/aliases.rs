//! The ways in which our name for a function may differ from llvm-symbolizer's or objdump's.
//!
//! docs/development.md states the same rules.

use super::code::hex;
use super::llvm::{Answer, Symbols};

/// Whether our frames are llvm-symbolizer's. Only the outermost may be another symbol at the same address.
pub fn frames_agree(ours: &[String], theirs: &Answer, symbols: &Symbols) -> bool {
    let Some((our_function, our_inlined)) = ours.split_first() else { return false };
    let Some((their_function, their_inlined)) = theirs.frames.split_first() else { return false };
    let is_alias = theirs.start.is_some_and(|start| is_symbol_at(our_function, start, symbols));
    (is_alias || is_same_function(our_function, their_function))
        && our_inlined.len() == their_inlined.len()
        && our_inlined.iter().zip(their_inlined).all(|(ours, theirs)| is_same_function(ours, theirs))
}

/// Whether our name for a PLT stub is objdump's label.
///
/// objdump labels the stub of an indirect function by its resolver's address, as in `*ABS*+0x9ec70@plt`.
/// Any symbol at that address may stand in for the number. The table's header is no stub, and may be unnamed.
pub fn stub_agrees(ours: &str, label: &str, symbols: &Symbols) -> bool {
    let is_header = !label.ends_with("@plt");
    if is_header && ours.is_empty() {
        return true;
    }
    let resolver = label.strip_prefix("*ABS*+").and_then(|rest| hex(rest.strip_suffix("@plt")?).ok());
    match (resolver, ours.strip_suffix("@plt")) {
        (Some(address), Some(function)) => ours == label || is_symbol_at(function, address, symbols),
        _ => ours == label,
    }
}

fn is_symbol_at(ours: &str, address: u64, symbols: &Symbols) -> bool {
    symbols.starting_at(address).iter().any(|symbol| is_same_function(ours, &symbol.name))
}

/// Our name may lack a symbol version, as in `@@GLIBC_2.34`, or a compiler's suffix, as in `.llvm.123`.
fn is_same_function(ours: &str, theirs: &str) -> bool {
    theirs.strip_prefix(ours).is_some_and(|rest| rest.is_empty() || rest.starts_with(['@', '.']))
}

#[cfg(test)]
mod tests {
    use super::is_same_function;

    #[test]
    fn only_a_version_or_a_suffix_may_be_missing() {
        assert!(is_same_function("read", "read@@GLIBC_2.2.5"));
        assert!(is_same_function("read", "read.llvm.123"));
        assert!(!is_same_function("read", "readv"));
        assert!(!is_same_function("read.cold", "read"));
    }
}
