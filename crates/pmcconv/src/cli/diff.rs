//! The arguments of `diff`.

use super::drawing::FlameArgs;
use super::flag::given;
use super::page::PageSizeArgs;
use super::reading::ReadingArgs;
use super::table::TableArgs;
use super::usage::usage;
use super::values;
use super::view::ViewArgs;
use clap::Args;
use std::ops::Range;
use std::path::{Path, PathBuf};

#[derive(Args)]
pub struct DiffArgs {
    /// The earlier run, or a folder of repeated runs
    pub old: PathBuf,
    /// The later run or folder, unless two times or events of OLD are compared
    #[arg(required_unless_present_any = ["versus", "old_time", "new_time"])]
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
    #[arg(long)]
    pub no_normalize: bool,
    /// Exit with status 3 if a function's share grew by more than this, with the verdict `grew`
    #[arg(long, value_name = "POINTS", value_parser = values::percentage)]
    pub fail_above: Option<f64>,
    /// Divide OLD by the work done in one run, such as its packets
    #[arg(long, value_name = "N", value_parser = work_done, requires = "new_per", conflicts_with = "no_normalize")]
    pub old_per: Option<f64>,
    /// Divide NEW by the work done in one run
    #[arg(long, value_name = "N", value_parser = work_done, requires = "old_per", conflicts_with = "no_normalize")]
    pub new_per: Option<f64>,
    /// Use only this time of OLD, such as 2s..5s
    #[arg(long, value_name = "BEGIN..END", value_parser = values::time_range, conflicts_with = "time")]
    pub old_time: Option<Range<i64>>,
    /// Use only this time of NEW, or of OLD if that is the only input
    #[arg(long, value_name = "BEGIN..END", value_parser = values::time_range, conflicts_with = "time")]
    pub new_time: Option<Range<i64>>,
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
    pub page: PageSizeArgs,
    #[command(flatten)]
    pub reading: ReadingArgs,
    #[command(flatten)]
    pub view: ViewArgs,
}

impl DiffArgs {
    pub fn has_windows(&self) -> bool {
        self.old_time.is_some() || self.new_time.is_some()
    }

    /// Whether one event of the only input is divided by another. Otherwise there are two sides.
    pub fn is_ratio(&self) -> bool {
        self.new.is_none() && !self.has_windows()
    }

    /// Refuses the combinations that clap cannot describe.
    pub fn check(&self) -> anyhow::Result<()> {
        self.view.check()?;
        let is_stdin = |path: &Path| path == Path::new("-");
        if self.view.event.len() > 1 || (is_stdin(&self.old) && self.new.as_deref().is_some_and(is_stdin)) {
            return Err(usage("diff takes one --event, and standard input only once"));
        }
        if self.new.is_none() && self.has_windows() && self.versus.is_some() {
            return Err(usage("one input has either two windows or two events; --time narrows a ratio"));
        }
        let for_two_sides = given([
            self.no_normalize.then_some("--no-normalize"),
            self.fail_above.is_some().then_some("--fail-above"),
            self.old_per.is_some().then_some("--old-per"),
        ]);
        match for_two_sides.first() {
            Some(flag) if self.is_ratio() => Err(usage(format!("{flag} needs NEW, or two windows of OLD"))),
            _ => Ok(()),
        }
    }
}

fn work_done(text: &str) -> Result<f64, String> {
    // Beyond these bounds, a quotient could overflow or round to nothing.
    const PLAUSIBLE: Range<f64> = 1e-18..1e24;
    let amount = text.parse().ok().filter(|amount| PLAUSIBLE.contains(amount));
    amount.ok_or("give a number above zero, such as 14880000 or 14.88e6".into())
}
