//! The layouts of the prefix that `pmc record` writes: a header, and then blocks.

use crate::field::{U16, U32};
use zerocopy::{FromBytes, Immutable, IntoBytes};

/// `PMCL` on a big-endian machine.
pub(crate) const MAGIC: u32 = 0x504D_434C;
/// The type of the empty block that ends the prefix.
pub(crate) const END: u8 = 0;
/// The type of the block that holds the CPU's model, the OS release and the kernel's build id.
pub(crate) const SYSTEM: u8 = 1;
/// The room for each of the texts in a [`SYSTEM`] block.
pub(crate) const SYSTEM_TEXT_LEN: usize = 64;

/// The start of the prefix.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub(crate) struct Header {
    /// [`MAGIC`], which also shows the byte order.
    pub magic: U32,
    /// Always 0.
    pub version: U16,
    /// The recording machine's architecture.
    pub architecture: U16,
}

/// The start of a block.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub(crate) struct BlockHeader {
    /// The block's type.
    pub kind: u8,
    /// Padding.
    pub junk: u8,
    /// How many bytes follow this header.
    pub payload_len: U16,
    /// Padding.
    pub more_junk: U32,
}
