//! Telling the text of `perf script` from other text.

use super::layout::{Layout, LineKind, Survey};
use super::words::words;
use crate::input::text_head::TextHead;

pub(crate) fn recognises(head: &[u8]) -> bool {
    let lines = TextHead::new(head).lines();
    let mut survey = Survey::default();
    lines.iter().for_each(|line| survey.add(line));
    let layout = survey.layout();
    let lines: Vec<_> = lines.iter().map(|line| String::from_utf8_lossy(line)).collect();
    let kinds: Vec<_> = lines.iter().map(|line| layout.kind_of(line)).collect();
    let unreadable = kinds.iter().filter(|kind| matches!(kind, LineKind::Unreadable)).count();
    let is_telling = lines.iter().zip(&kinds).any(|(line, kind)| is_only_written_by_perf(line, kind, layout));
    let has_stray_text = layout == Layout::Bare && kinds.windows(2).any(begins_with_frameless_heading);
    is_telling && unreadable * 2 < lines.len() && !has_stray_text
}

/// Any line can pass for a bare heading, but a real one has frames before the next.
fn begins_with_frameless_heading(pair: &[LineKind<'_>]) -> bool {
    matches!(pair, [LineKind::Heading(first), LineKind::Heading(_)] if first.frame.is_none())
}

fn is_only_written_by_perf(line: &str, kind: &LineKind<'_>, layout: Layout) -> bool {
    match kind {
        LineKind::Heading(heading) => {
            let says_what_was_sampled = heading.event.is_some() || heading.frame.is_some();
            let has_usual_fields = heading.ids.is_some() && heading.time.is_some() && says_what_was_sampled;
            has_usual_fields || heading.frame.is_some_and(|frame| frame.has_file_column)
        }
        LineKind::Frame(frame) => {
            let is_padded = words(line).next().is_some_and(|word| word.is_padded_address());
            (line.starts_with('\t') && is_padded) || (frame.has_file_column && layout != Layout::Bare)
        }
        LineKind::Record(record) => record.starts_with("MMAP") && record.contains(") @ "),
        _ => false,
    }
}
