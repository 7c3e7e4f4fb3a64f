//! What a lookup in DWARF gives.

use std::sync::Arc;

/// A function that debug information places at an address.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourceFrame {
    /// The function's name, which is mangled if the compiler mangled it.
    pub name: Option<Vec<u8>>,
    /// The file and line reached in it.
    pub line: Option<(String, u32)>,
}

/// A [`SourceFrame`] that borrows from its binary.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourceFrameRef<'a> {
    /// The function's name, which is mangled if the compiler mangled it.
    pub name: Option<&'a [u8]>,
    /// The file reached in it, if that is known and lines were asked for.
    pub file: Option<&'a Arc<str>>,
    /// The line in that file, or 0 if it is unknown.
    pub line: u32,
}

impl From<SourceFrameRef<'_>> for SourceFrame {
    fn from(frame: SourceFrameRef<'_>) -> Self {
        Self { name: frame.name.map(Vec::from), line: frame.file.map(|file| (file.to_string(), frame.line)) }
    }
}
