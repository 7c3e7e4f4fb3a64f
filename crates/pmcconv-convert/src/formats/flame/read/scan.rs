//! Collecting a picture's frames and headings from its XML.
//!
//! Only XML's own five entities and character references are resolved. Any other stays as it is written.

use super::picture::{Coordinate, DrawnFrame, Picture};
use super::tooltip::{self, Tooltip};
use crate::formats::flame::appearance::restore_name;
use crate::formats::flame::draw::REVERSED_NOTE;
use crate::input::lines::decode;
use crate::limits;
use pmcconv_model::{Error, printable};
use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};
use std::borrow::Cow;
use std::io::{self, BufReader, Read};

pub(super) fn scan(source: impl Read) -> Result<Picture, Error> {
    let mut reader = Reader::from_reader(BufReader::new(decode(source)).take(0));
    // Early versions of flamegraph.pl did not escape names.
    reader.config_mut().allow_dangling_amp = true;
    reader.config_mut().allow_unmatched_ends = true;
    reader.config_mut().check_end_names = false;
    reader.config_mut().expand_empty_elements = true;

    let mut scanner = Scanner::default();
    let mut buffer = Vec::new();
    let fault = loop {
        buffer.clear();
        // The reader holds a whole tag or text in memory, so each gets the allowance of a line.
        reader.get_mut().set_limit(limits::LINE_LEN.most as u64);
        let offset = reader.buffer_position();
        let event = reader.read_event_into(&mut buffer);
        if reader.get_ref().limit() == 0 {
            return Err(limits::LINE_LEN.exceeded());
        }
        match event {
            Ok(Event::Eof) if scanner.open_svgs == 0 => break None,
            Ok(Event::Eof) => break Some(format!("the SVG is cut off at byte {offset}")),
            Ok(event) => scanner.add(&event, offset)?,
            Err(quick_xml::Error::Io(cause)) => {
                return Err(Error::Read { offset, cause: io::Error::new(cause.kind(), cause) });
            }
            Err(cause) => break Some(format!("the SVG is cut off or damaged at byte {offset} ({cause})")),
        }
    };
    if let Some(fault) = fault {
        scanner.picture.damage.add(fault, 0);
    }
    Ok(scanner.picture)
}

/// What the text of the open element is.
#[derive(Clone, Copy)]
enum TextRole {
    Tooltip,
    Title,
    Subtitle,
    BannerLine,
}

#[derive(Default)]
struct Scanner {
    picture: Picture,
    open_svgs: usize,
    is_in_group: bool,
    is_in_banner: bool,
    /// This is `None` where text is of no use.
    text_role: Option<TextRole>,
    text: String,
    text_bytes: usize,
    /// The tooltip of the next box.
    tooltip: Option<String>,
    /// Whether the next text is the label of the last frame.
    expects_label: bool,
}

impl Scanner {
    fn add(&mut self, event: &Event<'_>, offset: u64) -> Result<(), Error> {
        match event {
            Event::Start(element) => self.start(element, offset)?,
            Event::End(element) => self.end(element.local_name().as_ref()),
            Event::Text(text) => self.add_text(&String::from_utf8_lossy(text))?,
            Event::CData(text) => self.add_text(&String::from_utf8_lossy(text))?,
            Event::GeneralRef(name) => {
                self.add_text(&resolve_entities(&format!("&{};", String::from_utf8_lossy(name))))?;
            }
            Event::Comment(text) => {
                self.picture.is_reversed |= text.trim_ascii().ends_with(REVERSED_NOTE.as_bytes());
            }
            _ => {}
        }
        Ok(())
    }

    fn start(&mut self, element: &BytesStart<'_>, offset: u64) -> Result<(), Error> {
        match element.local_name().as_ref() {
            b"svg" if self.open_svgs == 0 && !self.picture.frames.is_empty() => {
                return Err(Error::Invalid(format!(
                    "a second picture starts at byte {offset}; give each flame graph a file of its own"
                )));
            }
            b"svg" => self.open_svgs += 1,
            b"g" | b"a" => {
                self.is_in_group = true;
                self.is_in_banner = attribute(element, "id").is_some_and(|id| id == "context");
            }
            b"title" if self.is_in_group => self.text_role = Some(TextRole::Tooltip),
            b"rect" if self.is_in_banner => match attribute(element, "x") {
                Some(_) => self.picture.banner.start_swatch(),
                None => self.picture.banner.start_band(),
            },
            b"rect" => self.add_box(element, offset)?,
            b"text" => self.start_text(element),
            _ => {}
        }
        Ok(())
    }

    fn start_text(&mut self, element: &BytesStart<'_>) {
        if std::mem::take(&mut self.expects_label) {
            if let Some(frame) = self.picture.frames.last_mut() {
                // A label in percent is no finer than its box, and it has another unit than `fg:x`.
                let x = attribute(element, "x").filter(|x| !x.ends_with('%'));
                frame.label_left = x.and_then(|x| Coordinate::parse(&x));
            }
            return;
        }
        self.text_role = match attribute(element, "id").as_deref() {
            Some("title") => Some(TextRole::Title),
            Some("subtitle") => Some(TextRole::Subtitle),
            _ if self.is_in_banner => Some(TextRole::BannerLine),
            _ => None,
        };
    }

    fn add_text(&mut self, text: &str) -> Result<(), Error> {
        if self.text_role.is_some() {
            self.text.push_str(text);
            self.text_bytes += text.len();
        }
        limits::NAME_BYTES.check(self.text_bytes)
    }

    fn end(&mut self, name: &[u8]) {
        match name {
            b"svg" => self.open_svgs = self.open_svgs.saturating_sub(1),
            b"g" | b"a" => {
                self.is_in_group = false;
                self.is_in_banner = false;
                self.expects_label = false;
                self.tooltip = None;
            }
            b"title" | b"text" => {
                let text = std::mem::take(&mut self.text);
                match self.text_role.take() {
                    Some(TextRole::Tooltip) => self.tooltip = Some(text),
                    Some(TextRole::Title) => self.picture.title = text,
                    Some(TextRole::Subtitle) => self.picture.subtitle = text,
                    Some(TextRole::BannerLine) => self.picture.banner.add_line(&text),
                    None => {}
                }
            }
            _ => {}
        }
    }

    /// Adds a `rect` as a frame, if it has a tooltip.
    fn add_box(&mut self, element: &BytesStart<'_>, offset: u64) -> Result<(), Error> {
        self.expects_label = false;
        let in_handler = || tooltip::in_handler(&attribute(element, "onmouseover")?).map(String::from);
        let Some(text) = self.tooltip.take().or_else(in_handler) else { return Ok(()) };
        let Some(tooltip) = Tooltip::parse(&text) else {
            self.picture.damage.add(format_args!("the box at byte {offset} has no count in its tooltip"), 0);
            return Ok(());
        };
        let Some(frame) = drawn_frame(&tooltip, element) else {
            self.picture.damage.add(format_args!("the box at byte {offset} has no place or size"), 0);
            return Ok(());
        };
        if frame.count == 0 {
            return Ok(());
        }
        if self.picture.frames.is_empty() {
            self.picture.stated_unit = printable(tooltip.unit).into();
            self.picture.is_in_percent = attribute(element, "fg:x").is_none()
                && attribute(element, "x").is_some_and(|x| x.ends_with('%'));
        }
        self.picture.is_differential |= tooltip.has_change;
        self.picture.frames.push(frame);
        self.expects_label = true;
        limits::TREE_ROWS.check(self.picture.frames.len())
    }
}

fn drawn_frame(tooltip: &Tooltip<'_>, rect: &BytesStart<'_>) -> Option<DrawnFrame> {
    let number = |key| Coordinate::parse(&attribute(rect, key)?);
    Some(DrawnFrame {
        name: restore_name(tooltip.name).into(),
        count: tooltip.count,
        has_share_of_root: tooltip.has_share_of_root,
        // inferno also gives the place in samples, which is exact.
        left: number("fg:x").or_else(|| number("x"))?,
        width: number("fg:w").or_else(|| number("width"))?.value,
        label_left: None,
        y: number("y")?.value,
        height: number("height")?.value,
    })
}

fn attribute(element: &BytesStart<'_>, key: &str) -> Option<String> {
    let attribute = element.try_get_attribute(key).ok()??;
    Some(resolve_entities(&String::from_utf8_lossy(&attribute.value)).into_owned())
}

fn resolve_entities(text: &str) -> Cow<'_, str> {
    unescape(text).unwrap_or(text.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_unit_loses_its_control_characters() {
        let svg = r#"<svg><g><title>all (10 a&#27;b, 100%)</title><rect x="0" y="0" width="9" height="9"/></g></svg>"#;
        assert_eq!(scan(svg.as_bytes()).unwrap().unit(), "a b");
    }
}
