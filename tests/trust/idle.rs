//! What counts as idle.
