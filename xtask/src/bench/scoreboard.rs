//! Printing figures, and judging them against their targets and the old binary.

use anyhow::{Result, ensure};

/// A cost may be up to this many times the old binary's.
const LARGEST_NEW_OVER_OLD: f64 = 1.05;
const NAME_WIDTH: usize = 20;

#[derive(Clone, Copy)]
pub enum Target {
    AtMost(f64),
    AtLeast(f64),
}

impl Target {
    fn is_met_by(self, reached: f64) -> bool {
        match self {
            Self::AtMost(most) => reached <= most,
            Self::AtLeast(least) => reached >= least,
        }
    }

    fn text(self) -> String {
        match self {
            Self::AtMost(most) => format!("<= {most}"),
            Self::AtLeast(least) => format!(">= {least}"),
        }
    }
}

pub struct Measurement {
    pub reached: f64,
    /// What the figure is made of. Further lines are printed below it.
    pub explanation: String,
    /// Each time or size of pmcconv that is in the figure, over the old binary's.
    pub new_over_old: Vec<f64>,
}

impl Measurement {
    /// A figure that is not compared with the old binary's.
    pub fn alone(reached: f64, explanation: String) -> Self {
        Self { reached, explanation, new_over_old: Vec::new() }
    }
}

#[derive(Default)]
pub struct Scoreboard {
    judges_targets: bool,
    measured: usize,
    missed: Vec<&'static str>,
    worse: Vec<&'static str>,
}

impl Scoreboard {
    pub fn new(judges_targets: bool) -> Self {
        Self { judges_targets, ..Self::default() }
    }

    pub fn print_heading(&self) {
        if !self.judges_targets {
            println!("The targets are for logs of the default size, so they are not judged.");
        }
        println!("{:NAME_WIDTH$} reached target   {:9}  made of", "figure", "new/old");
    }

    pub fn not_run(&self, name: &str, reason: &str) {
        println!("{name:NAME_WIDTH$} not run, because {reason}");
    }

    pub fn add(&mut self, name: &'static str, target: Target, measurement: &Measurement) {
        let Measurement { reached, explanation, new_over_old } = measurement;
        self.measured += 1;
        let mut flags = String::new();
        if self.judges_targets && !target.is_met_by(*reached) {
            self.missed.push(name);
            flags += "MISSED ";
        }
        if new_over_old.iter().any(|&ratio| ratio > LARGEST_NEW_OVER_OLD) {
            self.worse.push(name);
            flags += "WORSE ";
        }
        let ratios: Vec<_> = new_over_old.iter().map(|ratio| format!("{ratio:.2}")).collect();
        let ratios = ratios.join(" ");
        println!("{name:NAME_WIDTH$} {reached:7.2} {:8} {ratios:9}  {flags}{explanation}", target.text());
    }

    pub fn verdict(&self) -> Result<()> {
        ensure!(self.measured > 0, "no figure was measured");
        let mut faults = Vec::new();
        if !self.missed.is_empty() {
            faults.push(format!("these miss their targets: {}", self.missed.join(", ")));
        }
        if !self.worse.is_empty() {
            faults
                .push(format!("these are more than 5% worse than the old binary: {}", self.worse.join(", ")));
        }
        ensure!(faults.is_empty(), "{}", faults.join("; "));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passes(target: Target, reached: f64, new_over_old: &[f64]) -> bool {
        let mut scoreboard = Scoreboard::new(true);
        let measurement =
            Measurement { reached, explanation: String::new(), new_over_old: new_over_old.into() };
        scoreboard.add("figure", target, &measurement);
        scoreboard.verdict().is_ok()
    }

    #[test]
    fn a_figure_on_the_wrong_side_of_its_target_fails() {
        assert!(passes(Target::AtMost(1.0), 0.9, &[]));
        assert!(!passes(Target::AtMost(1.0), 1.1, &[]));
        assert!(passes(Target::AtLeast(1.7), 1.8, &[]));
        assert!(!passes(Target::AtLeast(1.7), 1.6, &[]));
    }

    #[test]
    fn any_cost_more_than_five_percent_over_the_old_one_fails() {
        assert!(passes(Target::AtMost(1.0), 0.5, &[0.5, 1.04]));
        assert!(!passes(Target::AtMost(1.0), 0.5, &[0.5, 1.06]));
    }
}
