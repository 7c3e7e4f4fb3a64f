//! Old paths.
#![allow(unused_imports)]
pub(crate) use super::job::{ExportOptions, Job};
pub(crate) use crate::sink::{Members, Sink, file_name_part};
