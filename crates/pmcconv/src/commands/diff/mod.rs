//! `diff`, which compares two sides of one or more runs each, or divides two events of one run.
//!
//! [`side`] finds the runs, and [`runs`] reads them into one profile. [`change`] compares them and
//! asks the [`gate`]. [`ratio`] is the other use of the command. This file has what the two share.

mod change;
mod copies;
mod event_match;
mod folded_levels;
mod gate;
mod picture;
mod ratio;
mod runs;
mod side;

use super::batch_command::COMMAND_LINE;
use super::unused_flags::{UnusedFlags, no_effect};
use crate::advice::export_options;
use crate::batch::input_arg::{InputArg, PASSES};
use crate::cli::diff::DiffArgs;
use crate::cli::usage::Status;
use crate::output::console::{Console, Progress};
use crate::output::target::{Content, Target};
use pmcconv_convert::report::{By, Table, TableOptions};
use pmcconv_convert::{ExportOptions, Imported};
use pmcconv_model::{Diagnostic, EventId, Profile, View};
use side::Sides;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

struct Diff<'a> {
    args: &'a DiffArgs,
    by: Vec<By>,
    sides: Sides<'a>,
    /// Where the graph or the page goes, unless none is wanted.
    graph: Option<Target>,
    bytes_read: Arc<AtomicU64>,
    console: &'a Console,
}

pub fn run(args: &DiffArgs, console: &Console) -> anyhow::Result<Status> {
    args.check()?;
    let by = args.table.by_list()?;
    let sides = Sides::find(args, console)?;
    let graph = picture::target(args, &sides)?;
    let diff = Diff { args, by, sides, graph, bytes_read: Arc::default(), console };
    diff.tell(COMMAND_LINE, &diff.command_line_notes());

    let size: u64 = diff.sides.inputs().filter_map(InputArg::metadata).map(|file| file.len()).sum();
    let progress = || Progress { done: diff.bytes_read.load(Ordering::Relaxed), total: PASSES * size };
    console.with_progress(progress, || rayon::scope(|_| diff.compare()))
}

impl Diff<'_> {
    fn compare(&self) -> anyhow::Result<Status> {
        if self.args.is_ratio() { self.divide_events().map(|()| Status::Done) } else { self.compare_sides() }
    }

    fn command_line_notes(&self) -> Vec<Diagnostic> {
        let args = self.args;
        let unused = UnusedFlags::new(&args.reading, &args.view);
        let mut notes = Vec::new();
        match &self.graph {
            None => {
                notes.extend(unused.on_table(&self.by));
                notes.extend(no_effect(&[args.flame.given(), args.page.given()].concat(), "with --no-graph"));
            }
            Some(_) if picture::is_page(args) => {
                notes.extend(unused.on_comparison_page(&self.by));
                notes.extend(picture::page_note(args));
            }
            Some(target) => {
                notes.extend(unused.on_comparison_graph(&self.by));
                notes.extend(picture::graph_notes(args, target.path()));
            }
        }
        notes.extend(args.reading.kernel_dir_note(&[&args.old_root[..], &args.new_root].concat()));
        notes
    }

    /// A flag that only one of the merged inputs has a use for is not in vain.
    fn note_unused_flags(&self, imported: &Imported) {
        let unused = UnusedFlags::new(&self.args.reading, &self.args.view);
        self.tell(&self.sides.name(), &unused.on_input(imported));
    }

    /// Whether events are divided by other events or by work. Samples then weigh their periods.
    fn divides(&self) -> bool {
        self.args.is_ratio() || self.args.old_per.is_some()
    }

    fn view(&self, profile: &Profile, events: Vec<EventId>) -> View {
        if self.divides() {
            if events.iter().all(|id| profile.events[id.index()].period.is_some()) {
                return self.args.view.ratio_view(profile, events);
            }
            let note = Diagnostic::note(if self.args.is_ratio() {
                "the periods are not known, so this is a ratio of samples"
            } else {
                "the periods are not known, so samples are divided by the work (see --period)"
            });
            self.console.diagnostic(&self.sides.name(), &note);
        }
        self.args.view.view(profile, events)
    }

    fn graph_options(&self) -> ExportOptions {
        let mut options = export_options();
        options.flame = self.args.flame.options();
        options.caption.inputs.push(self.sides.old.name());
        if !self.args.is_ratio() {
            options.caption.inputs.push(self.sides.new.name());
        }
        options.caption.filters = self.args.view.filter_flags();
        options
    }

    fn table_options(&self, old_inputs: &[InputArg], new_inputs: &[InputArg]) -> TableOptions {
        let mut options = self.args.table.options();
        options.old_inputs = old_inputs.iter().map(InputArg::name).collect();
        options.new_inputs = new_inputs.iter().map(InputArg::name).collect();
        options
    }

    fn say_what_was_kept(&self, kept: &str) {
        if let Some(target) = &self.graph {
            self.console.status(&format!("wrote {}: {kept}", target.name()));
        } else if self.args.view.has_filters() || self.args.has_windows() {
            self.console.status(&format!("{}: {kept}", self.sides.name()));
        }
    }

    /// Prints the table, unless the graph has taken its place.
    fn print(&self, table: &Table, options: &TableOptions) -> anyhow::Result<()> {
        if self.graph == Some(Target::Stdout) {
            return Ok(());
        }
        Target::Stdout.write(Content::Text, self.console, |sink| Ok(table.write_with(options, sink)?))
    }

    fn tell(&self, input: &str, diagnostics: &[Diagnostic]) {
        let view = &self.args.view;
        for diagnostic in diagnostics {
            let is_allowed_for =
                if self.divides() { view.ratio_allows_for(diagnostic) } else { view.allows_for(diagnostic) };
            if !is_allowed_for {
                self.console.diagnostic(input, diagnostic);
            }
        }
    }
}
