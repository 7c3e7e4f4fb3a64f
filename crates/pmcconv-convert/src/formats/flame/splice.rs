//! Putting the boxes and a banner into inferno's SVG, which has room only for a title and a subtitle.
//!
//! The picture grows by the banner's height, and all that lies below the subtitle moves down. The frames
//! move with their container and keep their own coordinates, by which inferno's script zooms.

use super::banner::Banner;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, Writer};
use std::io::{self, Write};

/// Writes `svg` with `banner` in it, and with what `write_boxes` writes in place of its own frames.
pub(super) fn write<W: Write>(
    svg: &[u8],
    banner: &Banner,
    mut output: W,
    write_boxes: impl FnOnce(&mut W) -> io::Result<()>,
) -> io::Result<()> {
    write_head(svg, banner, &mut output)?;
    write_boxes(&mut output)?;
    // These end the frames' container and the picture.
    output.write_all(b"</svg></svg>")
}

/// Writes all that comes before the first frame.
fn write_head(svg: &[u8], banner: &Banner, output: impl Write) -> io::Result<()> {
    let mut reader = Reader::from_reader(svg);
    let mut writer = Writer::new(output);
    loop {
        match reader.read_event().map_err(io::Error::other)? {
            Event::Start(element) if has_id(&element, "frames") => {
                if banner.height == 0 {
                    return writer.write_event(Event::Start(element));
                }
                write!(writer.get_mut(), "<g id=\"context\">\n{}</g>", banner.elements)?;
                let y = banner.height.to_string();
                return writer.write_event(Event::Start(element.with_attributes([("y", y.as_str())])));
            }
            Event::Start(element) => writer.write_event(Event::Start(make_room(&element, banner.height)?))?,
            Event::Empty(element) => writer.write_event(Event::Empty(make_room(&element, banner.height)?))?,
            Event::Eof => return Err(io::Error::other("inferno drew no frames")),
            event => writer.write_event(event)?,
        }
    }
}

fn has_id(element: &BytesStart<'_>, id: &str) -> bool {
    matches!(element.try_get_attribute("id"), Ok(Some(attribute)) if *attribute.value == *id.as_bytes())
}

/// Adapts one of the elements before the frames. Only the picture and its background have a height.
fn make_room<'a>(element: &BytesStart<'a>, room: usize) -> io::Result<BytesStart<'a>> {
    let is_below_subtitle = has_id(element, "details") || has_id(element, "matched");
    let mut adapted = element.clone();
    adapted.clear_attributes();
    for attribute in element.attributes() {
        let mut attribute = attribute.map_err(io::Error::other)?;
        let key = attribute.key.as_ref();
        if key == b"height" || key == b"viewBox" || (key == b"y" && is_below_subtitle) {
            let value = add_to_last_number(&String::from_utf8_lossy(&attribute.value), room)?;
            attribute.value = value.into_bytes().into();
        }
        adapted.push_attribute(attribute);
    }
    Ok(adapted)
}

fn add_to_last_number(numbers: &str, addend: usize) -> io::Result<String> {
    let (others, last) = numbers.split_at(numbers.rfind(' ').map_or(0, |space| space + 1));
    let last: f64 = last.parse().map_err(io::Error::other)?;
    Ok(format!("{others}{}", last + addend as f64))
}
