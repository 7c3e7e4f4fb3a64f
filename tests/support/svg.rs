//! Reading a flame graph's headings and frames.

use std::cmp::Reverse;

pub struct Colour {
    pub red: u8,
    pub blue: u8,
}

/// Lists the tooltips from the bottom row up, and from left to right.
pub fn tooltips(svg: &str) -> Vec<&str> {
    let mut frames = frames(svg);
    frames.sort_by_key(|frame| (Reverse(frame.y), frame.start));
    frames.into_iter().map(|frame| frame.tooltip).collect()
}

/// Finds the colour of the first frame whose tooltip starts with `tooltip`.
pub fn colour(svg: &str, tooltip: &str) -> Colour {
    let frame = frames(svg).into_iter().find(|frame| frame.tooltip.starts_with(tooltip)).unwrap();
    let parts: Vec<u8> =
        between(frame.fill, "rgb(", ")").split(',').map(|part| part.parse().unwrap()).collect();
    Colour { red: parts[0], blue: parts[2] }
}

/// Lists each frame's row, span in samples, colour and tooltip, from the top row down.
pub fn describe(bytes: &[u8]) -> String {
    let svg = std::str::from_utf8(bytes).unwrap();
    let mut text = format!("width: {}\n", between(svg.split_once("<svg ").unwrap().1, "width=\"", "\""));
    for id in ["title", "subtitle"] {
        if let Some((_, element)) = svg.split_once(&format!("<text id=\"{id}\"")) {
            text += &format!("{id}: {}\n", between(element, ">", "</text>"));
        }
    }
    let mut frames = frames(svg);
    frames.sort();
    for Frame { y, start, width, fill, tooltip } in frames {
        text += &format!("y={y:<3} {start:>5}+{width:<5} {fill:<16} {tooltip}\n");
    }
    text
}

fn frames(svg: &str) -> Vec<Frame<'_>> {
    svg.split("<g><title>").skip(1).map(Frame::parse).collect()
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Frame<'a> {
    y: u64,
    start: u64,
    width: u64,
    fill: &'a str,
    tooltip: &'a str,
}

impl<'a> Frame<'a> {
    /// The element's text begins with its tooltip.
    fn parse(element: &'a str) -> Self {
        let (tooltip, rest) = element.split_once("</title>").unwrap();
        let attribute = |name: &str| between(rest, &format!(" {name}=\""), "\"");
        let number = |name: &str| attribute(name).parse().unwrap();
        Self {
            y: number("y"),
            start: number("fg:x"),
            width: number("fg:w"),
            fill: attribute("fill"),
            tooltip,
        }
    }
}

fn between<'a>(text: &'a str, before: &str, after: &str) -> &'a str {
    text.split_once(before).unwrap().1.split_once(after).unwrap().0
}
