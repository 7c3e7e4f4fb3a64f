//! How a view shows the names that dtrace has demangled.

use crate::formats::printed_names::{rust_name, without_parameters};
use pmcconv_model::Naming;

/// Drops Rust's hashes and C++'s parameters, when a view asks for that.
pub(super) fn respell(printed: &str, naming: Naming) -> Option<String> {
    if !naming.demangle {
        return None;
    }
    let without_suffix = printed.split_once(" (.llvm.").map_or(printed, |(name, _suffix)| name);
    match rust_name(without_suffix) {
        None if !naming.parameters => without_parameters(printed).map(String::from),
        name => name,
    }
}
