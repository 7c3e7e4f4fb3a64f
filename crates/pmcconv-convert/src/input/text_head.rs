//! The first bytes of an input read as text, by which the text formats are told apart.

use super::lines::{Line, decode, for_each_line};
use std::io::Read;

/// The head of an input is its first bytes. This many are enough to tell any format.
pub(super) const HEAD_LEN: usize = 64 << 10;

/// An input is binary if it has a NUL among this many bytes.
const BINARY_TEST_LEN: usize = 1024;
/// This many lines show any format.
const LINE_COUNT: usize = 40;

pub(crate) struct TextHead {
    pub text: Vec<u8>,
    /// Whether the input may go on after `text`.
    pub is_partial: bool,
}

impl TextHead {
    pub fn new(head: &[u8]) -> Self {
        let mut text = Vec::new();
        // Reading from memory cannot fail.
        let _ = decode(head).read_to_end(&mut text);
        Self { text, is_partial: head.len() >= HEAD_LEN }
    }

    /// Returns the first whole lines that are neither blank nor comments. A binary input has none.
    pub fn lines(&self) -> Vec<Vec<u8>> {
        self.lines_where(|line| !line.is_comment())
    }

    /// Returns the first whole lines that are wanted. A binary input has none.
    pub fn lines_where(&self, is_wanted: impl Fn(&Line<'_>) -> bool) -> Vec<Vec<u8>> {
        let mut lines = Vec::new();
        self.for_each_whole_line(|line| {
            if lines.len() < LINE_COUNT && is_wanted(line) {
                lines.push(line.text.to_vec());
            }
        });
        lines
    }

    /// Calls `visit` with each whole line that is not blank. A binary input has none.
    pub fn for_each_whole_line(&self, mut visit: impl FnMut(&Line<'_>)) {
        if self.text.iter().take(BINARY_TEST_LEN).any(|&byte| byte == 0) {
            return;
        }
        // This cannot fail either, since the head is shorter than the limit on a line.
        let _ = for_each_line(&self.text[..], |line| {
            if line.is_ended || !self.is_partial {
                visit(&line);
            }
            Ok(())
        });
    }
}
