//! What every decompressor reads and gives.

use std::io::Read;

/// Bytes that can be read only once, and in order.
pub(crate) type Stream = Box<dyn Read + Send>;
