//! Damage in a capture that looks valid.
