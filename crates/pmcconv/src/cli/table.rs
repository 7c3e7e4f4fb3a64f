//! The flags that say what a table lists and how it is printed.

use super::flag::given;
use super::usage::usage;
use super::values;
use crate::advice::advice;
use clap::Args;
use pmcconv_convert::report::{By, Style, TableOptions};

#[derive(Args)]
#[command(next_help_heading = "Tables")]
pub struct TableArgs {
    /// What to have a row for; area and source, or a list, need --memory [default: function]
    #[arg(long, value_name = "WHAT", value_delimiter = ',', value_parser = values::by())]
    pub by: Vec<By>,
    /// Show only the first N rows, or with 0 all [default: a screenful, but all in CSV and JSON]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Print CSV
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    /// Print a line of JSON
    #[arg(long)]
    json: bool,
}

impl TableArgs {
    /// Returns the names of the flags that were given.
    pub fn given(&self) -> Vec<&'static str> {
        given([
            (!self.by.is_empty()).then_some("--by"),
            self.top.is_some().then_some("--top"),
            self.csv.then_some("--csv"),
            self.json.then_some("--json"),
        ])
    }

    pub fn style(&self) -> Style {
        if self.csv {
            Style::Csv
        } else if self.json {
            Style::Json
        } else {
            Style::Aligned
        }
    }

    pub fn options(&self) -> TableOptions {
        let mut options = TableOptions::default();
        options.style = self.style();
        options.top = self.top;
        options.advice = advice();
        options
    }

    /// Returns what to have a row for, in a table that is not of memory accesses.
    pub fn single_by(&self) -> anyhow::Result<By> {
        match self.by[..] {
            [] => Ok(By::Function),
            [by] if !matches!(by, By::Area | By::Source) => Ok(by),
            _ => Err(usage("--by area, --by source and a list need `report --memory`")),
        }
    }
}
