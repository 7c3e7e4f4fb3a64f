//! The arguments of every command that takes any number of inputs.

use super::reading::ReadingArgs;
use super::view::ViewArgs;
use clap::Args;
use std::path::PathBuf;

#[derive(Args)]
pub struct CommonArgs {
    /// Files, folders to search, or - for standard input
    #[arg(value_name = "INPUT", required_unless_present = "files_from", help_heading = None)]
    pub inputs: Vec<PathBuf>,
    #[command(flatten)]
    pub batch: BatchArgs,
    #[command(flatten)]
    pub reading: ReadingArgs,
    #[command(flatten)]
    pub view: ViewArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Inputs and outputs")]
pub struct BatchArgs {
    /// Write to this file, or with - to standard output
    #[arg(short, long, value_name = "FILE", conflicts_with = "out_dir")]
    pub output: Option<PathBuf>,
    /// Write one file for each input there, keeping the inputs' folders
    #[arg(long, value_name = "DIR")]
    pub out_dir: Option<PathBuf>,
    /// Add the inputs into one profile
    #[arg(long)]
    pub merge: bool,
    /// Use every event that has samples: one output each, or side by side where the output can
    #[arg(long, conflicts_with = "event")]
    pub all_events: bool,
    /// Read further inputs' names from this file, or with - from standard input
    #[arg(long, value_name = "FILE")]
    pub files_from: Option<PathBuf>,
    /// Those names end in NUL, as from find -print0
    #[arg(short = '0', long, requires = "files_from")]
    pub null: bool,
    /// Leave outputs that exist as they are
    #[arg(long)]
    pub skip_existing: bool,
    /// Write a line of JSON for each input to this file
    #[arg(long, value_name = "FILE")]
    pub summary: Option<PathBuf>,
}
