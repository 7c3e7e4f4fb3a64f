//! Comparing the old side with the new.

use super::gate::Gate;
use super::runs::{MergedRun, MergedRuns};
use super::side::Side;
use super::{Diff, picture};
use crate::batch::input_arg::InputArg;
use crate::batch::outcome::{SampleCounts, describe_kept};
use crate::cli::usage::Status;
use crate::output::errors::{is_closed_pipe, with_missing_flag};
use crate::output::target::{Content, Target};
use anyhow::{Context, bail};
use pmcconv_convert::report::{self, By, Changes, Measure, TalliedRuns};
use pmcconv_model::{Account, Diagnostic, Error, Profile, View};

/// The runs, and the view that has an event for each.
struct Comparison<'a> {
    diff: &'a Diff<'a>,
    runs: &'a MergedRuns,
    view: &'a View,
    /// If a flame graph is wanted, it shares these stacks with the changes by function.
    tallied: Option<TalliedRuns<'a>>,
}

impl Diff<'_> {
    pub fn compare_sides(&self) -> anyhow::Result<Status> {
        let gate = self.args.fail_above.map(|points| Gate { points });
        if gate.is_some() {
            Gate::check_runs(self.sides.old.inputs.len(), self.sides.new.inputs.len())?;
        }
        let runs = self.read_runs()?;
        self.note_unused_flags(&runs.imported);
        let view = self.view(&runs.imported.profile, runs.events());
        let mut comparison = Comparison { diff: self, runs: &runs, view: &view, tallied: None };
        if self.graph.is_some() && !picture::is_page(self.args) {
            comparison.tallied = Some(comparison.explained(TalliedRuns::new(&runs.imported.profile, &view))?);
        }
        comparison.report(gate)
    }
}

impl Comparison<'_> {
    fn profile(&self) -> &Profile {
        &self.runs.imported.profile
    }

    fn report(&self, gate: Option<Gate>) -> anyhow::Result<Status> {
        let diff = self.diff;
        let (rows, account) = self.changes(&diff.by)?;
        diff.tell(&diff.sides.name(), &account.diagnostics);
        let old_inputs = self.inputs_with_samples(&diff.sides.old, &self.runs.old, &account)?;
        let new_inputs = self.inputs_with_samples(&diff.sides.new, &self.runs.new, &account)?;
        if gate.is_some() {
            // Copies and empty runs have dropped out since the files were counted.
            Gate::check_runs(old_inputs.len(), new_inputs.len())?;
        }

        // The picture and the gate are about functions, whatever the table has rows for.
        let lacks_functions = diff.by != [By::Function] && (diff.graph.is_some() || gate.is_some());
        let own_functions = if lacks_functions { Some(self.changes(&[By::Function])?.0) } else { None };
        let functions = own_functions.as_ref().unwrap_or(&rows);

        let (drawn, table) = rayon::join(|| self.draw(functions, &account), || rows.table());
        let written = drawn.and_then(|()| {
            diff.say_what_was_kept(&self.describe_kept(&account));
            diff.print(&table, &diff.table_options(&old_inputs, &new_inputs))
        });
        match written {
            // A reader that leaves early, as `head` does, must not open the gate.
            Err(error) if !is_closed_pipe(&error) => Err(error),
            _ => Ok(gate.map_or(Status::Done, |gate| gate.judge(functions, diff.console))),
        }
    }

    fn measure(&self) -> Measure {
        let args = self.diff.args;
        match (args.old_per, args.new_per) {
            (Some(old), Some(new)) => Measure::PerWork { old, new },
            _ if args.no_normalize => Measure::Counts,
            _ => Measure::Shares,
        }
    }

    fn changes(&self, by: &[By]) -> anyhow::Result<(Changes, Account)> {
        let old_runs = self.runs.old.len();
        self.explained(match &self.tallied {
            Some(tallied) if by == [By::Function] => tallied.changes(old_runs, self.measure()),
            _ => Changes::of_runs(self.profile(), self.view, old_runs, by, self.measure()),
        })
    }

    /// Adds the inputs' names to an error, and any flag that would help.
    fn explained<T>(&self, outcome: Result<T, Error>) -> anyhow::Result<T> {
        outcome
            .map_err(|error| with_missing_flag(error, self.profile(), self.view))
            .with_context(|| self.diff.sides.name())
    }

    /// Returns the inputs of a side's runs, and warns of the repeats that are left out for being empty.
    fn inputs_with_samples(
        &self,
        side: &Side<'_>,
        runs: &[MergedRun],
        account: &Account,
    ) -> anyhow::Result<Vec<InputArg>> {
        let has_samples = |run: &&MergedRun| account.kept[run.event.index()].samples > 0;
        let (kept, empty): (Vec<_>, Vec<_>) = runs.iter().partition(has_samples);
        if kept.is_empty() && side.window.is_some() {
            bail!("{}: no samples are kept in this window; `pmcconv info` gives the duration", side.name());
        }
        // A function that is new leaves nothing of the old side to a filter, and that is an answer too.
        if kept.is_empty() {
            return Ok(runs.iter().map(|run| run.input.clone()).collect());
        }
        for run in empty {
            let message = format!("no samples of {} are kept, so that run is left out", run.input.name());
            self.diff.tell(&side.name(), &[Diagnostic::warning(message)]);
        }
        Ok(kept.into_iter().map(|run| run.input.clone()).collect())
    }

    /// Writes the graph or the page, if one is wanted.
    fn draw(&self, functions: &Changes, account: &Account) -> anyhow::Result<()> {
        let Some(target) = &self.diff.graph else {
            return Ok(());
        };
        let name = self.diff.sides.name();
        let mut noticed = self.write_picture(functions, target).with_context(|| name.clone())?;
        noticed.retain(|diagnostic| !account.diagnostics.contains(diagnostic));
        self.diff.tell(&name, &noticed);
        Ok(())
    }

    /// Returns what was noticed on the way.
    fn write_picture(&self, functions: &Changes, target: &Target) -> anyhow::Result<Vec<Diagnostic>> {
        let Diff { args, console, .. } = *self.diff;
        let profile = self.profile();
        let mut options = self.diff.graph_options();
        if let Some(tallied) = &self.tallied {
            target.write(Content::Text, console, |sink| tallied.graph(functions, &options, sink))?;
            return Ok(Vec::new());
        }
        options.formats.set(picture::page_options(args, profile, self.view)?);
        target.write(Content::Text, console, |sink| {
            Ok(report::runs_page(profile, self.view, functions, &options, sink)?.diagnostics)
        })
    }

    fn describe_kept(&self, account: &Account) -> String {
        if !self.diff.sides.has_folder() {
            return describe_kept(self.profile(), self.view, account);
        }
        let describe = |runs: &[MergedRun], age: &str| {
            let mut counts = SampleCounts::default();
            for run in runs {
                counts.add(SampleCounts::of_event(self.profile(), run.event, account));
            }
            let noun = if runs.len() == 1 { "run" } else { "runs" };
            format!("{} of {} samples in {} {age} {noun}", counts.kept, counts.total, runs.len())
        };
        format!("kept {}, and {}", describe(&self.runs.old, "old"), describe(&self.runs.new, "new"))
    }
}
