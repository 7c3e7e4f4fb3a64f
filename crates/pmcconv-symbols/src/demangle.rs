//! C, C++ and Rust names as people write them.

mod itanium;
mod suffix;

use crate::table::MAX_NAME_LEN;
use cpp_demangle::DemangleOptions;
use std::fmt::{self, Write};
use suffix::{Origin, without_numbers};

/// This follows a function's name in the name of the stub that calls it.
const PLT_SUFFIX: &str = "@plt";

/// A string that refuses to grow past [`MAX_NAME_LEN`], since a short mangled name can
/// stand for an endless one.
struct Bounded(String);

impl Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.0.len() + text.len() > MAX_NAME_LEN { Err(fmt::Error) } else { self.0.write_str(text) }
    }
}

/// A mangled name without Rust's hash, and unless asked without C++'s parameter list, or a C name
/// without the numbers of suffixes such as `.llvm.123` and `.lto_priv.0`. A trailing `@plt` stays.
/// Any other name gives `None`, so `name` can be any frame of a profile.
pub fn demangle(name: &str, parameters: bool) -> Option<String> {
    readable_name(name, parameters, Origin::Text)
}

/// Does what [`demangle`] does, for a name that is known to be a symbol. It also drops a bare number,
/// as in `parse.123`, which elsewhere may belong to a name such as `python3.11`.
pub fn demangle_symbol(name: &str, parameters: bool) -> Option<String> {
    readable_name(name, parameters, Origin::Binary)
}

fn readable_name(name: &str, parameters: bool, origin: Origin) -> Option<String> {
    let symbol = name.strip_suffix(PLT_SUFFIX).unwrap_or(name);
    let readable = demangle_scheme(symbol, parameters).or_else(|| without_numbers(symbol, origin))?;
    Some(readable + &name[symbol.len()..])
}

/// Demangles a name of Rust or C++, and drops its symbol version.
fn demangle_scheme(name: &str, parameters: bool) -> Option<String> {
    if !(name.starts_with("_Z") || name.starts_with("_R")) {
        return None;
    }
    let name = name.split_once('@').map_or(name, |(symbol, _version)| symbol);
    // Rust comes first, since its older names are valid C++ names too.
    if let Ok(rust) = rustc_demangle::try_demangle(name) {
        let mut out = Bounded(String::new());
        write!(out, "{rust:#}").ok()?;
        return Some(out.0);
    }
    demangle_cpp(name, parameters)
}

fn demangle_cpp(name: &str, parameters: bool) -> Option<String> {
    let Some(text) = demangle_with_library(name, parameters) else {
        return itanium::Symbol::parse(name)?.text(parameters);
    };
    // This test spares most names a second parse. `CI` is the code of an inherited constructor.
    let may_be_misread = name.contains("CI") || text.contains("\"\"");
    if may_be_misread
        && let Some(symbol) = itanium::Symbol::parse(name)
        && symbol.is_misread_by_library()
    {
        return symbol.text(parameters);
    }
    Some(text)
}

fn demangle_with_library(name: &str, parameters: bool) -> Option<String> {
    let options = DemangleOptions::new().no_return_type();
    let options = if parameters { options } else { options.no_params() };
    let mut out = Bounded(String::new());
    cpp_demangle::Symbol::new(name).ok()?.structured_demangle(&mut out, &options).ok()?;
    Some(out.0)
}

#[cfg(test)]
mod tests {
    use super::{demangle, demangle_symbol};

    #[test]
    fn all_three_schemes_lose_their_noise() {
        let plain = |name| demangle(name, false);
        assert_eq!(plain("_ZN4demo6Widget4spinEi").unwrap(), "demo::Widget::spin");
        assert_eq!(demangle("_ZN4demo6Widget4spinEi", true).unwrap(), "demo::Widget::spin(int)");
        assert_eq!(plain("_Z3maxIiET_S0_S0_").unwrap(), "max<int>");
        assert_eq!(plain("_ZN4demo6legacy4spin17h0123456789abcdefE").unwrap(), "demo::legacy::spin");
        assert_eq!(plain("_RNvNtCs1234_4demo2v04spin").unwrap(), "demo::v0::spin");
        // Both are mangled type names as well as likely C names.
        assert_eq!(plain("i"), None);
        assert_eq!(plain("_Reset"), None);
    }

    #[track_caller]
    fn reads(name: &str, expected: &str) {
        assert_eq!(demangle(name, true).as_deref(), Some(expected));
    }

    const SWAP: &str = "_ZSt4swapIN3geo4CellEENSt9enable_ifIXsrSt6__and_IJSt6__not_ISt15__is_tuple_likeIT_EE\
        St21is_move_constructibleIS6_ESt18is_move_assignableIS6_EEE5valueEvE4typeERS6_SG_";

    #[test]
    fn modern_cpp_is_read() {
        reads("_ZN3num5twiceITkNS_5SmallEiEET_S1_", "num::twice<int>(int)");
        reads("_ZN2it4nextIRiEEu14__remove_cvrefIT_EOS2_", "it::next<int&>(int&)");
        reads("_Z1fITpTk1DJicEQ1CIDpT_EEvDpPKT_", "f<int, char>(int const*, char const*)");
        reads("_Z1fITk1CiEvP7f.Frame.actor", "f<int>(f.Frame*) [clone .actor]");
        reads(SWAP, "std::swap<geo::Cell>(geo::Cell&, geo::Cell&)");
    }

    #[test]
    fn literal_operators_and_inherited_constructors_have_their_own_names() {
        reads("_ZN3netli4_kibEy", "net::operator\"\" _kib(unsigned long long)");
        reads("_ZN7DerivedCI24BaseEi", "Derived::Derived(int)");
    }

    #[test]
    fn a_damaged_name_stays_mangled() {
        assert_eq!(demangle("_ZN3num5twiceITkNS_5SmallEiEET_S9_", false), None);
        assert_eq!(demangle(&format!("_Z1fITk1C{}iEvv", "P".repeat(60_000)), false), None);
    }

    #[test]
    fn an_endless_name_loses_its_arguments() {
        // Each argument holds the one before it twice.
        let doublings: String =
            ('2'..='9').chain('A'..='Z').map(|last| format!("S1_IS{last}_S{last}_E")).collect();
        assert_eq!(demangle(&format!("_Z1fITk1C1AS0_IiES1_IiE{doublings}Evv"), false).unwrap(), "f<...>");
    }

    #[test]
    fn a_stub_keeps_its_mark_and_a_version_goes() {
        reads("_ZN2db4scanEi@plt", "db::scan(int)@plt");
        reads("_ZN2db4scanEi@@DB_1.0", "db::scan(int)");
    }

    #[test]
    fn c_names_lose_the_compilers_numbers() {
        for name in ["parse.llvm.123", "parse.lto_priv.0", "parse.__uniq.45.llvm.6"] {
            reads(name, "parse");
        }
        reads("parse.part.3.constprop.0.lto_priv.0.cold", "parse.part.3.constprop.0.cold");
        assert_eq!(demangle_symbol("sha256.123", false).unwrap(), "sha256");
        for name in ["main.func1.2", "glob..func1", "[libc.so.7]", "libfoo.so.1", "f.isra.0", "my.llvm"] {
            assert_eq!(demangle_symbol(name, false), None, "{name}");
        }
    }
}
