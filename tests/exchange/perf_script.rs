//! Reading `perf script` text.
