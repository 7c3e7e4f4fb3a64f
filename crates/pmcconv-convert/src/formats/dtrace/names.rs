//! Names that dtrace has demangled, made to read as those of any other input do.

use pmcconv_model::{Function, Naming, Symbols};
use pmcconv_symbols::demangle;
use std::sync::Arc;

/// An older Rust name ends in `h` and this many hexadecimal digits.
const RUST_HASH_LEN: usize = 16;
/// These can follow the parameters of a C++ method.
const QUALIFIERS: [&str; 3] = ["&", " volatile", " const"];

/// Drops Rust's hashes and C++'s parameters, when a view asks for that.
pub(super) struct PrintedNames(pub Arc<dyn Symbols>);

impl Symbols for PrintedNames {
    fn has_addresses(&self) -> bool {
        false
    }

    fn functions(&self, offsets: &[u64], naming: Naming, found: &mut dyn FnMut(usize, Function)) {
        self.0.functions(offsets, naming, &mut |index, mut function| {
            if naming.demangle {
                if let Some(name) = rust_name(&function.name) {
                    function.name = name.into();
                } else if !naming.parameters
                    && let Some(name) = without_parameters(&function.name)
                {
                    function.name = name.into();
                }
            }
            found(index, function);
        });
    }
}

/// dtrace demangles a Rust name as C++, which leaves its hash and escapes such as `$LT$`. Mangling it
/// again lets Rust's own demangler finish the job.
fn rust_name(printed: &str) -> Option<String> {
    let path = printed.split_once(" (.llvm.").map_or(printed, |(path, _suffix)| path);
    let (_, hash) = path.rsplit_once("::h")?;
    if hash.len() != RUST_HASH_LEN || !hash.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return None;
    }
    let parts: Vec<_> = path.split("::").map(|part| format!("{}{part}", part.len())).collect();
    demangle(&format!("_ZN{}E", parts.concat()), false)
}

/// Returns what precedes the parentheses that end a name, which may hold others.
fn without_parameters(name: &str) -> Option<&str> {
    let name = QUALIFIERS.iter().fold(name, |name, qualifier| name.trim_end_matches(qualifier).trim_end());
    let inside = name.strip_suffix(')')?;
    let mut depth = 0usize;
    for (index, byte) in inside.bytes().enumerate().rev() {
        match byte {
            b')' => depth += 1,
            b'(' if depth > 0 => depth -= 1,
            b'(' => {
                let bare = &name[..index];
                let is_whole_name = !bare.is_empty() && !bare.ends_with(' ') && !bare.ends_with("::operator");
                return is_whole_name.then_some(bare);
            }
            _ => {}
        }
    }
    None
}
