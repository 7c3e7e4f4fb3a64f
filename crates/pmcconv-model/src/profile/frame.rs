//! A frame: one level of a stack, once it has a name.

use super::ids::ImageId;
use super::location::Location;
use super::symbols::{Function, Naming, SourceLine};
use crate::text::{base_name, folded_name, printable};
use std::borrow::Cow;
use std::sync::Arc;

/// How much tells two frames apart. Each level adds to the one before, and fields beyond it are blank.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Detail {
    /// The label, as a folded stack shows it.
    Label,
    /// Whether it is kernel code, inlined, or unnamed.
    Kind,
    /// The image. From here on a label may hold `;`.
    Function,
    /// The source line.
    Line,
    /// The offset.
    Address,
}

/// One level of a stack.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Frame {
    /// The function's name with what [`Naming`] adds, or a stand-in for it. It has no control characters.
    pub label: Arc<str>,
    /// Whether it ran in the kernel.
    pub is_kernel: bool,
    /// Whether it was inlined into its caller.
    pub is_inlined: bool,
    /// Whether the label only stands in for a name.
    pub is_placeholder: bool,
    /// The file that holds its code.
    pub image: Option<ImageId>,
    /// Its place in the source.
    pub line: Option<SourceLine>,
    /// Its offset in the image, or without one its address.
    pub offset: Option<u64>,
    /// The offset at which its machine function starts.
    pub start: Option<u64>,
    /// How many bytes the label has after the function's name.
    suffix_len: u32,
}

impl Frame {
    /// The frame of one of the functions at `location`, with the fields that `detail` asks for.
    pub(crate) fn new(function: Function, location: Location, naming: Naming, detail: Detail) -> Self {
        let name_len = if naming.lines { Some(printable(&function.name).len()) } else { None };
        let mut frame = Self {
            label: match label(&function, location, naming, detail) {
                Cow::Borrowed(_) => function.name,
                Cow::Owned(label) => label.into(),
            },
            is_kernel: false,
            is_inlined: false,
            is_placeholder: false,
            image: None,
            line: None,
            offset: None,
            start: None,
            suffix_len: 0,
        };
        if detail >= Detail::Kind {
            frame.is_kernel = location.is_kernel();
            frame.is_inlined = function.is_inlined;
            frame.is_placeholder = function.is_placeholder;
        }
        if detail >= Detail::Function {
            frame.image = location.image();
            frame.suffix_len = name_len.map_or(0, |name_len| frame.label.len() - name_len) as u32;
        }
        if detail >= Detail::Line {
            frame.line = function.line;
        }
        if detail >= Detail::Address {
            frame.offset = Some(location.offset());
            frame.start = function.start;
        }
        frame
    }

    /// The label without the source line that [`Naming`] may add. Below [`Detail::Function`] it is the
    /// whole label.
    pub fn function_name(&self) -> &str {
        let len = self.label.len().saturating_sub(self.suffix_len as usize);
        self.label.get(..len).unwrap_or(&self.label)
    }
}

/// The result is borrowed only if it is the function's whole name, which the frame can then share.
fn label(function: &Function, location: Location, naming: Naming, detail: Detail) -> Cow<'_, str> {
    let clean = if detail <= Detail::Kind { folded_name } else { printable };
    let mut label = clean(&function.name);
    if naming.lines
        && let Some(SourceLine { file, line }) = &function.line
    {
        label = format!("{label} ({}:{line})", clean(base_name(file))).into();
    }
    if naming.annotate && detail == Detail::Label {
        if function.is_inlined {
            label += "_[i]";
        } else if location.is_kernel() {
            label += "_[k]";
        }
    }
    label
}
