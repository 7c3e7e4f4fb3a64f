//! What the subtitle of one of our own pictures tells.

use super::picture::Picture;

/// Whether the picture is our differential graph, whose widths are the sum of both sides, or our ratio
/// graph. Both have figures in their names. Their titles show nothing, since the user can set those.
pub(super) fn is_of_a_comparison(picture: &Picture) -> bool {
    let is_differential = [" of both runs", " of both sides"].iter().any(|end| picture.unit().ends_with(end));
    is_differential || picture.subtitle.ends_with(". Red is higher")
}

/// Returns the event of a subtitle such as `cycles: 120 of 4466 samples in 3.02 s`. Other tools' subtitles
/// are free text, so it must also state the picture's total.
pub(super) fn event_name(subtitle: &str, total: u64) -> Option<&str> {
    let (name, amounts) = subtitle.rsplit_once(": ")?;
    let drawn = amounts.split_once(", weighing ").map_or(amounts, |(_, weight)| weight);
    (!name.is_empty() && drawn.starts_with(&format!("{total} "))).then_some(name)
}
