//! Text that could be misread.
