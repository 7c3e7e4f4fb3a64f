//! The flags of `record`.

use super::values;
use clap::{ArgGroup, Args};
use std::ffi::OsString;
use std::num::NonZeroU64;
use std::path::PathBuf;
use std::time::Duration;

#[derive(Args)]
#[command(group = ArgGroup::new("target").args(["command", "all", "pid"]).required(true).multiple(true))]
pub struct RecordArgs {
    /// The command to run and record, with its children
    #[arg(value_name = "COMMAND", trailing_var_arg = true)]
    pub command: Vec<OsString>,
    /// Record the whole machine, which needs root
    #[arg(short, long)]
    pub all: bool,
    /// Record this running process
    #[arg(short, long, value_name = "PID", conflicts_with_all = ["all", "command"])]
    #[arg(value_parser = values::within(1..=i32::MAX))]
    pub pid: Option<i32>,
    /// Stop after this time, such as 10s [default: at Ctrl-C]
    #[arg(short, long, value_name = "TIME", value_parser = duration)]
    pub duration: Option<Duration>,
    /// An event to sample; repeat it for more [default: unhalted-cycles]
    #[arg(short, long, value_name = "NAME")]
    pub event: Vec<String>,
    /// Take a sample every N events
    #[arg(long, value_name = "N", value_parser = period)]
    pub period: Option<NonZeroU64>,
    /// Keep the user stack under each kernel stack
    #[arg(short = 'U', long)]
    pub user_stacks: bool,
    /// Write this file, in the format of its extension
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Keep the log here [default: beside the output]
    #[arg(long, value_name = "FILE")]
    pub log: Option<PathBuf>,
    /// Look for binaries under this folder, as for a jail
    #[arg(short, long, value_name = "DIR")]
    pub root: Vec<PathBuf>,
    /// Print the commands, and run nothing
    #[arg(long)]
    pub dry_run: bool,
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    let nanoseconds = values::step(text).map_err(|_| "give a time above zero, such as 10s, 500ms or 2m")?;
    Ok(Duration::from_nanos(nanoseconds.get()))
}

fn period(text: &str) -> Result<NonZeroU64, &'static str> {
    text.parse().map_err(|_| "give a whole number above zero, such as 1000000")
}
