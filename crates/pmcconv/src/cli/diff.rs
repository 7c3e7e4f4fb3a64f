//! The arguments of `diff`.

use super::drawing::FlameArgs;
use super::page::PageArgs;
use super::reading::ReadingArgs;
use super::table::TableArgs;
use super::view::ViewArgs;
use clap::Args;
use std::path::PathBuf;

#[derive(Args)]
pub struct DiffArgs {
    /// The earlier run, or with --versus the only one
    pub old: PathBuf,
    /// The later run
    #[arg(required_unless_present = "versus")]
    pub new: Option<PathBuf>,
    /// Write the graph to this file, or a page if it ends in .html [default: beside the last input, as NAME.diff.svg]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Print only the table
    #[arg(long, conflicts_with = "output")]
    pub no_graph: bool,
    /// With one input, divide --event by this event. With two, use this event of NEW
    #[arg(long, value_name = "NAME")]
    pub versus: Option<String>,
    /// Compare counts, not shares of each run's total
    #[arg(long, requires = "new")]
    pub no_normalize: bool,
    /// A root for OLD alone
    #[arg(long, value_name = "DIR")]
    pub old_root: Vec<PathBuf>,
    /// A root for NEW alone
    #[arg(long, value_name = "DIR", requires = "new")]
    pub new_root: Vec<PathBuf>,
    #[command(flatten)]
    pub table: TableArgs,
    #[command(flatten)]
    pub flame: FlameArgs,
    #[command(flatten)]
    pub page: PageArgs,
    #[command(flatten)]
    pub reading: ReadingArgs,
    #[command(flatten)]
    pub view: ViewArgs,
}
