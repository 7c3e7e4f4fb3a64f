//! Telling folded stacks from other text whose lines end in numbers.

use super::syntax::{LineKind, StackLine, parse_number};
use crate::input::text_head::TextHead;
use foldhash::HashSet;

/// A name may end in one number, so with the count it takes this many to be sure of a table.
const NUMBERS_THAT_SHOW_A_TABLE: usize = 3;
/// The stacks of this many lines are compared with each other.
const STACKS_TO_COMPARE: usize = 100;

/// Text is taken for folded stacks if all its lines read as such, or if half do and some have callers.
pub(crate) fn recognises(head: &[u8]) -> bool {
    let head = TextHead::new(head);
    let lines = stack_lines(&head);
    if lines.is_empty() {
        // One deep stack can be longer than the head.
        return head.is_partial && head.text.contains(&b';') && !head.text.contains(&0);
    }
    let mut stacks: Vec<_> = lines.iter().filter_map(|line| StackLine::parse(line)).collect();
    // A line with tabs before its last word is the row of a table.
    stacks.retain(|stack| !stack.frames.contains(&b'\t'));
    if stacks.iter().any(StackLine::has_callers) {
        return 2 * stacks.len() >= lines.len();
    }
    stacks.len() == lines.len() && !are_rows_of_a_table(&lines)
}

/// Tells real stacks from any list of words and numbers, which can be read as stacks of one frame.
pub(crate) fn has_callers(head: &[u8]) -> bool {
    let head = TextHead::new(head);
    let mut has_callers = head.is_partial && stack_lines(&head).is_empty();
    head.for_each_whole_line(|line| {
        has_callers |= LineKind::of(line) == LineKind::Stack && line.text.contains(&b';');
    });
    has_callers
}

/// Whether the text is a table of numbers, such as gnuplot reads.
pub(crate) fn is_table(head: &[u8]) -> bool {
    let lines = stack_lines(&TextHead::new(head));
    !lines.is_empty() && are_rows_of_a_table(&lines)
}

fn stack_lines(head: &TextHead) -> Vec<Vec<u8>> {
    head.lines_where(|line| LineKind::of(line) == LineKind::Stack)
}

fn are_rows_of_a_table(lines: &[Vec<u8>]) -> bool {
    let mut two_counts = TwoCounts::default();
    for stack in lines.iter().filter_map(|line| StackLine::parse(line)) {
        two_counts.add(&stack);
    }
    two_counts.are_on_every_line() || lines.iter().all(|line| is_row_of_numbers(line))
}

fn is_row_of_numbers(line: &[u8]) -> bool {
    let words = line.rsplit(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    words.take(NUMBERS_THAT_SHOW_A_TABLE).all(|word| parse_number(word).is_some())
}

/// Finds out whether every line has two counts, as `difffolded.pl` writes them. That tool lists each
/// stack once, so `pool;worker 1 20` beside `pool;worker 2 35` shows that the numbers belong to the names.
#[derive(Default)]
pub(super) struct TwoCounts {
    is_ruled_out: bool,
    /// The first stacks, without either count.
    stacks: HashSet<Vec<u8>>,
}

impl TwoCounts {
    pub fn add(&mut self, line: &StackLine<'_>) {
        if self.is_ruled_out || line.frames.is_empty() {
            return;
        }
        match StackLine::parse(line.frames) {
            Some(_) if self.stacks.len() == STACKS_TO_COMPARE => {}
            Some(shorter) => self.is_ruled_out = !self.stacks.insert(shorter.frames.to_vec()),
            // The line of an empty stack has nothing before its first count.
            None => self.is_ruled_out = parse_number(line.frames).is_none(),
        }
    }

    /// A single line is no evidence.
    pub fn are_on_every_line(&self) -> bool {
        !self.is_ruled_out && self.stacks.len() > 1
    }
}
