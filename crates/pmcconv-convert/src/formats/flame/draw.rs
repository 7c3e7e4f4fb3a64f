//! Drawing a call tree as an SVG, with inferno.

use super::appearance::Appearance;
use super::banner::Banner;
use super::colour::GREY;
use super::context::Context;
use super::inferno_input::{FoldedLines, NARROW_FRAMES, frame_name};
use super::options::{Colouring, FlameOptions, FlameOrder};
use super::splice::write_with_banner;
use crate::sink::Sink;
use inferno::flamegraph::color::PaletteMap;
use inferno::flamegraph::{self, Direction, TextTruncateDirection};
use pmcconv_model::{CallTree, Error, printable};

/// inferno looks up the colour of the bottom frame, `all`, under this name.
const BOTTOM_FRAME: &str = "";

/// A reversed graph looks like any other, so it has this in a comment for whoever reads it back.
pub(super) const REVERSED_NOTE: &str = "the stacks are reversed, with their innermost frames at the root";

/// The words around the graph.
pub(super) struct Heading {
    /// The title, unless the options give one.
    pub title: &'static str,
    pub subtitle: String,
    /// What the frames' widths count.
    pub unit: String,
}

/// Draws a tree that has at most [`FlameOptions::max_frames`].
/// `appearances_of` is given the tree in its final order, and returns one appearance for each node.
pub(super) fn draw(
    mut tree: CallTree,
    appearances_of: impl FnOnce(&CallTree) -> Vec<Appearance>,
    heading: &Heading,
    context: &Context,
    options: &FlameOptions,
    sink: Sink<'_>,
) -> Result<(), Error> {
    match options.order {
        FlameOrder::Name => tree.pack(),
        FlameOrder::Width => tree.pack_widest_first(),
        FlameOrder::Time => {}
    }

    let mut colours = PaletteMap::default();
    colours.insert(NARROW_FRAMES, GREY);
    colours.insert(BOTTOM_FRAME, GREY);
    let mut names = Vec::with_capacity(tree.nodes().len());
    for appearance in appearances_of(&tree) {
        let name = frame_name(&appearance);
        if let Some(colour) = appearance.colour {
            colours.insert(&name, colour);
        }
        names.push(name);
    }
    let lines = FoldedLines::new(&tree, &names)?;
    drop(names);

    let mut settings = inferno_settings(heading, options, &mut colours);
    // inferno loses the kind of a write error, so it writes to memory.
    let mut svg = Vec::new();
    // It draws a chart's lines from right to left.
    flamegraph::from_lines(&mut settings, lines.iter().rev(), &mut svg)?;
    Ok(write_with_banner(&svg, &Banner::new(context, settings.image_width), sink)?)
}

fn inferno_settings<'a>(
    heading: &Heading,
    options: &FlameOptions,
    colours: &'a mut PaletteMap,
) -> flamegraph::Options<'a> {
    let mut settings = flamegraph::Options::default();
    settings.title = printable(options.title.as_deref().unwrap_or(heading.title)).into();
    settings.subtitle = Some(printable(&heading.subtitle).into());
    settings.count_name.clone_from(&heading.unit);
    settings.image_width = options.width.map(|width| width.max(FlameOptions::LEAST_WIDTH) as usize);
    settings.direction = if options.inverted { Direction::Inverted } else { Direction::Straight };
    if options.reverse {
        settings.notes = REVERSED_NOTE.into();
    }
    settings.text_truncate_direction = TextTruncateDirection::Right;
    if let Colouring::Inferno(palette) = options.palette.0 {
        settings.colors = palette;
    }
    settings.palette_map = Some(colours);
    settings.deterministic = true;
    // The narrow frames have already been dropped.
    settings.min_width = 0.0;
    // For a graph, inferno would sort the lines as text, which can split a frame. For a chart it does not.
    settings.flame_chart = true;
    settings
}
