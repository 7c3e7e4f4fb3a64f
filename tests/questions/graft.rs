//! Completing stacks that were cut.
