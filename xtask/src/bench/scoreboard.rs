//! Printing figures, and judging them against their targets and the old binary.

use anyhow::{Result, ensure};

/// A time may be up to this many times the old binary's.
const LARGEST_NEW_OVER_OLD: f64 = 1.05;
const NAME_WIDTH: usize = 24;
const HEADINGS: [&str; 7] = ["reached", "target", "old", "MB", "limit", "old MB", "verdict"];

#[derive(Clone, Copy)]
pub enum Target {
    AtMost(f64),
    AtLeast(f64),
    /// The figure has a limit on memory, but none on time.
    OnlyMemory,
}

impl Target {
    fn is_met_by(self, reached: f64) -> bool {
        match self {
            Self::AtMost(most) => reached <= most,
            Self::AtLeast(least) => reached >= least,
            Self::OnlyMemory => true,
        }
    }

    fn text(self) -> String {
        match self {
            Self::AtMost(most) => format!("<={most}"),
            Self::AtLeast(least) => format!(">={least}"),
            Self::OnlyMemory => String::new(),
        }
    }
}

pub struct Measurement {
    pub reached: f64,
    /// What the figure is made of.
    pub explanation: String,
    pub memory: Option<Memory>,
    pub old: Old,
}

pub struct Memory {
    pub peak_megabytes: u64,
    pub limit_megabytes: u64,
    /// Whether the command succeeds under `ulimit -d`, which counts other pages than the peak does.
    pub fits: bool,
}

/// The same figure for the old binary.
pub enum Old {
    NotCompared,
    /// The old binary has no such command or format.
    Cannot,
    Fails,
    /// The new binary's time is held to this one.
    Time {
        reached: f64,
        peak_megabytes: u64,
    },
    /// A share can grow because the rest got faster, so it is only shown.
    Share(f64),
}

impl Measurement {
    /// A figure with no limit on memory, which is not compared with the old binary's.
    pub fn alone(reached: f64, explanation: String) -> Self {
        Self { reached, explanation, memory: None, old: Old::NotCompared }
    }

    fn fault(&self, target: Target) -> Option<&'static str> {
        let is_slower =
            matches!(self.old, Old::Time { reached, .. } if self.reached > reached * LARGEST_NEW_OVER_OLD);
        let is_too_large = self.memory.as_ref().is_some_and(|memory| !memory.fits);
        match (target.is_met_by(self.reached), is_too_large) {
            (false, true) => Some("BOTH"),
            (true, true) => Some("MEMORY"),
            _ if is_slower => Some("SLOWER"),
            (false, false) => Some("MISSED"),
            (true, false) => None,
        }
    }

    fn cells(&self, target: Target, verdict: &str) -> [String; HEADINGS.len()] {
        let (old, old_peak) = match self.old {
            Old::NotCompared => (String::new(), String::new()),
            Old::Cannot => ("cannot".into(), String::new()),
            Old::Fails => ("fails".into(), String::new()),
            Old::Time { reached, peak_megabytes } => (format!("{reached:.2}"), peak_megabytes.to_string()),
            Old::Share(share) => (format!("{share:.2}"), String::new()),
        };
        let (peak, limit) = match &self.memory {
            Some(memory) => (memory.peak_megabytes.to_string(), memory.limit_megabytes.to_string()),
            None => (String::new(), String::new()),
        };
        [format!("{:.2}", self.reached), target.text(), old, peak, limit, old_peak, verdict.into()]
    }
}

pub struct Scoreboard {
    judges_targets: bool,
    rows: Vec<String>,
    failed: Vec<&'static str>,
}

impl Scoreboard {
    pub fn new(judges_targets: bool) -> Self {
        Self { judges_targets, rows: Vec::new(), failed: Vec::new() }
    }

    /// Prints a figure at once, and keeps its row for the summary.
    pub fn add(&mut self, name: &'static str, target: Target, outcome: Result<Measurement>) {
        let measurement = match outcome {
            Ok(measurement) => measurement,
            Err(error) => {
                println!("{name}: {error:#}");
                self.failed.push(name);
                self.rows.push(row(name, &["", &target.text(), "", "", "", "", "ERROR"]));
                return;
            }
        };
        println!("{name}: {:.2} ({})", measurement.reached, measurement.explanation);
        let verdict = match measurement.fault(target) {
            _ if !self.judges_targets => "",
            None => "ok",
            Some(fault) => {
                self.failed.push(name);
                fault
            }
        };
        self.rows.push(row(name, &measurement.cells(target, verdict)));
    }

    pub fn summary(&self) -> String {
        let mut summary = row("figure", &HEADINGS) + &self.rows.concat();
        if !self.judges_targets {
            summary += "The targets are for logs of the default size, so they are not judged.\n";
        }
        summary
    }

    pub fn verdict(&self) -> Result<()> {
        ensure!(!self.rows.is_empty(), "no figure was measured");
        ensure!(self.failed.is_empty(), "these figures fail: {}", self.failed.join(", "));
        Ok(())
    }
}

fn row(name: &str, cells: &[impl AsRef<str>]) -> String {
    let cells: Vec<_> = cells.iter().map(|cell| format!("{:>7}", cell.as_ref())).collect();
    format!("{name:NAME_WIDTH$} {}", cells.join(" ")).trim_end().to_owned() + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    fn figure(reached: f64) -> Measurement {
        Measurement::alone(reached, String::new())
    }

    fn passes(target: Target, measurement: Measurement) -> bool {
        let mut scoreboard = Scoreboard::new(true);
        scoreboard.add("figure", target, Ok(measurement));
        assert!(scoreboard.summary().lines().all(|line| line.len() <= 80));
        scoreboard.verdict().is_ok()
    }

    #[test]
    fn a_figure_on_the_wrong_side_of_its_target_fails() {
        assert!(passes(Target::AtMost(1.0), figure(0.9)));
        assert!(!passes(Target::AtMost(1.0), figure(1.1)));
        assert!(passes(Target::AtLeast(1.7), figure(1.8)));
        assert!(!passes(Target::AtLeast(1.7), figure(1.6)));
    }

    #[test]
    fn a_time_more_than_five_percent_over_the_old_one_fails() {
        let beside_old =
            |new| Measurement { old: Old::Time { reached: 1.0, peak_megabytes: 1 }, ..figure(new) };
        assert!(passes(Target::AtMost(2.0), beside_old(1.04)));
        assert!(!passes(Target::AtMost(2.0), beside_old(1.06)));
    }

    #[test]
    fn a_command_that_does_not_fit_its_memory_fails() {
        let memory = Some(Memory { peak_megabytes: 400, limit_megabytes: 300, fits: false });
        assert!(!passes(Target::OnlyMemory, Measurement { memory, ..figure(1.0) }));
    }

    #[test]
    fn an_error_fails_even_where_targets_are_not_judged() {
        let mut scoreboard = Scoreboard::new(false);
        scoreboard.add("figure", Target::OnlyMemory, Err(anyhow::anyhow!("the output is wrong")));
        assert!(scoreboard.verdict().is_err());
    }
}
