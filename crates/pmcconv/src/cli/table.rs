//! The flags that say what a table lists and how it is printed.

use super::flag::given;
use super::usage::usage;
use super::values;
use crate::advice::advice;
use clap::Args;
use pmcconv_convert::Advice;
use pmcconv_convert::report::{By, Style, TableOptions};
use std::io::{IsTerminal, stdout};
use terminal_size::{Width, terminal_size_of};

/// A terminal that does not tell its width, such as a serial console, is taken to have this one.
const USUAL_TERMINAL_WIDTH: usize = 80;

#[derive(Args)]
#[command(next_help_heading = "Tables")]
pub struct TableArgs {
    /// What to have a row for, or a list such as cpu,thread; area and source need --memory [default: function]
    #[arg(long, value_name = "WHAT", value_delimiter = ',', value_parser = values::by())]
    pub by: Vec<By>,
    /// Show only the first N rows, or with 0 all [default: a screenful, but all in CSV and JSON]
    #[arg(long, value_name = "N", value_parser = values::whole::<usize>)]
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
        style_for(self.csv, self.json)
    }

    /// Returns the options for a table that goes to standard output.
    pub fn options(&self) -> TableOptions {
        let mut options = options_for_width(terminal_width());
        options.style = self.style();
        options.top = self.top;
        options
    }

    /// Returns what to have a row for, in a table that is not of memory accesses.
    pub fn by_list(&self) -> anyhow::Result<Vec<By>> {
        for (place, by) in self.by.iter().enumerate() {
            if matches!(by, By::Area | By::Source) {
                return Err(usage("--by area and --by source need `report --memory`"));
            }
            if self.by[..place].contains(by) {
                return Err(usage(format!("--by names {} twice", by.name())));
            }
        }
        Ok(if self.by.is_empty() { vec![By::Function] } else { self.by.clone() })
    }
}

/// Returns the style that `--csv` and `--json` choose.
pub fn style_for(csv: bool, json: bool) -> Style {
    if csv {
        Style::Csv
    } else if json {
        Style::Json
    } else {
        Style::Aligned
    }
}

/// Returns the command's advice, for text that is cut to fit a terminal.
pub fn advice_for_terminal() -> Advice {
    let mut advice = advice();
    advice.for_whole_table = "; a pipe gets all";
    advice
}

/// Returns the options for an aligned table, with the command's advice.
pub fn options_for_width(width: Option<usize>) -> TableOptions {
    let mut options = TableOptions::default();
    options.advice = advice_for_terminal();
    options.width = width;
    options
}

/// Returns the width of standard output, if that is a terminal.
pub fn terminal_width() -> Option<usize> {
    if !stdout().is_terminal() {
        return None;
    }
    Some(terminal_size_of(stdout()).map_or(USUAL_TERMINAL_WIDTH, |(Width(width), _)| width.into()))
}
