//! Code that has no function symbol.
