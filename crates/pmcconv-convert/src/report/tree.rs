//! The call tree as a table.
