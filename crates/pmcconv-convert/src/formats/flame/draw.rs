//! Drawing a call tree as an SVG.

use super::appearance::Appearance;
use super::banner::Banner;
use super::boxes::{self, Layout};
use super::context::Context;
use super::inferno_palette::fill_in_colours;
use super::options::{Colouring, FlameOptions, FlameOrder};
use super::splice;
use crate::limits;
use crate::sink::Sink;
use inferno::flamegraph::{self, Direction, Palette, TextTruncateDirection};
use pmcconv_model::{CallTree, Error, printable};
use std::io;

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

/// Draws a tree from which the frames that are too narrow have been dropped.
/// `appearances_of` is given the tree in its final order, and returns one appearance for each node.
pub(super) fn draw(
    mut tree: CallTree,
    appearances_of: impl FnOnce(&CallTree) -> Vec<Appearance>,
    heading: &Heading,
    context: &Context,
    options: &FlameOptions,
    sink: Sink<'_>,
) -> Result<(), Error> {
    limits::FLAME_FRAMES.check(tree.nodes().len())?;
    match options.order {
        FlameOrder::Name => tree.pack(),
        FlameOrder::Width => tree.pack_widest_first(),
        FlameOrder::Time => {}
    }

    let mut appearances = appearances_of(&tree);
    appearances.iter_mut().for_each(Appearance::tidy_text);
    fill_in_colours(&mut appearances, inferno_palette(options))?;

    let boxes = boxes::of_tree(&tree, &appearances);
    let unit = printable(&heading.unit);
    let layout = Layout::new(&boxes, &unit, picture_width(options), options.inverted);
    let picture = empty_picture(layout.last_row, tree.total().width, heading, options)?;
    let banner = Banner::new(context, picture_width(options));
    Ok(splice::write(&picture, &banner, sink, |sink| layout.write(&boxes, sink))?)
}

/// Has inferno draw one stack of this depth and weight, which gives the picture its size and its total.
fn empty_picture(
    depth: usize,
    weight: u64,
    heading: &Heading,
    options: &FlameOptions,
) -> io::Result<Vec<u8>> {
    let mut settings = flamegraph::Options::default();
    settings.title = printable(options.title.as_deref().unwrap_or(heading.title)).into();
    settings.subtitle = Some(printable(&heading.subtitle).into());
    settings.image_width = picture_width(options);
    settings.direction = if options.inverted { Direction::Inverted } else { Direction::Straight };
    if options.reverse {
        settings.notes = REVERSED_NOTE.into();
    }
    settings.text_truncate_direction = TextTruncateDirection::Right;
    // The palette decides the background too.
    settings.colors = inferno_palette(options);

    let line = format!("{} {weight}", vec!["frame"; depth].join(";"));
    let mut svg = Vec::new();
    flamegraph::from_lines(&mut settings, [line.as_str()], &mut svg)?;
    Ok(svg)
}

fn picture_width(options: &FlameOptions) -> Option<usize> {
    options.width.map(|width| width.max(FlameOptions::LEAST_WIDTH) as usize)
}

fn inferno_palette(options: &FlameOptions) -> Palette {
    match options.palette.0 {
        Colouring::Inferno(palette) => palette,
        Colouring::Modes | Colouring::Files => Palette::default(),
    }
}
