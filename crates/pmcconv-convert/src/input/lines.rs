//! Lines of text as people really save it: with any line ending, byte order marks and blank lines, and
//! in UTF-16 as well as UTF-8.

use crate::limits;
use encoding_rs_io::DecodeReaderBytesBuilder;
use pmcconv_model::Error;
use std::io::{self, BufRead, BufReader, Read};

const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();
/// DOS ends a file with Ctrl-Z.
const END_OF_FILE_MARK: &[u8] = b"\x1A";
const BUFFER_LEN: usize = 64 << 10;

/// Turns text that is marked as UTF-16 into UTF-8. Other bytes pass unchanged even if they are not
/// UTF-8, because paths and pmcstat's event names can hold any.
pub(crate) fn decode(source: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source)
}

/// Returns the lines of a short text, such as a list of files, without their endings. Blank lines are
/// left out. The text can have any line ending and a byte order mark, or be UTF-16.
///
/// ```
/// let lines = pmcconv_convert::text_lines("\u{FEFF}a.pmc\r\n\r\nb c.pmc".as_bytes())?;
/// assert_eq!(lines, [&b"a.pmc"[..], b"b c.pmc"]);
/// # Ok::<(), std::io::Error>(())
/// ```
pub fn text_lines(source: impl Read) -> io::Result<Vec<Vec<u8>>> {
    let mut text = Vec::new();
    decode(source).read_to_end(&mut text)?;
    let lines = text.split(|byte| matches!(byte, b'\r' | b'\n'));
    Ok(lines.filter(|line| !line.trim_ascii().is_empty()).map(Vec::from).collect())
}

/// A line that is not blank.
pub(crate) struct Line<'a> {
    /// It has no trailing white space.
    pub text: &'a [u8],
    /// The first line is number 1.
    pub number: u64,
    /// This is false for a last line that has no line ending, and so may have been cut off.
    pub is_ended: bool,
}

impl Line<'_> {
    pub fn is_comment(&self) -> bool {
        let text = self.text.trim_ascii_start();
        text.starts_with(b"#") || text.starts_with(b"//")
    }
}

/// Calls `visit` with each line of `source` that is not blank.
pub(crate) fn for_each_line(
    source: impl Read,
    mut visit: impl FnMut(Line<'_>) -> Result<(), Error>,
) -> Result<(), Error> {
    let mut reader = LineReader { source: BufReader::with_capacity(BUFFER_LEN, decode(source)), offset: 0 };
    let mut bytes = Vec::new();
    let mut number = 0;
    let mut previous_ending = None;
    loop {
        let ending = reader.read_line(&mut bytes)?;
        let is_second_half_of_crlf =
            previous_ending == Some(b'\r') && ending == Some(b'\n') && bytes.is_empty();
        if !is_second_half_of_crlf {
            number += 1;
        }
        let text = without_marks(&bytes).trim_ascii_end();
        if !text.is_empty() {
            visit(Line { text, number, is_ended: ending.is_some() })?;
        }
        if ending.is_none() {
            return Ok(());
        }
        previous_ending = ending;
    }
}

/// Any line can have these marks, since files are joined with `cat`.
fn without_marks(line: &[u8]) -> &[u8] {
    let line = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line);
    line.strip_suffix(END_OF_FILE_MARK).unwrap_or(line)
}

struct LineReader<R> {
    source: R,
    offset: u64,
}

impl<R: BufRead> LineReader<R> {
    /// Replaces `line` with the bytes up to the next CR or LF. Returns that byte, or `None` at the end.
    fn read_line(&mut self, line: &mut Vec<u8>) -> Result<Option<u8>, Error> {
        line.clear();
        loop {
            let buffer =
                self.source.fill_buf().map_err(|cause| Error::Read { offset: self.offset, cause })?;
            if buffer.is_empty() {
                return Ok(None);
            }
            let len = memchr::memchr2(b'\n', b'\r', buffer).unwrap_or(buffer.len());
            line.extend_from_slice(&buffer[..len]);
            limits::LINE_LEN.check(line.len())?;
            let ending = buffer.get(len).copied();
            let used = len + usize::from(ending.is_some());
            self.source.consume(used);
            self.offset += used as u64;
            if ending.is_some() {
                return Ok(ending);
            }
        }
    }
}

/// Reads a whole number, which may be written with a fraction of zero, as in `12.0`.
pub(crate) fn parse_count(text: &[u8]) -> Option<u64> {
    let (digits, fraction) = match memchr::memchr(b'.', text) {
        Some(point) => (&text[..point], &text[point + 1..]),
        None => (text, &[][..]),
    };
    let is_number = !digits.is_empty() && digits.iter().all(u8::is_ascii_digit);
    if !is_number || fraction.iter().any(|&digit| digit != b'0') {
        return None;
    }
    // A count that is too large saturates here, and is then refused by the limit on an event's total.
    Some(str::from_utf8(digits).ok()?.parse().unwrap_or(u64::MAX))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn numbered_lines(bytes: &[u8]) -> Vec<String> {
        let mut lines = Vec::new();
        for_each_line(bytes, |line| {
            let cut = if line.is_ended { "" } else { " cut" };
            lines.push(format!("{} {}{cut}", line.number, line.text.escape_ascii()));
            Ok(())
        })
        .unwrap();
        lines
    }

    #[test]
    fn lines_are_the_same_in_every_encoding_and_with_every_ending() {
        for ending in ["\n", "\r\n", "\r"] {
            let text = ["\u{FEFF}a ", "", "\u{FEFF}é", "b"].join(ending);
            let little_endian = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
            let big_endian = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
            for bytes in [text.into_bytes(), little_endian, big_endian] {
                assert_eq!(numbered_lines(&bytes), ["1 a", r"3 \xc3\xa9", "4 b cut"]);
            }
        }
    }

    #[test]
    fn bytes_that_are_not_utf8_are_kept() {
        assert_eq!(numbered_lines(b"@ \xff\x01\n"), [r"1 @ \xff\x01"]);
        assert_eq!(numbered_lines(b"\xEF\xBB\xBF@ \xff\x01\n"), [r"1 @ \xff\x01"]);
    }

    #[test]
    fn a_count_must_be_whole() {
        assert_eq!(parse_count(b"12.00"), Some(12));
        assert_eq!(parse_count(b"99999999999999999999"), Some(u64::MAX));
        for text in ["", ".0", "1.5", "-1", "1e3"] {
            assert_eq!(parse_count(text.as_bytes()), None, "{text}");
        }
    }
}
