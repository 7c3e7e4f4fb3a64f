//! The boxes of a flame graph, as the SVG elements that inferno's script zooms and searches.
//!
//! They are written here from the call tree. inferno takes only folded text, which it would parse back into the
//! same tree on one thread.

use super::appearance::{Appearance, FrameKind};
use super::colour::GREY;
use inferno::flamegraph::color::Color;
use inferno::flamegraph::defaults::{FONT_SIZE, FONT_WIDTH, FRAME_HEIGHT};
use num_format::{Locale, ToFormattedString};
use pmcconv_model::CallTree;
use quick_xml::escape::escape;
use rayon::prelude::*;
use std::io::{self, Write};
use std::iter::once;
use std::ops::Range;

/// This box fills the row below all others.
const ALL: &str = "all";
/// This box stands in for the outermost frames that were dropped.
const NARROW_FRAMES: &str = "[narrow frames]";

// These lengths are in pixels.

/// inferno lays out a picture that fills the window for this width.
const DEFAULT_WIDTH: usize = 1200;
/// The rows begin here, below the subtitle. An inverted graph also has its line of details above them.
const TOP: usize = 61;
const TOP_IF_INVERTED: usize = 76;
const BOX_HEIGHT: usize = FRAME_HEIGHT - 1;
/// The distances from a box's left edge to its text, and from its top to the base of the letters.
const TEXT_INDENT: f64 = 3.0;
const TEXT_BASELINE: f64 = 10.5;

/// This ends a text that its box is too narrow for.
const ELLIPSIS: &str = "..";
/// This many boxes are formatted in parallel, and then written.
const BOXES_AT_ONCE: usize = 1 << 14;

pub(super) struct FrameBox<'a> {
    text: &'a str,
    colour: Color,
    /// The row of [`ALL`] is 0.
    row: usize,
    /// Its left and right edge, in the unit of the weights.
    edges: Range<u64>,
}

/// Returns the boxes of a tree whose nodes have these appearances, each with a colour.
pub(super) fn of_tree<'a>(tree: &CallTree, appearances: &'a [Appearance]) -> Vec<FrameBox<'a>> {
    let total = tree.total().width;
    let mut boxes = of_nodes(tree, appearances);
    let roots = || boxes.iter().filter(|frame| frame.row == 1);
    let gap_starts = once(0).chain(roots().map(|root| root.edges.end));
    let gap_ends = roots().map(|root| root.edges.start).chain(once(total));
    let gaps: Vec<_> = gap_starts.zip(gap_ends).map(|(start, end)| start..end).collect();
    for edges in gaps.into_iter().filter(|gap| !gap.is_empty()) {
        boxes.push(FrameBox { text: NARROW_FRAMES, colour: GREY, row: 1, edges });
    }
    boxes.push(FrameBox { text: ALL, colour: GREY, row: 0, edges: 0..total });
    // This is inferno's order, which a script that reads the picture may rely on.
    boxes.sort_unstable_by_key(|frame| (frame.edges.end, frame.row));
    boxes
}

/// A box that the next node at its depth may widen.
struct OpenBox {
    index: usize,
    kind: FrameKind,
}

/// Nodes share a box if they touch, look alike and stand on the same box. In a chart, the process under two of its
/// threads is such a pair.
fn of_nodes<'a>(tree: &CallTree, appearances: &'a [Appearance]) -> Vec<FrameBox<'a>> {
    let mut boxes = Vec::<FrameBox<'a>>::new();
    let mut open = Vec::<OpenBox>::new();
    for (node, Appearance { text, kind, colour }) in tree.nodes().iter().zip(appearances) {
        let depth = node.depth as usize;
        let edges = node.start..node.start + node.value.width;
        if let Some(left) = open.get(depth)
            && left.kind == *kind
            && boxes[left.index].text == text
            && boxes[left.index].edges.end == edges.start
        {
            boxes[left.index].edges.end = edges.end;
        } else {
            open.truncate(depth);
            open.push(OpenBox { index: boxes.len(), kind: *kind });
            boxes.push(FrameBox { text, colour: colour.unwrap_or(GREY), row: depth + 1, edges });
        }
    }
    boxes
}

/// Where the boxes of one picture go, and what their tooltips count.
pub(super) struct Layout<'a> {
    pub last_row: usize,
    total: u64,
    unit: &'a str,
    width: usize,
    is_inverted: bool,
}

impl<'a> Layout<'a> {
    /// `width` is that of the picture, unless it fills the window.
    pub fn new(boxes: &[FrameBox<'_>], unit: &'a str, width: Option<usize>, is_inverted: bool) -> Self {
        Self {
            last_row: boxes.iter().map(|frame| frame.row).max().unwrap_or(0),
            total: boxes.iter().map(|frame| frame.edges.end).max().unwrap_or(0),
            unit,
            width: width.unwrap_or(DEFAULT_WIDTH),
            is_inverted,
        }
    }

    pub fn write(&self, boxes: &[FrameBox<'_>], mut output: impl Write) -> io::Result<()> {
        for boxes in boxes.chunks(BOXES_AT_ONCE) {
            let elements: Vec<_> = boxes.par_iter().map(|frame| self.element(frame)).collect();
            output.write_all(elements.concat().as_bytes())?;
        }
        Ok(())
    }

    fn element(&self, frame: &FrameBox<'_>) -> String {
        let Range { start, end } = frame.edges;
        let weight = end - start;
        let percent_of_one = 100.0 / self.total as f64;
        let left = start as f64 * percent_of_one;
        let width = end as f64 * percent_of_one - left;
        let top = if self.is_inverted {
            TOP_IF_INVERTED + frame.row * FRAME_HEIGHT
        } else {
            TOP + (self.last_row - frame.row) * FRAME_HEIGHT
        };
        let Color { r, g, b } = frame.colour;
        format!(
            "<g><title>{tooltip}</title>\
             <rect x=\"{left:.4}%\" y=\"{top}\" width=\"{width:.4}%\" height=\"{BOX_HEIGHT}\" \
             fill=\"rgb({r},{g},{b})\" fg:x=\"{start}\" fg:w=\"{weight}\"/>\
             <text x=\"{text_left:.4}%\" y=\"{baseline:.2}\">{label}</text></g>",
            tooltip = escape(self.tooltip(frame)),
            text_left = left + self.percent_of_width(TEXT_INDENT),
            baseline = top as f64 + TEXT_BASELINE,
            label = escape(self.label(frame, width)),
        )
    }

    fn tooltip(&self, frame: &FrameBox<'_>) -> String {
        let weight = frame.edges.end - frame.edges.start;
        let percent = match frame.row {
            0 => "100".into(),
            _ => format!("{:.2}", 100.0 * weight as f64 / self.total as f64),
        };
        format!("{} ({} {}, {percent}%)", frame.text, weight.to_formatted_string(&Locale::en), self.unit)
    }

    /// Returns as much of a box's text as fits its `width`, which is a percentage.
    fn label(&self, frame: &FrameBox<'_>, width: f64) -> String {
        let columns = (width / self.percent_of_width(FONT_SIZE as f64 * FONT_WIDTH)) as usize;
        if frame.row == 0 || columns <= ELLIPSIS.len() {
            String::new()
        } else if frame.text.len() < columns {
            frame.text.into()
        } else {
            frame.text.chars().take(columns - ELLIPSIS.len()).chain(ELLIPSIS.chars()).collect()
        }
    }

    fn percent_of_width(&self, pixels: f64) -> f64 {
        100.0 * pixels / self.width as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use inferno::flamegraph::color::PaletteMap;
    use inferno::flamegraph::{self, Direction};

    /// The script comes from inferno, so a version of it that lays out its boxes differently must be noticed.
    #[test]
    fn the_boxes_are_those_that_inferno_draws() {
        let long = "a_name_that_is_far_too_long_for_its_box";
        let lines = ["main;<é&> 1", &format!("main;{long} 300"), "main;work 2699"];
        let frame = |text, row, edges| FrameBox { text, colour: GREY, row, edges };
        let boxes = [
            frame("<é&>", 2, 0..1),
            frame(long, 2, 1..301),
            frame(ALL, 0, 0..3000),
            frame("main", 1, 0..3000),
            frame("work", 2, 301..3000),
        ];
        for (width, direction) in [(None, Direction::Straight), (Some(500), Direction::Inverted)] {
            let mut ours = Vec::new();
            let layout = Layout::new(&boxes, "samples", width, direction == Direction::Inverted);
            layout.write(&boxes, &mut ours).unwrap();

            let mut colours = PaletteMap::default();
            for name in boxes.iter().map(|frame| frame.text).chain([""]) {
                colours.insert(name, GREY);
            }
            let mut settings = flamegraph::Options::default();
            settings.subtitle = Some("subtitle".into());
            settings.image_width = width;
            settings.direction = direction;
            settings.palette_map = Some(&mut colours);
            let mut svg = Vec::new();
            flamegraph::from_lines(&mut settings, lines, &mut svg).unwrap();
            let svg = String::from_utf8(svg).unwrap();
            let infernos = svg[svg.find("<g><title>").unwrap()..].strip_suffix("</svg></svg>").unwrap();
            assert_eq!(String::from_utf8(ours).unwrap(), infernos);
        }
    }
}
