//! The kinds of line that dtrace prints.

use super::frame::is_address;
use regex::Regex;
use std::sync::LazyLock;

/// dtrace indents a frame by 14 columns, and a key that is a string by 2.
const LEAST_FRAME_INDENT: usize = 8;
/// Keys are padded, so more space lies between two of them than between the words of one.
const COLUMN_GAP: &str = "  ";

const PROBE_COLUMNS: [&str; 3] = ["CPU", "ID", "FUNCTION:NAME"];
const MESSAGE_PREFIX: &str = "dtrace: ";

/// Matches `  3  64091   :tick-60s`, and captures what the script printed after it.
static PROBE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[0-9]+ +[0-9]+ +[^ :]*:[^ :]+(.*)"));
/// Matches `1024 |@@@@   17`.
static BUCKET: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[<>= ]*-?[0-9]+ \|"));
/// Matches a time of day, or the command that a pasted session begins with.
static REMARK: LazyLock<Regex> = LazyLock::new(|| pattern(r"[0-9]:[0-9]{2}:[0-9]{2}|dtrace +-|^\^C$"));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// What a line is, as far as that shows without its neighbours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum LineKind<'a> {
    /// One level of a stack, such as ``kernel`tcp_input+0x1f``.
    Frame(&'a str),
    /// An entry whose key is `func()` or `sym()`, and so has one frame.
    FrameAndValue { frame: &'a str, value: &'a str },
    /// The line ends in a number, which is either a key or the entry's value.
    Numbered { keys: &'a str, number: &'a str },
    /// Keys, or a heading that the script printed.
    Text(&'a str),
    /// The columns above the probes that fired.
    Banner,
    /// A probe fired, and its script printed this on the same line.
    Probe(&'a str),
    /// What dtrace wrote to its standard error.
    Message(&'a str),
    /// The heading of the histogram that `quantize()` and its relatives print in place of a value.
    Histogram,
    /// A line that says nothing of any stack, such as a histogram's bucket or the time of day.
    Remark,
}

impl<'a> LineKind<'a> {
    pub fn of(line: &'a str) -> Self {
        let text = line.trim_ascii_start();
        if let Some(message) = text.trim_start_matches("^C").strip_prefix(MESSAGE_PREFIX) {
            return Self::Message(message);
        }
        let (before, last_word) = text.rsplit_once([' ', '\t']).unwrap_or(("", text));
        let is_numbered = is_number(last_word);
        if text.contains('`') || is_address(text) {
            return if is_numbered && before.ends_with(' ') {
                Self::FrameAndValue { frame: before.trim_ascii_end(), value: last_word }
            } else {
                Self::Frame(text)
            };
        }
        if text.split_ascii_whitespace().eq(PROBE_COLUMNS) {
            Self::Banner
        } else if let Some(printed) = PROBE.captures(text).and_then(|captures| captures.get(1)) {
            Self::Probe(if REMARK.is_match(text) { "" } else { printed.as_str().trim_ascii() })
        } else if text.contains("- Distribution -") {
            Self::Histogram
        } else if BUCKET.is_match(text) || REMARK.is_match(text) {
            Self::Remark
        } else if is_numbered {
            Self::Numbered { keys: before, number: last_word }
        } else if indent_of(line) >= LEAST_FRAME_INDENT && !text.split(' ').next().is_some_and(is_number) {
            // The helpers of `jstack()` name frames that have no module.
            Self::Frame(text)
        } else {
            Self::Text(text)
        }
    }
}

pub(super) fn indent_of(line: &str) -> usize {
    line.len() - line.trim_ascii_start().len()
}

pub(super) fn is_number(word: &str) -> bool {
    let digits = word.strip_prefix('-').unwrap_or(word);
    !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())
}

/// Splits a line of keys. A script's own format may put only one space before a number.
pub(super) fn split_keys(line: &str) -> Vec<&str> {
    let is_padded = indent_of(line) > 0;
    let columns = line.split('\t').flat_map(|part| part.split(COLUMN_GAP)).map(str::trim_ascii);
    let mut keys = Vec::new();
    for mut column in columns.filter(|column| !column.is_empty()) {
        let mut numbers = Vec::new();
        while let Some((rest, word)) = column.rsplit_once(' ')
            && is_number(word)
            && !is_padded
        {
            numbers.push(word);
            column = rest;
        }
        keys.push(column);
        keys.extend(numbers.into_iter().rev());
    }
    keys
}

/// Whether a message says that the aggregations lack something, as `12 aggregation drops on CPU 3` does.
pub(super) fn reports_loss(message: &str) -> bool {
    let quotes_the_script = message.starts_with("description ") || message.starts_with("script ");
    !quotes_the_script && [" drop", "error", "overflow", "abort"].iter().any(|word| message.contains(word))
}
