//! Reducing a flame graph to its headings and frames.

/// Lists each frame's row, span in samples, colour and tooltip, from the top row down.
pub fn describe(bytes: &[u8]) -> String {
    let svg = std::str::from_utf8(bytes).unwrap();
    let mut text = format!("width: {}\n", between(svg.split_once("<svg ").unwrap().1, "width=\"", "\""));
    for id in ["title", "subtitle"] {
        if let Some((_, element)) = svg.split_once(&format!("<text id=\"{id}\"")) {
            text += &format!("{id}: {}\n", between(element, ">", "</text>"));
        }
    }
    let mut frames: Vec<_> = svg.split("<g><title>").skip(1).map(Frame::parse).collect();
    frames.sort();
    for Frame { y, start, width, fill, tooltip } in frames {
        text += &format!("y={y:<3} {start:>5}+{width:<5} {fill:<16} {tooltip}\n");
    }
    text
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
