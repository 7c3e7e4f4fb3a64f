//! What the search of a folder takes.
