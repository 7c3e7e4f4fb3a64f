//! The kinds of line in folded stacks.

use crate::input::lines::{Line, parse_count};

/// The last word of a line.
#[derive(Clone, Copy)]
pub(super) enum Count {
    Whole(u64),
    /// Tools that fold times, or that normalise a profile, write counts like `750.2` and `1.5e-05`.
    Fractional(f64),
}

impl Count {
    fn parse(word: &[u8]) -> Option<Self> {
        if let Some(whole) = parse_count(word) {
            return Some(Self::Whole(whole));
        }
        parse_number(word).filter(|number| number.is_sign_positive()).map(Self::Fractional)
    }
}

pub(super) fn parse_number(word: &[u8]) -> Option<f64> {
    str::from_utf8(word).ok()?.parse().ok().filter(|number: &f64| number.is_finite())
}

/// A line that reads as a stack and its count.
pub(super) struct StackLine<'a> {
    /// This is empty for samples whose stack could not be taken.
    pub frames: &'a [u8],
    pub count: Count,
}

impl<'a> StackLine<'a> {
    /// The count is the last word, so a name may hold spaces and end in a number.
    pub fn parse(line: &'a [u8]) -> Option<Self> {
        let space = line.iter().rposition(|&byte| byte == b' ' || byte == b'\t')?;
        Some(Self { frames: line[..space].trim_ascii(), count: Count::parse(&line[space + 1..])? })
    }

    pub fn has_callers(&self) -> bool {
        self.frames.contains(&b';')
    }

    pub fn names_from_innermost(&self) -> impl Iterator<Item = &'a [u8]> {
        self.frames.rsplit(|&byte| byte == b';').filter(|name| !name.is_empty())
    }
}

/// What a line is meant as. A comment begins with `#` or `//`, but so do private JavaScript names and
/// perf's `//anon`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LineKind {
    Stack,
    Comment,
    /// A line like `#made in 2024` is more likely a comment than a name with spaces.
    DoubtfulComment,
}

impl LineKind {
    pub fn of(line: &Line<'_>) -> Self {
        if !line.is_comment() {
            return Self::Stack;
        }
        let Some(stack) = StackLine::parse(line.text) else { return Self::Comment };
        let after_marker = stack.frames.iter().find(|byte| !matches!(byte, b'#' | b'/'));
        if after_marker.is_none_or(u8::is_ascii_whitespace) {
            return Self::Comment;
        }
        let is_one_name = !stack.frames.contains(&b' ') && !stack.frames.ends_with(b":");
        // A label ends so if it has parameters, a source line or a mark.
        let ends_like_a_label = matches!(stack.frames, [.., b')' | b']']);
        if stack.has_callers() || is_one_name || ends_like_a_label {
            Self::Stack
        } else {
            Self::DoubtfulComment
        }
    }
}
