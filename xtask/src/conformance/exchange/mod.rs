//! Other tools' profiles in, and our outputs in other tools.

pub mod dtrace;
pub mod fleet;
pub mod go_profiles;
pub mod perf_text;
mod profiler_cli;
pub mod round_trip;
pub mod viewers;
