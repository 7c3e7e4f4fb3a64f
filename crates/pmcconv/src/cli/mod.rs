//! The command line. Help, manual pages and completions all come from these definitions.

pub mod annotate;
pub mod command;
pub mod common;
pub mod convert;
pub mod diff;
pub mod drawing;
pub mod flag;
pub mod page;
pub mod parquet;
pub mod reading;
pub mod record;
pub mod report;
pub mod source;
pub mod table;
pub mod usage;
mod values;
pub mod view;
