//! Making a profile from an input that brings its own names.

pub(crate) mod event_names;
pub(crate) mod name_table;
pub(crate) mod new_sample;
pub(crate) mod profile_builder;
