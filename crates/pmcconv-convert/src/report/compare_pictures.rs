//! Flame graphs and pages that compare two events.

use super::compare::two_events;
use crate::formats::flame::options::FlameOptions;
use crate::formats::flame::{self, Comparison};
use crate::formats::html;
use crate::formats::job::ExportOptions;
use crate::sink::Sink;
use pmcconv_model::{Account, Error, Profile, View};

/// Draws the view's two events as one flame graph. Every frame is coloured by its own total.
pub fn comparison_graph(
    profile: &Profile,
    view: &View,
    how: Comparison,
    options: &FlameOptions,
    sink: Sink<'_>,
) -> Result<(), Error> {
    let options = ExportOptions { flame: options.clone(), ..ExportOptions::default() };
    comparison_graph_with(profile, view, how, &options, sink)
}

/// Draws what [`comparison_graph`] draws, with the caption and the advice of `options` in its heading.
pub fn comparison_graph_with(
    profile: &Profile,
    view: &View,
    how: Comparison,
    options: &ExportOptions,
    sink: Sink<'_>,
) -> Result<(), Error> {
    two_events(view)?;
    flame::write_comparison(profile, view, how, options, sink)
}

/// Writes an HTML page that compares the view's first event, as the old side, with its second.
/// A page shows changes, so [`Comparison::Ratio`] is refused.
pub fn comparison_page(
    profile: &Profile,
    view: &View,
    how: Comparison,
    options: &ExportOptions,
    sink: Sink<'_>,
) -> Result<Account, Error> {
    two_events(view)?;
    html::write_comparison(profile, view, how, options, sink)
}
