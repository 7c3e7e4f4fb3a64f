//! The command, signals and the files that a recording leaves.
