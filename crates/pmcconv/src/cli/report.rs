//! The flags of `report`.

use super::table::TableArgs;
use super::values;
use clap::{ArgGroup, Args, ValueEnum};
use pmcconv_convert::report::Sort;
use pmcconv_model::Pattern;
use std::num::NonZeroU64;

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum SortArg {
    #[value(name = "self")]
    Own,
    Total,
}

impl From<SortArg> for Sort {
    fn from(sort: SortArg) -> Self {
        match sort {
            SortArg::Own => Self::Own,
            SortArg::Total => Self::Total,
        }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Reports")]
#[command(group = ArgGroup::new("kind").args(["callers", "callees", "calls", "tree", "ratio", "timeline", "bursts", "memory", "counters"]))]
pub struct ReportArgs {
    /// Show who calls this function
    #[arg(long, value_name = "PATTERN", conflicts_with = "by")]
    pub callers: Option<Pattern>,
    /// Show what this function calls
    #[arg(long, value_name = "PATTERN", conflicts_with = "by")]
    pub callees: Option<Pattern>,
    /// Show both
    #[arg(long, value_name = "PATTERN", conflicts_with = "by")]
    pub calls: Option<Pattern>,
    /// Show the call tree, the heaviest callees first
    #[arg(long, conflicts_with = "by")]
    pub tree: bool,
    /// Divide one event by another, weighted by their periods
    #[arg(long, value_name = "A/B", conflicts_with_all = ["event", "all_events"])]
    pub ratio: Option<String>,
    /// Show activity over time for each CPU
    #[arg(long, conflicts_with = "by")]
    pub timeline: bool,
    /// The timeline's step, such as 100ms
    #[arg(long, value_name = "TIME", requires = "timeline", value_parser = values::step)]
    pub step: Option<NonZeroU64>,
    /// List the spans of time in which the profile departs from its usual mix, strongest first
    #[arg(long, conflicts_with = "by")]
    pub bursts: bool,
    /// Show memory accesses and their latency [default --by: area,source,thread,node]
    #[arg(long)]
    pub memory: bool,
    /// Show the counters' values, as is the default for an input that has only counters
    #[arg(long, conflicts_with = "by")]
    pub counters: bool,
    /// Rank the rows by their own samples, or with those of their callees [default: self]
    #[arg(long, value_name = "WHAT", help_heading = "Tables")]
    pub sort: Option<SortArg>,
    #[command(flatten)]
    pub table: TableArgs,
}
