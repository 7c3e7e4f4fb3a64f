//! Other tools' profiles in, and outputs for stores and engines.

mod dtrace;
mod folders;
mod parquet;
mod perf_script;
mod pprof_input;
mod stores;
mod svg;
mod viewers;
