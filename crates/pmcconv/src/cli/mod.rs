//! The command line. Help, manual pages and completions all come from these definitions.

pub mod annotate;
mod brief;
pub mod command;
pub mod common;
pub mod convert;
pub mod diff;
pub mod drawing;
pub mod flag;
pub mod listing;
pub mod page;
pub mod parquet;
pub mod parse;
pub mod reading;
pub mod record;
pub mod report;
pub mod source;
pub mod table;
pub mod usage;
mod values;
pub mod view;
