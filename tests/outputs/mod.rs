//! Snapshots of every output, made from one small log.
//!
//! A snapshot is a transcript: each command, what it printed, and its warnings. After a change that is
//! meant, run `INSTA_UPDATE=always cargo test outputs`, and read the difference before committing it.

mod example;
mod exports;
mod gprof;
pub mod pprof;
mod reports;
mod transcript;
