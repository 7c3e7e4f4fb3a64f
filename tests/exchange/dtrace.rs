//! Reading DTrace's output.
