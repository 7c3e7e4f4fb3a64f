//! Sparing the debug information, which can take hundreds of megabytes, where nothing would show it.

use pmcconv_model::{Presence, Profile, View};

/// Returns a view that keeps the same samples, but asks for no source lines. It asks for no inlined
/// functions either, unless their names or their number decide which samples or frames are kept.
pub(crate) fn without_debug_info(profile: &Profile, view: &View) -> View {
    // An input that brings its own names has no debug information to spare.
    if profile.images.iter().all(|image| image.presence != Presence::Found) {
        return view.clone();
    }
    let filter = &view.filter;
    let needs_inlined =
        filter.chooses_by_function() || filter.no_idle || !filter.hide.is_empty() || view.max_depth.is_some();
    let mut view = view.clone();
    view.naming.inline &= needs_inlined;
    view.naming.lines = false;
    view
}
