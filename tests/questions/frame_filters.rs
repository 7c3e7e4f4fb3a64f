//! Filters that cut frames out of stacks, and the call tree as text.
