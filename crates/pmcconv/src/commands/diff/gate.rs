//! `--fail-above`, which fails a script when a function has grown.

use crate::cli::usage::{Status, usage};
use crate::output::console::Console;
use anyhow::anyhow;
use pmcconv_convert::report::{Changes, RowChange, Verdict};

#[derive(Clone, Copy)]
pub struct Gate {
    /// The growth of a share that still passes, in percentage points.
    pub points: f64,
}

impl Gate {
    /// Too few runs give no verdict, and a gate that could never fail must not pass.
    pub fn check_runs(old: usize, new: usize) -> anyhow::Result<()> {
        if old.min(new) >= Changes::ENOUGH_RUNS {
            return Ok(());
        }
        Err(usage(format!(
            "--fail-above needs at least {} runs a side to tell a change from noise, but has {old} old and \
             {new} new; repeat the runs, and give a folder for each side",
            Changes::ENOUGH_RUNS
        )))
    }

    /// Names the functions that fail, as errors so that `--quiet` does not hide them.
    pub fn judge(self, functions: &Changes, console: &Console) -> Status {
        let points = self.points;
        let failing: Vec<_> = functions.rows().iter().filter(|function| self.stops(function)).collect();
        if failing.is_empty() {
            console.status(&format!("no function has the verdict `grew` by more than --fail-above {points}"));
            return Status::Done;
        }
        for function in failing {
            let share = &function.own_share;
            console.error(&anyhow!(
                "{} grew by {:.2} points, from {:.2}% to {:.2}% (--fail-above {points})",
                function.name,
                share.difference(),
                share.old,
                share.new
            ));
        }
        Status::Regression
    }

    fn stops(self, function: &RowChange) -> bool {
        function.own.verdict == Verdict::Grew && function.own_share.difference() > self.points
    }
}
