//! A function's name as it is shown.

use pmcconv_model::Naming;
use pmcconv_symbols::demangle_symbol;
use std::sync::Arc;

/// Returns a symbol's name as text, demangled if `naming` asks for that.
pub(crate) fn display_name(name: &[u8], naming: Naming) -> Arc<str> {
    let name = String::from_utf8_lossy(name);
    if naming.demangle
        && let Some(demangled) = demangle_symbol(&name, naming.parameters)
    {
        return demangled.into();
    }
    name.into()
}
