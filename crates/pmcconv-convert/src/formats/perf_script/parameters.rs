//! Dropping C++ parameter lists, which old versions of perf print and a view shows only on request.

use crate::formats::printed_names::{respell_names, without_parameters};
use pmcconv_model::{Image, Naming};

pub(super) fn hide_unless_wanted(image: &mut Image) {
    // A JIT's names can end in any brackets, as those of a regular expression do.
    if !image.path.ends_with(b".map") {
        respell_names(image, respell);
    }
}

fn respell(printed: &str, naming: Naming) -> Option<String> {
    if naming.parameters { None } else { without_parameters(printed).map(String::from) }
}
