//! Old paths.
#![allow(unused_imports)]
pub(crate) use super::import_options::{ImportOptions, InputFormat};
pub(crate) use super::imported::Imported;
pub(crate) use crate::builder::event_names::make_names_unique;
