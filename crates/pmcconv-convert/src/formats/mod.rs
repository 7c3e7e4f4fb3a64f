//! Every format, each in a file or folder that holds all its directions.
//!
//! `registry` lists them, and `entry` says what it knows of each. `input_format`, `output_format` and
//! `dump` do the work by asking the registry. A format calls none of those. It uses only the types that it
//! is handed (`import_options`, `job`, `dump::job`) and a few shared helpers, such as `record_filter`.

pub(crate) mod callgraph;
pub(crate) mod callgrind;
pub(crate) mod data_sources;
mod deflate_pieces;
pub(crate) mod dtrace;
pub(crate) mod dump;
pub(crate) mod entry;
pub(crate) mod firefox;
pub(crate) mod flame;
pub(crate) mod folded;
pub(crate) mod format_options;
pub(crate) mod gprof;
pub(crate) mod html;
pub(crate) mod hwpmc;
pub(crate) mod import_options;
pub(crate) mod imported;
pub(crate) mod input_format;
pub(crate) mod job;
mod kernel_code;
pub(crate) mod numatop;
mod output_format;
pub(crate) mod parquet;
pub(crate) mod perf;
pub(crate) mod perf_script;
pub(crate) mod pprof;
mod printed_names;
pub(crate) mod raw_pc;
pub(crate) mod record_filter;
pub(crate) mod registry;
#[cfg(test)]
mod registry_tests;
mod stack_set;
pub(crate) mod sysprof;
mod unused_options;
