//! The samples of each instruction.
