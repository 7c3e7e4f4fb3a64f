//! Lines of text as people really save it: with any line ending, byte order marks and blank lines.

use crate::limits;
use pmcconv_model::Error;
use std::io::{BufRead, BufReader, Read};

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

/// One that is not blank, without trailing white space.
pub(crate) struct Line<'a> {
    pub text: &'a [u8],
    /// From 1.
    pub number: u64,
    /// False for a last line with no line ending.
    pub is_ended: bool,
}

impl Line<'_> {
    pub fn is_comment(&self) -> bool {
        matches!(self.text.trim_ascii_start(), [b'#', ..] | [b'/', b'/', ..])
    }
}

pub(crate) fn for_each_line(
    source: impl Read,
    mut visit: impl FnMut(Line<'_>) -> Result<(), Error>,
) -> Result<(), Error> {
    let (mut source, mut line) = (BufReader::with_capacity(1 << 16, source), Vec::new());
    let (mut offset, mut number, mut after_return) = (0, 0, false);
    loop {
        let buffer = source.fill_buf().map_err(|cause| Error::Read { offset, cause })?;
        let (at_end, end) = (buffer.is_empty(), memchr::memchr2(b'\n', b'\r', buffer));
        line.extend_from_slice(&buffer[..end.unwrap_or(buffer.len())]);
        limits::LINE_LEN.check(line.len())?;
        let (ending, used) = (end.map(|end| buffer[end]), end.map_or(buffer.len(), |end| end + 1));
        source.consume(used);
        offset += used as u64;
        if ending.is_none() && !at_end {
            continue;
        }
        number += u64::from(!(after_return && line.is_empty() && ending == Some(b'\n')));
        after_return = ending == Some(b'\r');
        // Files joined by `cat` have a mark in the middle, and DOS ends a file with Ctrl-Z.
        let text = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&line);
        let text = text.strip_suffix(b"\x1A").unwrap_or(text).trim_ascii_end();
        if !text.is_empty() {
            visit(Line { text, number, is_ended: !at_end })?;
        }
        if at_end {
            return Ok(());
        }
        line.clear();
    }
}

/// The first lines of `head` that are not comments, for telling formats apart. Empty if it is not text.
pub(crate) fn first_lines(head: &[u8]) -> Vec<Vec<u8>> {
    let mut lines = Vec::new();
    let is_text = !head.iter().take(1024).any(|&byte| byte == 0);
    let _ = for_each_line(head, |line| {
        let may_be_cut = !line.is_ended && head.len() >= 1 << 16;
        if is_text && lines.len() < 40 && !line.is_comment() && !may_be_cut {
            lines.push(line.text.to_vec());
        }
        Ok(())
    });
    lines
}

/// A whole number, perhaps written with a zero fraction.
pub(crate) fn parse_count(text: &[u8]) -> Option<u64> {
    let (whole, fraction) = text.split_at(memchr::memchr(b'.', text).unwrap_or(text.len()));
    let is_whole = !whole.is_empty()
        && whole.iter().all(u8::is_ascii_digit)
        && fraction.iter().skip(1).all(|&b| b == b'0');
    // One that is too large saturates, and is refused with the total.
    is_whole
        .then(|| std::str::from_utf8(whole).ok().and_then(|digits| digits.parse().ok()).unwrap_or(u64::MAX))
}
