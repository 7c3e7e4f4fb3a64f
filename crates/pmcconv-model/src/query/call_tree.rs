//! The call tree of a profile.
