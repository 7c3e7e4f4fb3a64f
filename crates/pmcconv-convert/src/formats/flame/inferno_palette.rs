//! The colours of inferno's palettes. It tells them only for the frames that it draws, so it draws each name once.

use super::appearance::{Appearance, FrameKind};
use foldhash::HashSet;
use inferno::flamegraph::color::PaletteMap;
use inferno::flamegraph::{self, Palette};
use std::io;

/// Gives a colour to each appearance that has none.
pub(super) fn fill_in_colours(appearances: &mut [Appearance], palette: Palette) -> io::Result<()> {
    let colourless: Vec<_> =
        appearances.iter_mut().filter(|appearance| appearance.colour.is_none()).collect();
    let lines: HashSet<_> =
        colourless.iter().map(|appearance| format!("{} 1", name_of(appearance))).collect();
    if lines.is_empty() {
        return Ok(());
    }
    let mut colours = PaletteMap::default();
    let mut settings = flamegraph::Options::default();
    settings.colors = palette;
    settings.deterministic = true;
    settings.min_width = 0.0;
    settings.palette_map = Some(&mut colours);
    flamegraph::from_lines(&mut settings, lines.iter().map(String::as_str), io::sink())?;
    for appearance in colourless {
        appearance.colour = colours.get(&name_of(appearance));
    }
    Ok(())
}

/// A suffix such as `_[k]` tells a palette the kind of a frame. It also protects a name whose end inferno would
/// trim, or take for a count.
fn name_of(appearance: &Appearance) -> String {
    let text = &appearance.text;
    let is_plain = !text.contains(' ') && text.ends_with(|c: char| c.is_alphanumeric() || c == '_');
    let suffix = match appearance.kind {
        FrameKind::Group => "_[w]",
        FrameKind::Kernel | FrameKind::InlinedKernel => "_[k]",
        FrameKind::InlinedUser => "_[i]",
        FrameKind::User if is_plain => "",
        FrameKind::User => "_[j]",
    };
    format!("{text}{suffix}")
}
