//! The kinds of line in the text of `pmcstat -G`.

use crate::input::lines::parse_count;

/// This stands between a function and its file.
pub(super) const FILE_SEPARATOR: &str = " @ ";
/// This stands for the file of a function that has none.
pub(super) const UNKNOWN_FILE: &str = "[unknown]";
/// A count, with its brackets and a space on each side, is padded to this width.
pub(super) const COUNT_WIDTH: usize = 12;

const TAB_WIDTH: usize = 8;
/// More than this before a `%` is some other text, and not a share like `100.0`.
const MAX_SHARE_LEN: usize = 8;

/// The line that starts an event's section: `@ cycles [4 samples]`.
pub(super) struct Heading<'a> {
    pub event: &'a [u8],
    pub samples: u64,
}

impl<'a> Heading<'a> {
    pub fn parse(line: &'a [u8]) -> Option<Self> {
        let inner = line.trim_ascii_start().strip_prefix(b"@")?.strip_suffix(b"samples]")?;
        let bracket = memchr::memrchr(b'[', inner)?;
        // Only one space is taken from each side, since the name can be any bytes.
        let event = &inner[..bracket];
        let event = event.strip_prefix(b" ").unwrap_or(event);
        let event = event.strip_suffix(b" ").unwrap_or(event);
        Some(Self { event, samples: parse_count(inner[bracket + 1..].trim_ascii())? })
    }
}

/// A line of a tree: ` 75.00%  [3]         caller @ /boot/kernel/kernel`.
pub(super) struct TreeLine<'a> {
    /// pmcstat indents a line by its depth. The sampled function has depth 0, its callers 1, and so on.
    pub indentation: usize,
    /// It also widens the gap before the function by the depth. This is `None` if the gap is too narrow.
    pub depth_by_gap: Option<usize>,
    share: &'a [u8],
    pub samples: u64,
    pub function: &'a [u8],
    /// A line names its file only if the line before had another.
    pub file: Option<&'a [u8]>,
}

impl<'a> TreeLine<'a> {
    pub fn parse(line: &'a [u8]) -> Option<Self> {
        let (share, rest) = split_once(line, b'%')?;
        if share.trim_ascii().len() > MAX_SHARE_LEN {
            return None;
        }
        let (samples, rest) = split_once(rest.trim_ascii_start().strip_prefix(b"[")?, b']')?;
        let gap = rest.len() - rest.trim_ascii_start().len();
        let gap_at_depth_0 = COUNT_WIDTH.saturating_sub(" []".len() + samples.len()).max(1);
        let rest = &rest[gap..];
        let separator = memchr::memmem::rfind(rest, FILE_SEPARATOR.as_bytes());
        let function = &rest[..separator.unwrap_or(rest.len())];
        if function.is_empty() {
            return None;
        }
        let file = separator.map(|at| &rest[at + FILE_SEPARATOR.len()..]);
        Some(Self {
            indentation: indentation(line),
            depth_by_gap: gap.checked_sub(gap_at_depth_0),
            share,
            samples: parse_count(samples)?,
            function,
            file,
        })
    }

    /// Returns the line's percentage of the line that it belongs to, or of the whole section.
    pub fn share(&self) -> Option<f64> {
        str::from_utf8(self.share.trim_ascii()).ok()?.parse().ok()
    }
}

/// Returns a line without the `>` marks with which a mail quotes it.
pub(super) fn unquoted(line: &[u8]) -> &[u8] {
    let mut rest = line;
    while let Some(inner) = rest.trim_ascii_start().strip_prefix(b">") {
        rest = inner;
    }
    rest
}

/// With `-G -`, pmcstat prints its statistics among the trees.
pub(super) fn is_statistics_title(line: &[u8]) -> bool {
    line.starts_with(b"CONVERSION STATISTICS")
}

fn split_once(text: &[u8], separator: u8) -> Option<(&[u8], &[u8])> {
    let at = memchr::memchr(separator, text)?;
    Some((&text[..at], &text[at + 1..]))
}

/// Counts columns, because an editor may have turned spaces into tabs.
fn indentation(line: &[u8]) -> usize {
    let mut column = 0;
    for &byte in line.iter().take_while(|byte| byte.is_ascii_whitespace()) {
        column += if byte == b'\t' { TAB_WIDTH - column % TAB_WIDTH } else { 1 };
    }
    column
}
