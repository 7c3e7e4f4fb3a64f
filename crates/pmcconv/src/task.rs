//! Doing one task: read, choose the events, write, and say what became of the samples.

use crate::cli::Common;
use crate::console::Console;
use crate::output::{CannotWrite, Guard, Target};
use crate::plan::{Task, for_event};
use crate::product::{EventUse, Product};
use crate::source::refuse_damage;
use crate::{Usage, events};
use anyhow::Context;
use pmcconv_convert::{DumpStyle, ImportOptions, Imported, dump, file_name_part};
use pmcconv_model::{Account, Diagnostic, EventId, EventMatching, Profile, View};
use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

/// What all tasks of a run share.
pub struct Run<'a> {
    pub product: &'a Product,
    pub args: &'a Common,
    pub options: ImportOptions,
    pub guard: Guard,
    pub console: &'a Console,
    /// Whether each event gets a file of its own.
    pub splits_events: bool,
    /// Whether the command ends after one task.
    pub is_single: bool,
}

/// What became of a task.
#[derive(Default)]
pub struct Outcome {
    pub format: Option<&'static str>,
    pub written: Vec<String>,
    pub skipped: Vec<String>,
    /// Of the events that were written.
    pub samples: u64,
    pub kept: u64,
    pub diagnostics: Vec<Diagnostic>,
    pub error: Option<anyhow::Error>,
}

impl Task {
    pub fn name(&self) -> String {
        match &self.sources[..] {
            [first, _, ..] => format!("{} and {} more", first.name(), self.sources.len() - 1),
            sources => sources.iter().map(|source| source.name()).collect(),
        }
    }
}

impl Run<'_> {
    pub fn run(&self, task: &Task, progress: &Arc<AtomicU64>) -> Outcome {
        let mut outcome = Outcome::default();
        outcome.error = self.convert(task, progress, &mut outcome).err();
        outcome
    }

    fn tell(&self, input: &str, diagnostics: impl IntoIterator<Item = Diagnostic>, outcome: &mut Outcome) {
        for diagnostic in diagnostics {
            if !outcome.diagnostics.contains(&diagnostic) || diagnostic.level == pmcconv_model::Level::Damage
            {
                self.console.diagnostic(input, &diagnostic);
                outcome.diagnostics.push(diagnostic);
            }
        }
    }

    /// False if the target is to be left as it is.
    fn prepare(&self, target: &Target, outcome: &mut Outcome) -> anyhow::Result<bool> {
        if self.args.batch.skip_existing && target.exists() {
            self.console.status(&format!("kept {}, which exists", target.name()));
            outcome.skipped.push(target.name());
            return Ok(false);
        }
        self.guard.claim(target)?;
        Ok(true)
    }

    fn convert(&self, task: &Task, progress: &Arc<AtomicU64>, outcome: &mut Outcome) -> anyhow::Result<()> {
        if !self.splits_events && !self.prepare(&task.target, outcome)? {
            return Ok(());
        }
        let (name, viewing) = (task.name(), &self.args.viewing);
        let of_input = |error: anyhow::Error| {
            if error.is::<CannotWrite>() || error.is::<Usage>() { error } else { error.context(name.clone()) }
        };
        if let (&Product::Dump(style), 1) = (self.product, task.sources.len())
            && !viewing.filters()
            && viewing.event.is_empty()
        {
            return self.dump(task, style, outcome).map_err(of_input);
        }
        let imported = self.import(task, progress, outcome)?;
        let written = self.write_events(task, &imported, outcome).map_err(of_input);
        if self.is_single {
            // Freeing a large profile piece by piece takes longer than the exit that follows.
            std::mem::forget(imported);
        }
        written
    }

    fn write_events(&self, task: &Task, imported: &Imported, outcome: &mut Outcome) -> anyhow::Result<()> {
        let name = task.name();
        let (profile, mut parts) = (&imported.profile, HashSet::new());
        outcome.format = Some(profile.format);
        let chosen = self.choose_events(profile, &name, outcome)?;
        let (true, Some(path)) = (self.splits_events, task.target.path()) else {
            return self.write(imported, chosen, &task.target, &name, outcome);
        };
        for event in chosen {
            let part = file_name_part(&profile.events[event.index()].name);
            let part = if parts.insert(part.to_lowercase()) { part } else { format!("{part}~{}", event.0) };
            let target = if task.target.is_stream() {
                task.target.clone()
            } else {
                Target::File(for_event(path, self.product.extension(), &part))
            };
            if self.prepare(&target, outcome)? {
                self.write(imported, vec![event], &target, &name, outcome)?;
            }
        }
        Ok(())
    }

    /// With no filter, records are written as they are read.
    fn dump(&self, task: &Task, style: DumpStyle, outcome: &mut Outcome) -> anyhow::Result<()> {
        let input = task.sources[0].open(self.options.format)?;
        outcome.format = self.options.format.or(input.format().ok()).map(|format| format.name());
        self.make_folder(&task.target)?;
        let diagnostics = task.target.write(true, self.console, |sink| {
            let diagnostics = dump(input, &self.options, style, sink)?;
            refuse_damage(&diagnostics, self.args.reading.strict).map(|()| diagnostics)
        })?;
        self.tell(&task.name(), diagnostics, outcome);
        outcome.written.push(task.target.name());
        Ok(())
    }

    fn import(
        &self,
        task: &Task,
        progress: &Arc<AtomicU64>,
        outcome: &mut Outcome,
    ) -> anyhow::Result<Imported> {
        let mut parts = Vec::new();
        for source in &task.sources {
            let imported = source.import(&self.options, self.args.reading.strict, progress)?;
            self.tell(&source.name(), imported.profile.diagnostics.clone(), outcome);
            parts.push(imported);
        }
        let merged = Imported::merge(parts, EventMatching::ByName).with_context(|| task.name())?;
        let news: Vec<_> = merged
            .profile
            .diagnostics
            .iter()
            .filter(|told| !outcome.diagnostics.contains(told))
            .cloned()
            .collect();
        self.tell(&task.name(), news, outcome);
        Ok(merged)
    }

    fn choose_events(
        &self,
        profile: &Profile,
        name: &str,
        outcome: &mut Outcome,
    ) -> anyhow::Result<Vec<EventId>> {
        let (named, event_use) = (&self.args.viewing.event, self.product.event_use());
        let mut chosen = match self.product.ratio() {
            Some(ratio) => return Ok(events::find_ratio(profile, ratio)?),
            None if !named.is_empty() => {
                named.iter().map(|name| events::find(profile, name)).collect::<Result<_, _>>()?
            }
            None if event_use == EventUse::All => events::all(profile),
            None if event_use == EventUse::Sampled || self.args.batch.all_events => events::sampled(profile),
            None => {
                let (event, note) = events::default(profile);
                self.tell(name, note, outcome);
                event.into_iter().collect()
            }
        };
        let mut seen = HashSet::new();
        chosen.retain(|&event| seen.insert(event));
        Ok(chosen)
    }

    fn make_folder(&self, target: &Target) -> anyhow::Result<()> {
        if self.args.batch.out_dir.is_some() { target.make_folder() } else { Ok(()) }
    }

    fn write(
        &self,
        imported: &Imported,
        events: Vec<EventId>,
        target: &Target,
        name: &str,
        outcome: &mut Outcome,
    ) -> anyhow::Result<()> {
        let (profile, view) =
            (&imported.profile, self.product.view(&self.args.viewing, &imported.profile, events));
        self.make_folder(target)?;
        let account = match (self.product, target.path()) {
            (Product::Export(format, options), Some(folder)) if format.is_folder() => {
                let (members, account) = format.write_folder(imported, &view, options)?;
                for (path, bytes) in members.into_iter().filter(|_| !target.is_stream()) {
                    let member = Target::File(folder.join(path));
                    self.guard.claim(&member).and_then(|()| member.make_folder())?;
                    member.write(false, self.console, |sink| Ok(sink.write_all(&bytes)?))?;
                }
                account
            }
            _ => target.write(self.product.is_text(), self.console, |sink| {
                self.product.write(imported, &view, name, sink)
            })?,
        };
        let (kept, samples, summary) = summarise(profile, &view, &account);
        let is_explained = !account.diagnostics.is_empty() && samples > 0;
        self.tell(name, account.diagnostics, outcome);
        let shows_counters =
            matches!(self.product, Product::Report(args) if args.counters || !profile.counters.is_empty());
        if kept == 0 && !is_explained && self.product.event_use() != EventUse::All && !shows_counters {
            self.tell(name, [why_none(profile, samples)], outcome);
        }
        match target {
            Target::File(_) => self.console.status(&format!("wrote {}: {summary}", target.name())),
            Target::Stdout if self.args.viewing.filters() => {
                self.console.status(&format!("{name}: {summary}"))
            }
            Target::Stdout => {}
        }
        (outcome.kept, outcome.samples) =
            (outcome.kept.saturating_add(kept), outcome.samples.saturating_add(samples));
        outcome.written.push(target.name());
        Ok(())
    }
}

/// How many samples were kept, of how many, and the same in words for each event.
pub fn summarise(profile: &Profile, view: &View, account: &Account) -> (u64, u64, String) {
    let counts = view
        .events
        .iter()
        .map(|id| (account.kept.get(id.index()).map_or(0, |kept| kept.samples), &profile.events[id.index()]));
    let describe = |(kept, event): (u64, &pmcconv_model::Event)| {
        let unit = if event.is_sized { "samples" } else { &event.unit };
        let of_event = if event.name == unit { String::new() } else { format!(" of {}", event.name) };
        format!("kept {kept} of {} {unit}{of_event}", event.samples)
    };
    let words: Vec<_> = counts.clone().map(describe).collect();
    let (kept, all) = counts.fold((0u64, 0u64), |sum, (kept, event)| {
        (sum.0.saturating_add(kept), sum.1.saturating_add(event.samples))
    });
    (kept, all, if words.is_empty() { "no samples".into() } else { words.join(", ") })
}

fn why_none(profile: &Profile, samples: u64) -> Diagnostic {
    let others_have_some = profile.events.iter().any(|event| event.samples > 0);
    Diagnostic::warning(match &profile.why_empty {
        _ if samples > 0 => {
            "no sample matches the filters; `pmcconv info` shows the CPUs, times and processes that have some"
                .into()
        }
        _ if others_have_some => "this event has no samples".into(),
        Some(why) => format!("there are no samples: {why}"),
        None => "there are no samples".into(),
    })
}
