//! `annotate` against llvm-objdump and perf.

pub mod decoding;
pub mod perf;
pub mod sums;
