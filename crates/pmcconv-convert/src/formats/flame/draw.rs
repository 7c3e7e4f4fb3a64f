//! Handing a tree to inferno, around its traps.

use super::tree::{Node, Tree};
use super::{FlameOptions, FlameOrder};
use crate::formats::export::Sink;
use crate::limits;
use crate::units::cut;
use inferno::flamegraph::color::{Color, PaletteMap};
use inferno::flamegraph::{self, Direction};
use pmcconv_model::{Error, printable};
use std::fmt::Write;
use std::ops::Range;

const LONGEST_LABEL: usize = 1000;
/// Stands in for outermost frames that were dropped, since inferno cannot leave a gap there.
const NARROW: &str = "[narrow frames]";
const GREY: Color = Color { r: 200, g: 200, b: 200 };

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Group,
    User,
    Kernel,
    Inlined { is_kernel: bool },
}

pub(super) struct Look {
    pub label: String,
    pub kind: Kind,
    pub colour: Option<Color>,
}

pub(super) struct Heading {
    pub title: &'static str,
    pub subtitle: String,
    pub unit: String,
}

/// A name that inferno takes as it is. It hides a suffix like `_[k]`, which both keeps kinds of frames
/// apart and shields a name that ends in a number or a space.
fn inferno_name(look: &Look) -> String {
    let label = cut(look.label.trim_start(), LONGEST_LABEL);
    let label = label.strip_prefix("# ").map_or(label.into(), |rest| format!("#\u{A0}{rest}"));
    let is_plain = !label.contains(' ') && label.ends_with(|c: char| c.is_alphanumeric() || c == '_');
    let suffix = match look.kind {
        Kind::Group => "_[w]",
        Kind::Kernel | Kind::Inlined { is_kernel: true } => "_[k]",
        Kind::Inlined { .. } => "_[i]",
        Kind::User if is_plain => "",
        Kind::User => "_[j]",
    };
    label + suffix
}

/// A line for each stretch in which a node has no child, from left to right.
fn lines(tree: &Tree, names: &[String]) -> Result<(String, Vec<Range<usize>>), Error> {
    let (mut text, mut path, mut drawn) = (String::new(), String::new(), 0);
    let (mut open, mut lines) = (Vec::<(usize, u64)>::new(), Vec::new());
    let mut fill_to = |end: u64, path: &str| {
        if end > drawn {
            let start = text.len();
            let _ =
                write!(text, "{} {}", path.strip_suffix(';').unwrap_or("[narrow frames]_[w]"), end - drawn);
            lines.push(start..text.len());
            drawn = end;
        }
        limits::FLAME_TEXT.check(text.len())
    };
    let nodes = tree
        .nodes
        .iter()
        .zip(names)
        .map(|(node, name)| (node.depth as usize, node.start, Some((node, name))));
    for (depth, start, node) in nodes.chain([(0, tree.total.width, None)]) {
        for (path_len, end) in open.drain(depth..).rev() {
            fill_to(end, &path)?;
            path.truncate(path_len);
        }
        fill_to(start, &path)?;
        if let Some((node, name)) = node {
            open.push((path.len(), start + node.value.width));
            path += name;
            path.push(';');
        }
    }
    Ok((text, lines))
}

pub(super) fn draw(
    mut tree: Tree,
    look: impl Fn(&Node) -> Look,
    heading: &Heading,
    options: &FlameOptions,
    sink: Sink<'_>,
) -> Result<(), Error> {
    tree.finish(options.min_width.is_none());
    if options.order != FlameOrder::Time {
        tree.pack(options.order == FlameOrder::Width);
    }
    let mut colours = PaletteMap::default();
    colours.insert(format!("{NARROW}_[w]"), GREY);
    colours.insert("", GREY);
    let names = tree.nodes.iter().map(|node| {
        let look = look(node);
        let name = inferno_name(&look);
        if let Some(colour) = look.colour {
            colours.insert(&name, colour);
        }
        name
    });
    let (text, lines) = lines(&tree, &names.collect::<Vec<_>>())?;

    let mut settings = flamegraph::Options::default();
    settings.title = printable(options.title.as_deref().unwrap_or(heading.title)).into();
    settings.subtitle = Some(printable(&heading.subtitle).into());
    settings.count_name.clone_from(&heading.unit);
    settings.image_width = options.width.map(|width| width.max(FlameOptions::LEAST_WIDTH) as usize);
    settings.direction = if options.inverted { Direction::Inverted } else { Direction::Straight };
    settings.text_truncate_direction = flamegraph::TextTruncateDirection::Right;
    settings.colors = options.palette.0.unwrap_or_default();
    settings.palette_map = Some(&mut colours);
    (settings.deterministic, settings.min_width) = (true, 0.0);
    // Sorting lines as text would split frames. As a chart, inferno keeps their order, reversed.
    settings.flame_chart = true;
    // inferno loses the kind of a write error, so it writes to memory.
    let mut svg = Vec::new();
    flamegraph::from_lines(&mut settings, lines.iter().rev().map(|line| &text[line.clone()]), &mut svg)?;
    Ok(sink.write_all(&svg)?)
}
