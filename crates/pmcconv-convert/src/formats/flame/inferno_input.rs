//! A call tree as the folded lines that inferno reads.

use super::appearance::{Appearance, FrameKind};
use crate::limits;
use crate::units::cut;
use pmcconv_model::{CallTree, Error};
use std::ops::Range;

/// A frame's text is cut to this many bytes.
const MAX_TEXT_LEN: usize = 1000;

/// This frame stands in for the outermost frames that were dropped, since inferno cannot leave a gap there.
pub(super) const NARROW_FRAMES: &str = "[narrow frames]_[w]";

/// Returns a name that inferno shows as the frame's text.
///
/// inferno hides a suffix such as `_[k]`. That keeps frames of different kinds apart, and it protects
/// a name whose end inferno would otherwise trim or take for a count.
pub(super) fn frame_name(appearance: &Appearance) -> String {
    let text = cut(appearance.text.trim_start(), MAX_TEXT_LEN);
    // inferno takes a line that starts with `# ` for a comment, so the space becomes a no-break space.
    let text = match text.strip_prefix("# ") {
        Some(rest) => format!("#\u{A0}{rest}"),
        None => text.into(),
    };
    let is_plain = !text.contains(' ') && text.ends_with(|c: char| c.is_alphanumeric() || c == '_');
    let suffix = match appearance.kind {
        FrameKind::Group => "_[w]",
        FrameKind::Kernel | FrameKind::InlinedKernel => "_[k]",
        FrameKind::InlinedUser => "_[i]",
        FrameKind::User if is_plain => "",
        FrameKind::User => "_[j]",
    };
    text + suffix
}

/// Undoes what [`frame_name`] did to the start of a name.
pub(super) fn restore_name(shown: &str) -> String {
    match shown.strip_prefix("#\u{A0}") {
        Some(rest) => format!("# {rest}"),
        None => shown.into(),
    }
}

/// Folded lines, one for each stretch of the graph in which the same frame is on top.
///
/// If `main` is 10 wide and its callee `work` covers 2 to 7, the lines are `main 2`, `main;work 5`
/// and `main 3`.
#[derive(Default)]
pub(super) struct FoldedLines {
    text: String,
    lines: Vec<Range<usize>>,
    /// The width that the lines cover so far.
    width: u64,
}

/// A frame whose right edge has not been reached.
struct OpenFrame {
    /// Where its name begins in the text of the stack.
    name_start: usize,
    right_edge: u64,
}

impl FoldedLines {
    /// `names` has a name for each of the tree's nodes.
    pub fn new(tree: &CallTree, names: &[String]) -> Result<Self, Error> {
        let mut lines = Self::default();
        let mut open = Vec::new();
        // This holds the names of the open frames, each followed by `;`.
        let mut stack = String::new();
        for (node, name) in tree.nodes().iter().zip(names) {
            lines.close(open.drain(node.depth as usize..), &mut stack)?;
            lines.fill_to(node.start, &stack)?;
            open.push(OpenFrame { name_start: stack.len(), right_edge: node.start + node.value.width });
            stack.push_str(name);
            stack.push(';');
        }
        lines.close(open.into_iter(), &mut stack)?;
        lines.fill_to(tree.total().width, &stack)?;
        Ok(lines)
    }

    /// Returns the lines from left to right.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.lines.iter().map(|line| &self.text[line.clone()])
    }

    /// Draws the rest of the innermost frames of `stack`, and takes them off it.
    fn close(
        &mut self,
        frames: impl DoubleEndedIterator<Item = OpenFrame>,
        stack: &mut String,
    ) -> Result<(), Error> {
        for frame in frames.rev() {
            self.fill_to(frame.right_edge, stack)?;
            stack.truncate(frame.name_start);
        }
        Ok(())
    }

    /// Adds a line for `stack` that reaches to `edge`, unless the lines already do.
    fn fill_to(&mut self, edge: u64, stack: &str) -> Result<(), Error> {
        if edge <= self.width {
            return Ok(());
        }
        let start = self.text.len();
        self.text.push_str(stack.strip_suffix(';').unwrap_or(NARROW_FRAMES));
        self.text.push(' ');
        self.text.push_str(itoa::Buffer::new().format(edge - self.width));
        self.lines.push(start..self.text.len());
        self.width = edge;
        limits::FLAME_TEXT.check(self.text.len())
    }
}
