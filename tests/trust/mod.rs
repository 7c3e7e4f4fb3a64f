//! An input that cannot bear a conclusion gets a warning, and a healthy one gets none.

mod batches;
mod damaged_captures;
mod damaged_logs;
mod flags;
mod idle;
mod incomplete_logs;
mod perf;
mod pictures;
mod text;
mod wrong_files;
