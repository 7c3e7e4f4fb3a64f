//! C++ and Rust names as people write them.

use crate::table::MAX_NAME_LEN;
use cpp_demangle::DemangleOptions;
use std::fmt::{self, Write};

/// A string that refuses to grow past [`MAX_NAME_LEN`], since a short mangled name can
/// stand for an endless one.
struct Bounded(String);

impl Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.0.len() + text.len() > MAX_NAME_LEN { Err(fmt::Error) } else { self.0.write_str(text) }
    }
}

/// A mangled name without Rust's hash, and unless asked without C++'s parameter list.
/// Any other name gives `None`.
pub fn demangle(name: &str, parameters: bool) -> Option<String> {
    if !(name.starts_with("_Z") || name.starts_with("_R")) {
        return None;
    }
    let mut out = Bounded(String::new());
    // Rust comes first, since its older names are valid C++ names too.
    if let Ok(rust) = rustc_demangle::try_demangle(name) {
        write!(out, "{rust:#}").ok()?;
    } else {
        let options = DemangleOptions::new().no_return_type();
        let options = if parameters { options } else { options.no_params() };
        cpp_demangle::Symbol::new(name).ok()?.structured_demangle(&mut out, &options).ok()?;
    }
    Some(out.0)
}

#[cfg(test)]
mod tests {
    use super::demangle;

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
}
