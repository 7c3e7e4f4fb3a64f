//! Finding source files.
