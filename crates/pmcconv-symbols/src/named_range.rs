//! Code that is named by something other than a function symbol.

use std::ops::Range;

/// A stretch of code and its name, which may be mangled.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct NamedRange {
    pub name: Vec<u8>,
    pub addresses: Range<u64>,
}
