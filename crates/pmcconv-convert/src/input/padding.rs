//! The zeros with which tar, tapes and `dd` fill the last block of a compressed file.

use std::io::{self, BufRead};

/// Passes over zeros, and returns whether anything follows them.
pub(super) fn skip_padding(packed: &mut impl BufRead) -> io::Result<bool> {
    loop {
        let buffer = packed.fill_buf()?;
        let zeros = buffer.iter().take_while(|&&byte| byte == 0).count();
        if zeros == 0 {
            return Ok(!buffer.is_empty());
        }
        packed.consume(zeros);
    }
}
