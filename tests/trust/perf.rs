//! What a perf.data file can hide.
