//! Dropping C++ parameter lists, which old versions of perf print and a view shows only on request.

use super::words::start_of_last_brackets;
use pmcconv_model::{Function, Image, Naming, Symbols};
use std::sync::Arc;

pub(super) fn hide_unless_wanted(image: &mut Image) {
    // A JIT's names can end in any brackets, as those of a regular expression do.
    if image.path.ends_with(b".map") {
        return;
    }
    if let Some(symbols) = image.symbols.take() {
        image.symbols = Some(Arc::new(OptionalParameters(symbols)));
    }
}

struct OptionalParameters(Arc<dyn Symbols>);

impl Symbols for OptionalParameters {
    fn has_addresses(&self) -> bool {
        self.0.has_addresses()
    }

    fn functions(&self, offsets: &[u64], naming: Naming, found: &mut dyn FnMut(usize, Function)) {
        self.0.functions(offsets, naming, &mut |index, mut function| {
            if !naming.parameters
                && let Some(name) = without_parameters(&function.name)
            {
                function.name = name.into();
            }
            found(index, function);
        });
    }
}

fn without_parameters(name: &str) -> Option<&str> {
    let call = name.strip_suffix(" const").unwrap_or(name);
    let function = &call[..start_of_last_brackets(call)?];
    // These brackets are part of the name: `operator()`, `operator void (*)()` and `main (a.c:3)`.
    let is_whole_name = function.is_empty()
        || function.ends_with([' ', '.'])
        || function.ends_with("operator")
        || function.contains("operator ");
    (!is_whole_name).then_some(function)
}
