//! Doing one task: read, choose the events, write, and say what became of the samples.

use super::action::{Action, Selection};
use super::earlier_output::{doubt_keeping, doubt_merging, doubt_replacing};
use super::event_choice::EventChoice;
use super::input_arg::{Importer, InputArg};
use super::merged_part::MergedPart;
use super::outcome::{Outcome, SampleCounts, describe_kept};
use super::plan::Task;
use crate::advice::advice;
use crate::arguments;
use crate::cli::common::CommonArgs;
use crate::cli::table::terminal_width;
use crate::cli::usage::UsageError;
use crate::output::console::Console;
use crate::output::errors::{CannotWrite, with_missing_flag};
use crate::output::folder::write_folder;
use crate::output::guard::OverwriteGuard;
use crate::output::names::for_event;
use crate::output::parts::SplitOutput;
use crate::output::target::{Content, Target};
use crate::page::Origin;
use anyhow::Context;
use pmcconv_convert::{Caption, DumpStyle, Imported, dump, file_name_part};
use pmcconv_model::{Account, Diagnostic, DiagnosticKind, EventId, EventMatching, Level, Profile};
use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

/// What all tasks of a batch share.
pub struct BatchContext<'a> {
    pub action: &'a dyn Action,
    pub args: &'a CommonArgs,
    pub importer: Importer,
    pub guard: OverwriteGuard,
    pub console: &'a Console,
    /// Whether each event gets a file of its own.
    pub splits_events: bool,
    /// Whether the command ends after one task.
    pub has_one_task: bool,
}

pub fn run_task(batch: &BatchContext<'_>, task: &Task, bytes_read: &Arc<AtomicU64>) -> Outcome {
    let mut runner =
        TaskRunner { batch, task, name: task.name(), merged_parts: Vec::new(), outcome: Outcome::new(task) };
    runner.outcome.error = runner.run(bytes_read).err();
    runner.outcome
}

fn names_a_range(diagnostic: &Diagnostic) -> bool {
    matches!(diagnostic.kind, DiagnosticKind::IncompleteRecording { all_present: Some(_) })
}

struct TaskRunner<'a> {
    batch: &'a BatchContext<'a>,
    task: &'a Task,
    name: String,
    /// This has an entry for each input if there are several, and is empty otherwise.
    merged_parts: Vec<MergedPart>,
    outcome: Outcome,
}

impl TaskRunner<'_> {
    fn run(&mut self, bytes_read: &Arc<AtomicU64>) -> anyhow::Result<()> {
        if !self.batch.splits_events && !self.claim(&self.task.target)? {
            return Ok(());
        }
        let view_args = &self.batch.args.view;
        if let Some(style) = self.batch.action.dump_style()
            && let [input] = &self.task.inputs[..]
            && !view_args.has_filters()
            && view_args.event.is_empty()
        {
            return self.dump_as_read(input, style).map_err(|error| self.naming_input(error));
        }
        self.tell(doubt_merging(&self.task.inputs));
        let imported = self.import(bytes_read)?;
        let written = self.write_events(&imported).map_err(|error| self.naming_input(error));
        if self.batch.has_one_task {
            // Freeing a large profile piece by piece takes longer than the exit that follows.
            std::mem::forget(imported);
        }
        written
    }

    fn naming_input(&self, error: anyhow::Error) -> anyhow::Error {
        if error.is::<CannotWrite>() || error.is::<UsageError>() {
            error
        } else {
            error.context(self.name.clone())
        }
    }

    /// Returns false if the target is to be left as it is.
    fn claim(&mut self, target: &Target) -> anyhow::Result<bool> {
        if self.batch.args.batch.skip_existing
            && let Some(files) = self.existing_files(target)
        {
            for file in &files {
                self.batch.console.status(&format!("kept {}, which exists", file.name()));
                self.outcome.skipped.push(file.name());
            }
            self.tell(doubt_keeping(&files[0], &self.task.inputs, &self.task.namesakes));
            return Ok(false);
        }
        self.batch.guard.claim(target)?;
        if let Some(files) = self.existing_files(target) {
            self.tell(doubt_replacing(&files[0], &self.task.namesakes));
        }
        Ok(true)
    }

    /// Returns the one or more files that hold this output already, if there are any.
    fn existing_files(&self, target: &Target) -> Option<Vec<Target>> {
        if target.exists() {
            Some(vec![target.clone()])
        } else if self.batch.action.may_split() {
            self.split_output(target).earlier_parts()
        } else {
            None
        }
    }

    fn split_output<'a>(&self, whole: &'a Target) -> SplitOutput<'a> {
        SplitOutput { whole, extension: self.batch.action.output_kind().extension }
    }

    /// Prints diagnostics of the task as a whole, and records each for the inputs that it can be about.
    fn tell(&mut self, diagnostics: impl IntoIterator<Item = Diagnostic>) {
        for diagnostic in diagnostics {
            let is_repeat = diagnostic.level != Level::Damage && self.has_told(&diagnostic);
            if is_repeat || !self.batch.action.is_relevant(self.batch.args, &diagnostic) {
                continue;
            }
            self.batch.console.diagnostic(&self.name, &diagnostic);
            for (index, recorded) in self.outcome.diagnostics.iter_mut().enumerate() {
                if self.merged_parts.get(index).is_none_or(|part| part.is_concerned_by(&diagnostic)) {
                    recorded.push(diagnostic.clone());
                }
            }
        }
    }

    /// Prints and records diagnostics of the input with this index alone.
    fn tell_of(&mut self, index: usize, diagnostics: impl IntoIterator<Item = Diagnostic>) {
        let name = self.task.inputs[index].name();
        let recorded = &mut self.outcome.diagnostics[index];
        for diagnostic in diagnostics {
            let is_repeat = diagnostic.level != Level::Damage && recorded.contains(&diagnostic);
            if !is_repeat && self.batch.action.is_relevant(self.batch.args, &diagnostic) {
                self.batch.console.diagnostic(&name, &diagnostic);
                recorded.push(diagnostic);
            }
        }
    }

    fn has_told(&self, diagnostic: &Diagnostic) -> bool {
        self.outcome.diagnostics.iter().any(|recorded| recorded.contains(diagnostic))
    }

    fn tell_of_parts_left_out(&mut self, whole: &Profile, written: &[EventId]) {
        for (part, recorded) in self.merged_parts.iter().zip(&mut self.outcome.diagnostics) {
            if let Some(warning) = part.left_out(whole, written) {
                self.batch.console.diagnostic(&self.name, &warning);
                recorded.push(warning);
            }
        }
    }

    fn dump_as_read(&mut self, arg: &InputArg, style: DumpStyle) -> anyhow::Result<()> {
        let importer = &self.batch.importer;
        let target = &self.task.target;
        let input = arg.open(importer.options.format)?;
        self.outcome.format = importer.options.format.or(input.format().ok()).map(|format| format.name());
        self.make_out_dir(target)?;
        let diagnostics = target.write(Content::Text, self.batch.console, |sink| {
            let diagnostics = dump(input, &importer.options, style, sink)?;
            importer.refuse_damage(&diagnostics)?;
            Ok(diagnostics)
        })?;
        self.tell(diagnostics);
        self.outcome.written.push(target.name());
        Ok(())
    }

    fn import(&mut self, bytes_read: &Arc<AtomicU64>) -> anyhow::Result<Imported> {
        let mut parts = Vec::new();
        // Merging moves an input's times, so what names a range of them is told afterwards.
        let mut inputs_of_ranges = Vec::new();
        for (index, imported) in self.batch.importer.import_all(&self.task.inputs, bytes_read).enumerate() {
            let imported = imported?;
            let mut diagnostics = imported.profile.diagnostics.clone();
            if self.task.inputs.len() > 1 {
                self.merged_parts.push(MergedPart::new(self.task.inputs[index].name(), &imported.profile));
                let postponed = diagnostics.extract_if(.., |diagnostic| names_a_range(diagnostic));
                inputs_of_ranges.extend(postponed.map(|_| index));
            }
            self.tell_of(index, diagnostics);
            self.tell_of(index, self.batch.action.notes(self.batch.args, &imported));
            parts.push(imported);
        }
        let merged = Imported::merge(parts, EventMatching::ByName).with_context(|| self.name.clone())?;
        let with_ranges = merged.profile.diagnostics.iter().filter(|diagnostic| names_a_range(diagnostic));
        for (index, diagnostic) in inputs_of_ranges.into_iter().zip(with_ranges) {
            self.tell_of(index, [diagnostic.clone()]);
        }
        let mut from_merging = merged.profile.diagnostics.clone();
        from_merging.retain(|diagnostic| !self.has_told(diagnostic));
        self.tell(from_merging);
        self.outcome.format = Some(merged.profile.format);
        Ok(merged)
    }

    fn write_events(&mut self, imported: &Imported) -> anyhow::Result<()> {
        let EventChoice { events, note } =
            EventChoice::new(self.batch.action, self.batch.args, &imported.profile)?;
        self.tell(note);
        self.tell_of_parts_left_out(&imported.profile, &events);
        if !self.batch.splits_events {
            return self.write(imported, events, &self.task.target);
        }
        let mut name_parts = HashSet::new();
        for event in events {
            let mut name_part = file_name_part(&imported.profile.events[event.index()].name);
            if !name_parts.insert(name_part.to_lowercase()) {
                name_part += &format!("~{}", event.index());
            }
            let target = self.target_of_event(&name_part);
            if self.claim(&target)? {
                self.write(imported, vec![event], &target)?;
            }
        }
        Ok(())
    }

    fn target_of_event(&self, name_part: &str) -> Target {
        let target = &self.task.target;
        match target.path() {
            Some(path) if !target.is_stream() => {
                Target::File(for_event(path, self.batch.action.output_kind().extension, name_part))
            }
            _ => target.clone(),
        }
    }

    fn make_out_dir(&self, target: &Target) -> anyhow::Result<()> {
        if self.batch.args.batch.out_dir.is_some() { target.make_parent() } else { Ok(()) }
    }

    fn caption(&self) -> Caption {
        let mut caption = Caption::default();
        caption.inputs = self.task.inputs.iter().map(InputArg::name).collect();
        caption.filters = self.batch.args.view.filter_flags();
        caption
    }

    fn origin(&self) -> Origin {
        let mut inputs: Vec<_> = self.task.inputs.iter().map(InputArg::word).collect();
        if inputs.len() > 1 {
            inputs.insert(0, "--merge".into());
        }
        Origin { inputs, reading: arguments::reading(&self.batch.importer.options) }
    }

    fn write(&mut self, imported: &Imported, events: Vec<EventId>, target: &Target) -> anyhow::Result<()> {
        let BatchContext { action, args, console, .. } = *self.batch;
        let profile = &imported.profile;
        let view = action.view(&args.view, profile, events);
        let selection = Selection {
            imported,
            view: &view,
            input_name: &self.name,
            caption: self.caption(),
            origin: self.origin(),
            shares_its_output: !self.batch.has_one_task && args.batch.out_dir.is_none(),
            terminal_width: if *target == Target::Stdout { terminal_width() } else { None },
        };
        let kind = action.output_kind();
        self.make_out_dir(target)?;
        let mut written = vec![target.clone()];
        let account = match target.path() {
            Some(folder) if kind.is_folder => self.write_folder(&selection, folder)?,
            _ if action.may_split() => {
                let parts = action
                    .write_parts(&selection)
                    .map_err(|error| with_missing_flag(error, profile, &view))?;
                written = self.split_output(target).write(parts.files, &self.batch.guard, console)?;
                parts.account
            }
            _ => target.write(kind.content, console, |sink| {
                action.write(&selection, sink).map_err(|error| with_missing_flag(error, profile, &view))
            })?,
        };

        let counts = SampleCounts::of_view(profile, &view, &account);
        let kept = describe_kept(profile, &view, &account);
        let is_explained = !account.diagnostics.is_empty() && counts.total > 0;
        self.tell(account.diagnostics);
        if counts.kept == 0 && !is_explained && action.needs_samples(profile) {
            self.tell([why_none_kept(profile, counts)]);
        }
        match target {
            Target::File(_) => console.status(&format!("wrote {}: {kept}", describe_files(&written))),
            Target::Stdout if args.view.has_filters() => console.status(&format!("{}: {kept}", self.name)),
            Target::Stdout => {}
        }
        self.outcome.counts.add(counts);
        self.outcome.written.extend(written.iter().map(Target::name));
        Ok(())
    }

    fn write_folder(&self, selection: &Selection<'_>, path: &Path) -> anyhow::Result<Account> {
        let folder = self.batch.action.write_folder(selection);
        let folder =
            folder.map_err(|error| with_missing_flag(error, &selection.imported.profile, selection.view))?;
        if Target::File(path.into()).is_stream() {
            return Ok(folder.account);
        }
        for file in &folder.files {
            self.batch.guard.claim(&Target::File(path.join(&file.path)))?;
        }
        write_folder(path, &folder.files)?;
        Ok(folder.account)
    }
}

fn describe_files(files: &[Target]) -> String {
    match files {
        [first, _, .., last] => format!("{} to {}", first.name(), last.name()),
        _ => files.iter().map(Target::name).collect::<Vec<_>>().join(" and "),
    }
}

fn why_none_kept(profile: &Profile, counts: SampleCounts) -> Diagnostic {
    if counts.total > 0 {
        return Diagnostic::warning(
            "no sample matches the filters; `pmcconv info` shows the CPUs, times and processes that have some",
        );
    }
    if profile.events.iter().any(|event| event.samples > 0) {
        return Diagnostic::warning("this event has no samples");
    }
    match advice().why_empty(profile) {
        Some(reason) => Diagnostic::warning(format!("there are no samples: {reason}")),
        None => Diagnostic::warning("there are no samples"),
    }
}
