//! `diff`, which compares two runs, or two events of one run.

mod folded_levels;
mod picture;

use super::batch_command::COMMAND_LINE;
use super::unused_flags::{UnusedFlags, no_effect};
use crate::advice::{advice, export_options};
use crate::batch::event_choice::EventChoice;
use crate::batch::input_arg::{Importer, InputArg};
use crate::batch::outcome::describe_kept;
use crate::cli::diff::DiffArgs;
use crate::cli::usage::{Status, usage};
use crate::events;
use crate::output::console::{Console, Progress};
use crate::output::errors::with_missing_flag;
use crate::output::guard::OverwriteGuard;
use crate::output::names::beside;
use crate::output::target::{Content, Target};
use anyhow::Context;
use pmcconv_convert::report::{self, By, Comparison};
use pmcconv_convert::{ExportOptions, Imported, InputFormat, ReadingOption};
use pmcconv_model::{Diagnostic, Error, EventId, EventMatching, Profile, View, printable};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// An input is read for its history, for the table, and for the graph.
const PASSES: u64 = 3;

/// The two events to compare, in one profile.
struct EventPair {
    imported: Imported,
    first: EventId,
    second: EventId,
}

struct Diff<'a> {
    args: &'a DiffArgs,
    by: By,
    old: InputArg,
    new: Option<InputArg>,
    bytes_read: Arc<AtomicU64>,
    console: &'a Console,
}

pub fn run(args: &DiffArgs, console: &Console) -> anyhow::Result<Status> {
    args.view.check()?;
    let diff = Diff {
        args,
        by: args.table.single_by()?,
        old: InputArg::new(&args.old),
        new: args.new.as_deref().map(InputArg::new),
        bytes_read: Arc::default(),
        console,
    };
    if args.view.event.len() > 1 || (diff.old == InputArg::Stdin && diff.new == Some(InputArg::Stdin)) {
        return Err(usage("diff takes one --event, and standard input only once"));
    }
    let graph = diff.graph_target()?;
    diff.tell(COMMAND_LINE, &diff.command_line_notes(graph.as_ref()));
    let size: u64 = diff.inputs().filter_map(InputArg::metadata).map(|file| file.len()).sum();
    let progress = || Progress { done: diff.bytes_read.load(Ordering::Relaxed), total: PASSES * size };
    console.with_progress(progress, || rayon::scope(|_| diff.compare(graph.as_ref())))?;
    Ok(Status::Done)
}

impl Diff<'_> {
    fn inputs(&self) -> impl DoubleEndedIterator<Item = &InputArg> {
        std::iter::once(&self.old).chain(&self.new)
    }

    fn name(&self) -> String {
        self.inputs().map(InputArg::name).collect::<Vec<_>>().join(" and ")
    }

    /// Returns where the graph goes, unless none is wanted.
    fn graph_target(&self) -> anyhow::Result<Option<Target>> {
        let guard = OverwriteGuard::new(self.inputs().filter_map(InputArg::metadata));
        let last_input = self.inputs().rev().find_map(InputArg::path_in_a_folder);
        let beside_input = last_input.map(|path| beside(path, "diff.svg", &guard));
        let target = self.args.output.clone().or(beside_input).map_or(Target::Stdout, Target::new);
        guard.check(&target)?;
        Ok(if self.args.no_graph { None } else { Some(target) })
    }

    fn command_line_notes(&self, graph: Option<&Target>) -> Vec<Diagnostic> {
        let args = self.args;
        let unused = UnusedFlags::new(&args.reading, &args.view);
        let mut notes = Vec::new();
        match graph {
            None => {
                notes.extend(unused.on_table(&[self.by]));
                notes.extend(no_effect(&[args.flame.given(), args.page.given()].concat(), "with --no-graph"));
            }
            Some(_) if picture::is_page(args) => {
                notes.extend(unused.on_comparison_page(self.by));
                notes.extend(picture::page_note(args));
            }
            Some(target) => {
                notes.extend(unused.on_comparison_graph(self.by));
                notes.extend(picture::graph_notes(args, target.path()));
            }
        }
        notes.extend(args.reading.kernel_dir_note(&[&args.old_root[..], &args.new_root].concat()));
        notes
    }

    fn graph_options(&self) -> ExportOptions {
        let mut options = export_options();
        options.flame = self.args.flame.options();
        options.caption.inputs = self.inputs().map(InputArg::name).collect();
        options.caption.filters = self.args.view.filter_flags();
        options
    }

    fn compare(&self, graph: Option<&Target>) -> anyhow::Result<()> {
        let pair = match &self.new {
            Some(new) => self.events_of_two_runs(new)?,
            None => self.events_of_one_run()?,
        };
        // A flag that only one of two inputs has a use for is not in vain.
        let unused = UnusedFlags::new(&self.args.reading, &self.args.view);
        self.tell(&self.name(), &unused.on_input(&pair.imported));

        let profile = &pair.imported.profile;
        let comparison = self.comparison();
        let view = self.view(&pair);
        let table = match comparison {
            Comparison::Ratio => report::ratios(profile, &view, self.by),
            _ => report::changes(profile, &view, self.by, comparison),
        };
        let table = table.map_err(|error| with_missing_flag(error, profile, &view));
        let (table, account) = table.with_context(|| self.name())?;
        self.tell(&self.name(), &account.diagnostics);

        let kept = describe_kept(profile, &view, &account);
        if let Some(target) = graph {
            let mut noticed = self.draw(profile, &view, target).with_context(|| self.name())?;
            noticed.retain(|diagnostic| !account.diagnostics.contains(diagnostic));
            self.tell(&self.name(), &noticed);
            self.console.status(&format!("wrote {}: {kept}", target.name()));
        } else if self.args.view.has_filters() {
            self.console.status(&format!("{}: {kept}", self.name()));
        }
        if graph == Some(&Target::Stdout) {
            return Ok(());
        }
        let options = self.args.table.options();
        Target::Stdout.write(Content::Text, self.console, |sink| Ok(table.write_with(&options, sink)?))
    }

    /// Writes the graph or the page, and returns what was noticed on the way.
    fn draw(&self, profile: &Profile, view: &View, target: &Target) -> anyhow::Result<Vec<Diagnostic>> {
        let comparison = self.comparison();
        let mut options = self.graph_options();
        if picture::is_page(self.args) {
            options.formats.set(picture::page_options(self.args, profile, view)?);
            return target.write(Content::Text, self.console, |sink| {
                Ok(report::comparison_page(profile, view, comparison, &options, sink)?.diagnostics)
            });
        }
        target.write(Content::Text, self.console, |sink| {
            report::comparison_graph_with(profile, view, comparison, &options, sink)
        })?;
        Ok(Vec::new())
    }

    fn comparison(&self) -> Comparison {
        if self.new.is_none() {
            Comparison::Ratio
        } else if self.args.no_normalize {
            Comparison::Counts
        } else {
            Comparison::Shares
        }
    }

    fn view(&self, pair: &EventPair) -> View {
        let profile = &pair.imported.profile;
        let events = vec![pair.first, pair.second];
        if self.comparison() == Comparison::Ratio {
            if events.iter().all(|id| profile.events[id.index()].period.is_some()) {
                return self.args.view.ratio_view(profile, events);
            }
            let note = Diagnostic::note("the periods are not known, so this is a ratio of samples");
            self.console.diagnostic(&self.name(), &note);
        }
        self.args.view.view(profile, events)
    }

    fn events_of_one_run(&self) -> anyhow::Result<EventPair> {
        let imported = self.import_old()?;
        let find = |name| sampled_event(&imported.profile, name).with_context(|| self.old.name());
        let first = find(self.args.view.event.first())?;
        let second = find(self.args.versus.as_ref())?;
        Ok(EventPair { imported, first, second })
    }

    fn events_of_two_runs(&self, new_input: &InputArg) -> anyhow::Result<EventPair> {
        let named = self.args.view.event.first();
        let mut old = self.import_old()?;
        let first =
            sampled_event(&old.profile, name_for(&old.profile, named)).with_context(|| self.old.name())?;
        if named.is_none() {
            self.tell(&self.old.name(), EventChoice::first_sampled(&old.profile).note.as_slice());
        }

        let mut new = self.import(new_input, &self.args.new_root, "--new-root")?;
        let old_name = &old.profile.events[first.index()].name;
        let same_name = events::find(&new.profile, old_name).is_ok().then_some(old_name);
        let wanted = self.args.versus.as_ref().or(name_for(&new.profile, named)).or(same_name);
        let in_new = sampled_event(&new.profile, wanted).with_context(|| new_input.name())?;
        let new_name = &new.profile.events[in_new.index()].name;
        if has_nameless_event(&old.profile) || has_nameless_event(&new.profile) {
            if wanted.is_none() {
                self.tell(&new_input.name(), EventChoice::first_sampled(&new.profile).note.as_slice());
            }
        } else if self.args.versus.is_none() && new_name != old_name {
            let message = format!("it has no event {old_name}, so {new_name} is compared with that");
            self.console.diagnostic(&new_input.name(), &Diagnostic::warning(message));
        }

        if old.profile.format != new.profile.format {
            self.separate_levels(&mut old.profile, &mut new.profile).with_context(|| self.name())?;
        }

        name_input_in_diagnostics(&mut old.profile, &self.old);
        name_input_in_diagnostics(&mut new.profile, new_input);

        // The merged profile has the old run's events first.
        let second = EventId::at(old.profile.events.len() + in_new.index());
        let imported = Imported::merge(vec![old, new], EventMatching::Apart)?;
        Ok(EventPair { imported, first, second })
    }

    /// If one of two profiles of different formats is folded stacks, makes it like the other.
    fn separate_levels(&self, old: &mut Profile, new: &mut Profile) -> Result<(), Error> {
        let view = self.args.view.view(old, Vec::new());
        if is_folded(old) {
            folded_levels::separate(old, new, &view, self.by)
        } else if is_folded(new) {
            folded_levels::separate(new, old, &view, self.by)
        } else {
            Ok(())
        }
    }

    fn import_old(&self) -> anyhow::Result<Imported> {
        self.import(&self.old, &self.args.old_root, "--old-root")
    }

    /// `roots_flag` is the flag that gave `own_roots`.
    fn import(&self, input: &InputArg, own_roots: &[PathBuf], roots_flag: &str) -> anyhow::Result<Imported> {
        let reading = &self.args.reading;
        let importer = Importer { options: reading.options(own_roots)?, is_strict: reading.strict };
        let imported = importer.import(input, &self.bytes_read)?;
        self.tell(&input.name(), &imported.profile.diagnostics);
        if !own_roots.is_empty() && imported.unused_options().contains(&ReadingOption::Roots) {
            self.tell(
                &input.name(),
                no_effect(&[roots_flag], "on this input, whose names are fixed").as_slice(),
            );
        }
        Ok(imported)
    }

    fn tell(&self, input: &str, diagnostics: &[Diagnostic]) {
        for diagnostic in diagnostics {
            if !self.args.view.allows_for(diagnostic, self.comparison() == Comparison::Ratio) {
                self.console.diagnostic(input, diagnostic);
            }
        }
    }
}

/// The graph's heading shows the warnings of both inputs, so each must say which it is about.
fn name_input_in_diagnostics(profile: &mut Profile, input: &InputArg) {
    for diagnostic in &mut profile.diagnostics {
        diagnostic.message = format!("{}: {}", printable(&input.name()), diagnostic.message);
    }
}

fn is_folded(profile: &Profile) -> bool {
    profile.format == InputFormat::FOLDED.name()
}

/// Folded stacks do not say what was sampled, so their event can stand for any.
fn has_nameless_event(profile: &Profile) -> bool {
    is_folded(profile) && profile.events.len() == 1
}

/// Returns the name of the event to look for in `profile`, given that of `--event`.
fn name_for<'a>(profile: &Profile, named: Option<&'a String>) -> Option<&'a String> {
    if has_nameless_event(profile) { None } else { named }
}

/// Returns the event of this name, or else the default one. It must have samples.
fn sampled_event(profile: &Profile, name: Option<&String>) -> Result<EventId, Error> {
    let event = match name {
        Some(name) => Some(events::find(profile, name)?),
        None => events::first_sampled(profile),
    };
    if let Some(event) = event
        && profile.events[event.index()].samples > 0
    {
        return Ok(event);
    }
    let mut message = String::from("there are no samples to compare");
    if let Some(reason) = advice().why_empty(profile)
        && name.is_none()
    {
        message += &format!(": {reason}");
    }
    Err(Error::Unavailable(message))
}
