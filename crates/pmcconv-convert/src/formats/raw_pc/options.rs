//! What an array of addresses does not say about itself.

use pmclog::ByteOrder;
use std::ops::Range;
use std::path::PathBuf;

/// How to read raw addresses. Their size is [`crate::ImportOptions::word_size`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RawPc {
    /// By default it is that of the first image, or else little-endian.
    pub byte_order: Option<ByteOrder>,
    /// Whether a `pcinfo_t` comes first.
    pub has_pcinfo: bool,
    /// Files that name addresses, each with where its lowest segment was loaded, if not at its own address.
    pub images: Vec<(PathBuf, Option<u64>)>,
    /// The addresses to keep.
    pub range: Option<Range<u64>>,
    /// Whether to drop an address equal to the last one kept.
    pub drop_repeats: bool,
}
