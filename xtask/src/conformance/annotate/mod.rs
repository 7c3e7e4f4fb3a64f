//! `annotate` against llvm-objdump and perf.

pub mod decoding;
mod objdump;
pub mod perf;
mod rows;
pub mod sums;
