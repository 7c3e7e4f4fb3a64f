//! The one way for an importer to make a profile.

pub(crate) mod counted;
pub(crate) mod event_names;
pub(crate) mod name_table;
