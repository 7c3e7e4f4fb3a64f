//! Names that another tool has demangled, made to read as those of any other input do.

use pmcconv_model::{Function, Image, Naming, Symbols};
use pmcconv_symbols::demangle;
use std::sync::Arc;

/// An older Rust name ends in `::h` and this many hexadecimal digits.
const RUST_HASH_LEN: usize = 16;
/// These can follow the parameters of a C++ method. The one that is printed last comes first.
const QUALIFIERS: [&str; 3] = ["&", " volatile", " const"];

/// Returns the name that a view shows in place of a printed one, or `None` to keep that.
type Respell = fn(&str, Naming) -> Option<String>;

/// Passes the names of an image through `respell` whenever a view asks for them.
pub(super) fn respell_names(image: &mut Image, respell: Respell) {
    if let Some(printed) = image.symbols.take() {
        image.symbols = Some(Arc::new(RespeltNames { printed, respell }));
    }
}

struct RespeltNames {
    printed: Arc<dyn Symbols>,
    respell: Respell,
}

impl Symbols for RespeltNames {
    fn has_addresses(&self) -> bool {
        self.printed.has_addresses()
    }

    fn functions(&self, offsets: &[u64], naming: Naming, found: &mut dyn FnMut(usize, Function)) {
        self.printed.functions(offsets, naming, &mut |index, mut function| {
            if let Some(name) = (self.respell)(&function.name, naming) {
                function.name = name.into();
            }
            found(index, function);
        });
    }
}

/// Returns the Rust name that was demangled as C++, which leaves `_$LT$T$GT$::drop::h0123456789abcdef`.
/// Mangling it again lets Rust's own demangler finish the job.
pub(super) fn rust_name(printed: &str) -> Option<String> {
    let (path, hash) = printed.split_at_checked(printed.len().checked_sub(RUST_HASH_LEN)?)?;
    if !path.ends_with("::h") || !hash.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return None;
    }
    let parts: String = printed.split("::").map(|part| format!("{}{part}", part.len())).collect();
    demangle(&format!("_ZN{parts}E"), false)
}

/// Returns a C++ name without its parameter list, or `None` if it has none.
pub(super) fn without_parameters(printed: &str) -> Option<&str> {
    let mut call = printed;
    for qualifier in QUALIFIERS {
        call = call.trim_end_matches(qualifier).trim_end();
    }
    let function = &call[..start_of_last_brackets(call)?];
    (!continues_in_brackets(function)).then_some(function)
}

/// Whether brackets after `start` are part of the name, as in `operator()`, `operator void (*)()`,
/// `main.(*T)` and `main (a.c:3)`.
fn continues_in_brackets(start: &str) -> bool {
    let last_word = start.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next();
    let converts_to_function =
        start.contains("operator ") && (start.ends_with("*)") || start.ends_with("&)"));
    start.is_empty() || start.ends_with([' ', '.']) || last_word == Some("operator") || converts_to_function
}

/// If `text` ends with `)`, returns the place of the `(` that belongs to it.
pub(super) fn start_of_last_brackets(text: &str) -> Option<usize> {
    let mut depth = 0_usize;
    for (index, byte) in text.strip_suffix(')')?.bytes().enumerate().rev() {
        match byte {
            b')' => depth += 1,
            b'(' if depth > 0 => depth -= 1,
            b'(' => return Some(index),
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parameters_go_with_their_qualifiers() {
        for (printed, function) in [
            ("A::f(void (*)(int)) const volatile &&", "A::f"),
            ("A::operator()(int) const", "A::operator()"),
            ("A::operator bool() const", "A::operator bool"),
            ("A::get_operator() const", "A::get_operator"),
            ("operator new(unsigned long)", "operator new"),
        ] {
            assert_eq!(without_parameters(printed), Some(function));
        }
    }

    #[test]
    fn brackets_that_are_part_of_a_name_stay() {
        for name in
            ["operator()", "A::operator()", "A::operator void (*)()", "main.(*T)", "f (a.c:3)", "(root)"]
        {
            assert_eq!(without_parameters(name), None, "{name}");
        }
    }

    #[test]
    fn only_a_whole_hash_shows_a_rust_name() {
        assert_eq!(rust_name("_$LT$T$GT$::drop::h0123456789abcdef").as_deref(), Some("<T>::drop"));
        assert_eq!(rust_name("cache::h0123"), None);
    }
}
