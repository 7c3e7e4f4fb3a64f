//! A named frame, and how a location's functions become frames.

use crate::{
    Function, Image, ImageId, Location, Naming, Presence, SourceLine, base_name, folded_name, printable,
};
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
}

/// The stand-in for a location that has no function.
pub(crate) fn placeholder(location: Location, image: Option<&Image>, naming: Naming) -> Function {
    let name =
        image.filter(|image| image.presence != Presence::Unplaced && !image.path.is_empty()).map(Image::name);
    let offset = location.offset().wrapping_add(location.is_call().into());
    let label = match name {
        Some(name) if naming.addresses => format!("{name}+{offset:#x}"),
        Some(name) if name.starts_with('[') && name.ends_with(']') => name,
        Some(name) => format!("[{name}]"),
        None if naming.addresses && image.is_none() && location.offset() != 0 => format!("{offset:#x}"),
        None => "[unknown]".into(),
    };
    Function { is_placeholder: true, ..Function::new(label.into()) }
}

impl Frame {
    pub(crate) fn new(function: Function, location: Location, naming: Naming, detail: Detail) -> Self {
        let clean = if detail <= Detail::Kind { folded_name } else { printable };
        let mut label = clean(&function.name);
        if let Some(SourceLine { file, line }) = function.line.as_ref().filter(|_| naming.lines) {
            label = format!("{label} ({}:{line})", clean(base_name(file))).into();
        }
        if naming.annotate && detail == Detail::Label && (function.is_inlined || location.is_kernel()) {
            label += if function.is_inlined { "_[i]" } else { "_[k]" };
        }
        let label = match label {
            Cow::Borrowed(_) => function.name,
            Cow::Owned(label) => label.into(),
        };
        let kind = detail >= Detail::Kind;
        Self {
            label,
            is_kernel: kind && location.is_kernel(),
            is_inlined: kind && function.is_inlined,
            is_placeholder: kind && function.is_placeholder,
            image: location.image().filter(|_| detail >= Detail::Function),
            line: function.line.filter(|_| detail >= Detail::Line),
            offset: (detail >= Detail::Address).then(|| location.offset()),
            start: function.start.filter(|_| detail >= Detail::Address),
        }
    }
}
