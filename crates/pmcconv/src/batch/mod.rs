//! Applying one action to any number of inputs.
//!
//! [`discover`] finds the inputs, [`plan`] gives each an output, and [`schedule`] runs each [`task`].
//! A task that fails is reported, and the others go on.

pub mod action;
mod discover;
mod earlier_output;
pub mod event_choice;
pub mod folder_search;
pub mod input_arg;
mod merged_part;
pub mod outcome;
mod plan;
mod schedule;
mod task;

use crate::cli::common::CommonArgs;
use crate::cli::usage::Status;
use crate::output::console::Console;
use crate::output::guard::OverwriteGuard;
use crate::output::target::{Content, Target};
use action::Action;
use discover::{FoundInput, discover};
use input_arg::{Importer, InputArg};
use plan::Planner;
use schedule::ScheduledTask;
use task::BatchContext;

/// A closing message names no more inputs than this.
const INPUTS_LISTED: usize = 10;

pub fn run(action: &dyn Action, args: &CommonArgs, console: &Console) -> anyhow::Result<Status> {
    args.view.check()?;
    let importer =
        Importer { options: args.reading.options_for(&args.view, &[])?, is_strict: args.reading.strict };
    let discovery = discover(args, importer.options.format, console)?;
    for failure in &discovery.failures {
        console.error(failure);
    }
    if discovery.inputs.is_empty() {
        let place = if discovery.has_folders { " in the folders given" } else { "" };
        anyhow::bail!("no profile was found{place}");
    }
    let guard = guard_inputs(&discovery.inputs, args);
    let summary = args.batch.summary.clone().map(Target::new);
    if let Some(summary) = &summary {
        guard.claim(summary)?;
    }

    let kind = action.output_kind();
    let splits_events = kind.splits_events(args);
    let planner = Planner { kind, args: &args.batch, splits_events, guard: &guard };
    let tasks: Vec<_> = planner.plan(discovery.inputs)?.into_iter().map(ScheduledTask::new).collect();
    let has_one_task = tasks.len() == 1;
    let batch = BatchContext { action, args, importer, guard, console, splits_events, has_one_task };
    schedule::run_all(&batch, &tasks)?;

    if let Some(summary) = summary {
        write_summary(&summary, &tasks, console)?;
    }
    report_unwarned(console);
    let search_status = if discovery.failures.is_empty() { Status::Done } else { Status::Failed };
    Ok(report_failures(&tasks, console).max(search_status))
}

/// Protects every file that the command reads, whether or not it is a profile.
fn guard_inputs(inputs: &[FoundInput], args: &CommonArgs) -> OverwriteGuard {
    let profiles = inputs.iter().map(|input| input.arg.clone());
    let images = args.reading.image.iter().map(|image| &image.path);
    let others = images.chain(&args.batch.files_from).map(|path| InputArg::new(path));
    OverwriteGuard::new(profiles.chain(others).filter_map(|arg| arg.metadata()))
}

fn write_summary(target: &Target, tasks: &[ScheduledTask], console: &Console) -> anyhow::Result<()> {
    let mut lines = String::new();
    for scheduled in tasks {
        if let Some(outcome) = scheduled.outcome.get() {
            lines += &outcome.summary_lines(&scheduled.task);
        }
    }
    target.write_bytes(Content::Text, console, lines.as_bytes())
}

/// Lists the inputs that failed, since in a long run their errors have scrolled away.
fn report_failures(tasks: &[ScheduledTask], console: &Console) -> Status {
    let mut status = Status::Done;
    let mut failed = Vec::new();
    for scheduled in tasks {
        if let Some(error) = scheduled.outcome.get().and_then(|outcome| outcome.failure()) {
            status = status.max(Status::of(error));
            failed.push(scheduled.task.name());
        }
    }
    if tasks.len() > 1 && !failed.is_empty() {
        console.status(&format!("{} of {} inputs failed: {}", failed.len(), tasks.len(), list(&failed)));
    }
    status
}

/// Lists the inputs that would otherwise seem to have no warning.
fn report_unwarned(console: &Console) {
    let inputs = console.unwarned_inputs();
    if !inputs.is_empty() {
        console
            .status(&format!("warnings above also apply to {}; --summary lists each input's", list(&inputs)));
    }
}

fn list(inputs: &[String]) -> String {
    if inputs.len() > INPUTS_LISTED {
        inputs[..INPUTS_LISTED].join(", ") + ", ..."
    } else {
        inputs.join(", ")
    }
}
