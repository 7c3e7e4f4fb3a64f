//! How one frame of a flame graph is shown.

use crate::units::cut;
use inferno::flamegraph::color::Color;
use pmcconv_model::{CallLabel, Frame, folded_name};

/// A name is cut to this many bytes, so that what is added to it survives when the whole text is cut.
pub(super) const MAX_NAME_LEN: usize = 900;
const MAX_TEXT_LEN: usize = 1000;

/// In folded text, a line that starts like this is a comment. So a picture shows a no-break space there.
const COMMENT_START: &str = "# ";
const SHOWN_COMMENT_START: &str = "#\u{A0}";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FrameKind {
    /// A process, thread or CPU, which stands below its stacks.
    Group,
    User,
    Kernel,
    InlinedUser,
    InlinedKernel,
}

pub(super) struct Appearance {
    pub text: String,
    pub kind: FrameKind,
    /// Without a colour, the frame gets one from inferno's palette.
    pub colour: Option<Color>,
}

impl Appearance {
    /// Shows a frame or group by its name, and leaves the colour open.
    pub fn new(label: CallLabel<'_>, frames: &[Frame]) -> Self {
        match label {
            CallLabel::Group(name) => Self { text: name.into(), kind: FrameKind::Group, colour: None },
            CallLabel::Frame(id) => {
                let frame = &frames[id.index()];
                Self { text: folded_name(&frame.label).into(), kind: kind_of(frame), colour: None }
            }
        }
    }

    /// Adds the figures and the colour of a comparison.
    pub fn with_figures(self, figures: &str, colour: Color) -> Self {
        let text = format!("{} [{figures}]", cut(&self.text, MAX_NAME_LEN));
        Self { text, kind: self.kind, colour: Some(colour) }
    }

    /// Makes the finished text short enough to show, and fit to stand in a folded line.
    pub fn tidy_text(&mut self) {
        let text = cut(self.text.trim_start(), MAX_TEXT_LEN);
        self.text = replace_start(text, COMMENT_START, SHOWN_COMMENT_START);
    }
}

/// Undoes what [`Appearance::tidy_text`] did to the start of a name.
pub(super) fn restore_name(shown: &str) -> String {
    replace_start(shown, SHOWN_COMMENT_START, COMMENT_START)
}

fn replace_start(text: &str, start: &str, replacement: &str) -> String {
    match text.strip_prefix(start) {
        Some(rest) => format!("{replacement}{rest}"),
        None => text.into(),
    }
}

fn kind_of(frame: &Frame) -> FrameKind {
    match frame {
        Frame { is_kernel: false, is_inlined: false, .. } => FrameKind::User,
        Frame { is_kernel: true, is_inlined: false, .. } => FrameKind::Kernel,
        Frame { is_kernel: false, is_inlined: true, .. } => FrameKind::InlinedUser,
        Frame { is_kernel: true, is_inlined: true, .. } => FrameKind::InlinedKernel,
    }
}
