//! A deflate stream whose pieces are compressed apart, so that threads can share the work.
//!
//! A piece refers to nothing before it, and is flushed to a whole byte without ending the stream. So the
//! pieces can be joined, and [`LAST_BLOCK`] follows them.

use flate2::Compression;
use flate2::write::DeflateEncoder;
use std::io::{self, Write};

/// This empty block ends a stream.
pub(super) const LAST_BLOCK: [u8; 2] = [3, 0];

pub(super) fn deflate_piece(plain: &[u8], level: Compression) -> io::Result<Vec<u8>> {
    let mut encoder = DeflateEncoder::new(Vec::new(), level);
    encoder.write_all(plain)?;
    encoder.flush_finish()
}
