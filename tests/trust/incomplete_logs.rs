//! Logs that lack CPUs or their ends.
