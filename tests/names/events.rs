//! The names of events in each release.
