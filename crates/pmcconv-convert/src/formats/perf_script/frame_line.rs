//! A frame, `ADDRESS FUNCTION+0xOFFSET (FILE)`, and the source line that may follow it.

use super::UNKNOWN;
use super::words::{parse_address, words};
use crate::formats::printed_names::start_of_last_brackets;

/// This stands in the file's place, or after the source line.
const INLINED: &str = "inlined";
const DELETED_MARK: &str = " (deleted)";
/// These begin the registers and the instruction, which perf can print after a sample's frames.
const TRAILING_FIELDS: [&str; 3] = [" ABI:", " ilen:", " insn:"];

#[derive(Clone, Copy)]
pub(super) struct FrameLine<'a> {
    pub address: u64,
    pub function: Option<&'a str>,
    pub file: Option<&'a str>,
    pub is_inlined: bool,
    /// Whether the line ends with something in the file's place, and so was not cut off.
    pub has_file_column: bool,
}

impl<'a> FrameLine<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let first = words(line).next()?;
        let address = parse_address(first.text)?;
        let rest = &line[first.end()..];
        let file_start = start_of_file(rest);
        let symbol = rest[..file_start.unwrap_or(rest.len())].trim_ascii();
        let in_brackets = file_start.map(|start| &rest[start + 1..rest.len() - 1]);
        let is_inlined = in_brackets == Some(INLINED);
        let file = if is_inlined { None } else { in_brackets };
        Some(Self {
            address,
            function: known(without_offset(symbol)),
            file: file.and_then(|path| known(path.strip_suffix(DELETED_MARK).unwrap_or(path))),
            is_inlined,
            has_file_column: file_start.is_some(),
        })
    }

    /// Finds the frame that ends a heading when there is no call chain. A tracepoint's arguments or the
    /// address of the data can come before it.
    pub fn at_end_of(rest: &'a str) -> Option<Self> {
        let trailing_start = TRAILING_FIELDS.iter().filter_map(|field| rest.find(field)).min();
        let rest = rest[..trailing_start.unwrap_or(rest.len())].trim_ascii_end();
        match words(rest).filter(|word| word.is_padded_address()).last() {
            Some(address) => Self::parse(&rest[address.start..]),
            None => Self::parse(rest).filter(|frame| frame.has_file_column),
        }
    }
}

pub(super) fn is_trailing_field(line: &str) -> bool {
    TRAILING_FIELDS.iter().any(|field| line.starts_with(field))
}

fn known(name: &str) -> Option<&str> {
    if name.is_empty() || name == UNKNOWN { None } else { Some(name) }
}

/// Returns the place of the bracket that opens the file. Functions and paths can hold brackets too.
fn start_of_file(text: &str) -> Option<usize> {
    match start_of_last_brackets(text) {
        Some(start) if text[..start].ends_with([' ', '\t']) => Some(start),
        // The brackets of a path need not be in pairs.
        _ => text.strip_suffix(')')?.rfind(" (/").map(|blank| blank + 1),
    }
}

fn without_offset(symbol: &str) -> &str {
    match symbol.rsplit_once("+0x") {
        Some((function, offset)) if parse_address(offset).is_some() => function,
        _ => symbol,
    }
}

/// The line that `-F +srcline` puts below a frame.
pub(super) struct SourceNote<'a> {
    pub path: &'a str,
    /// This is `None` where perf knows no line, and prints `??:0` or the file and the address.
    pub number: Option<u32>,
    pub is_inlined: bool,
}

impl<'a> SourceNote<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let text = line.strip_prefix("  ")?;
        if text.starts_with([' ', '\t']) || FrameLine::parse(text).is_some() {
            return None;
        }
        let before_mark = text.strip_suffix(" (inlined)");
        let place = before_mark.unwrap_or(text);
        let place = place.split_once(" (discriminator ").map_or(place, |(place, _)| place);
        let (path, number) = place.rsplit_once(':').unwrap_or((place, ""));
        let number = number.parse().ok().filter(|&number| number > 0);
        Some(Self { path, number, is_inlined: before_mark.is_some() })
    }
}
