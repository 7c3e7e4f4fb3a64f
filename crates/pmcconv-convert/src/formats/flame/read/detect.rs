//! Telling a flame graph from other SVG and XML.

use crate::input::text_head::TextHead;
use memchr::memmem;
use quick_xml::Reader;
use quick_xml::events::Event;

/// A flame graph has one of these near its start: the tools' comment, the line in which their script
/// shows a tooltip, or the end of a tooltip.
const MARKS: [&str; 4] = ["Flame graph stack visualization", "id=\"details\"", "%)</title>", "%)')\""];

pub(crate) fn recognises(head: &[u8]) -> bool {
    let text = TextHead::new(head).text;
    is_svg(&text) && MARKS.iter().any(|mark| memmem::find(&text, mark.as_bytes()).is_some())
}

/// Whether the input is an SVG picture of something else.
pub(crate) fn is_other_svg(head: &[u8]) -> bool {
    is_svg(&TextHead::new(head).text) && !recognises(head)
}

fn is_svg(text: &[u8]) -> bool {
    let mut reader = Reader::from_reader(text);
    loop {
        match reader.read_event() {
            Ok(Event::Start(element)) => return element.local_name().as_ref() == b"svg",
            Ok(Event::Decl(_) | Event::DocType(_) | Event::Comment(_) | Event::PI(_)) => {}
            Ok(Event::Text(text)) if text.trim_ascii().is_empty() => {}
            _ => return false,
        }
    }
}
