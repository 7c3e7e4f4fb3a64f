//! Damage in a log that looks valid.
