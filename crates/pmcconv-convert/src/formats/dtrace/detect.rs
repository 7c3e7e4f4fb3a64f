//! Telling DTrace's output from other text.

use super::syntax::LineKind;
use crate::formats::folded;
use crate::input::text_head::TextHead;

/// A script or a mail may put this many lines around even the shortest output.
const SPARE_TEXT_LINES: usize = 8;

/// Text is taken for DTrace's if it has dtrace's banner or a stack with a value, and little else.
pub(crate) fn recognises(head: &[u8]) -> bool {
    let mut has_evidence = false;
    let mut is_in_stack = false;
    let mut dtrace_lines = 0;
    let mut text_lines = 0;
    TextHead::new(head).for_each_whole_line(|line| {
        let text = String::from_utf8_lossy(line.text);
        let kind = LineKind::of(&text);
        match kind {
            LineKind::Banner => has_evidence = true,
            LineKind::Message(message) => has_evidence |= message.contains(" matched "),
            LineKind::Numbered { .. } | LineKind::Histogram => has_evidence |= is_in_stack,
            _ => {}
        }
        match kind {
            // Prose has its backticks in pairs.
            LineKind::Frame(frame) if frame.matches('`').count() == 1 || frame.starts_with("0x") => {
                is_in_stack = true;
                dtrace_lines += 1;
            }
            LineKind::Frame(_) if is_in_stack => {}
            LineKind::Frame(_) | LineKind::Text(_) => {
                is_in_stack = false;
                text_lines += 1;
            }
            _ => {
                is_in_stack = false;
                dtrace_lines += 1;
            }
        }
    });
    // DTrace's stacks keep their backticks when they are folded.
    has_evidence && text_lines <= dtrace_lines + SPARE_TEXT_LINES && !folded::detect::recognises(head)
}
