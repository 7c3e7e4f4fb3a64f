//! Which flags have no effect on which inputs and outputs.
//!
//! The commands share most flags, and a script may give the same ones to all. So a flag that has no
//! effect gets a note, and never a refusal.

use crate::cli::common::CommonArgs;
use crate::cli::flag::Flag;
use crate::cli::reading::ReadingArgs;
use crate::cli::view::ViewArgs;
use pmcconv_convert::report::By;
use pmcconv_convert::{Imported, InputFormat, OutputFormat, ReadingOption};
use pmcconv_model::{Diagnostic, GroupBy};

/// These say where the binaries are.
const FILES: &[Flag] = &[Flag::Root, Flag::KernelDir, Flag::DebugDir];
/// These put levels above each stack.
const LEVELS: &[Flag] = &[Flag::GroupBy, Flag::Threads];
/// These take frames out of a stack.
const DEPTH: &[Flag] = &[Flag::MaxDepth, Flag::CollapseRecursion, Flag::Hide];
/// These name or add frames, and so also decide what `--focus` and `--ignore` match.
const NAMES: &[Flag] =
    &[Flag::NoInline, Flag::NoDemangle, Flag::Parameters, Flag::Lines, Flag::Addresses, Flag::Graft];

/// Collects a note for each reason why flags that were given have no effect.
pub struct UnusedFlags<'a> {
    view: &'a ViewArgs,
    /// The flags that were given, and that no note names yet.
    given: Vec<Flag>,
    notes: Vec<Diagnostic>,
}

impl<'a> UnusedFlags<'a> {
    pub fn new(reading: &ReadingArgs, view: &'a ViewArgs) -> Self {
        Self { view, given: [reading.given(), view.given()].concat(), notes: Vec::new() }
    }

    pub fn of(args: &'a CommonArgs) -> Self {
        Self::new(&args.reading, &args.view)
    }

    pub fn on_input(mut self, imported: &Imported) -> Vec<Diagnostic> {
        let profile = &imported.profile;
        let input = format!("on this {} input", profile.format);
        let has_fixed_names = format!("{input}, whose names are fixed");
        let needs_none = format!("{input}, which needs none");
        for option in imported.unused_options() {
            match option {
                ReadingOption::Roots => self.note(FILES, &has_fixed_names),
                ReadingOption::Period => self.note(&[Flag::Period], &needs_none),
                ReadingOption::ClockRate => self.note(&[Flag::ClockHz], &needs_none),
                ReadingOption::WordSize => self.note(&[Flag::WordSize], &needs_none),
                // The profile has its own warning for an event's name that fits no event.
                _ => {}
            }
        }
        if !profile.holds.cpus {
            self.note(&[Flag::Nodes], &format!("{input}, which has no CPU numbers"));
        }
        if [InputFormat::FOLDED.name(), InputFormat::CALLGRAPH.name()].contains(&profile.format) {
            self.note(&[Flag::Addresses], &has_fixed_names);
        }
        self.notes
    }

    pub fn on_format(mut self, format: OutputFormat) -> Vec<Diagnostic> {
        let output = format!("on {} output", format.name());
        if format == OutputFormat::PERF_SCRIPT {
            if !self.view.groups_by(GroupBy::Thread) {
                self.note(LEVELS, &format!("{output}, but for the level `thread`"));
            }
        } else if ![OutputFormat::FLAME, OutputFormat::FOLDED, OutputFormat::HTML].contains(&format) {
            self.note(LEVELS, &format!("{output}, which has no levels above its stacks"));
        }
        if format == OutputFormat::GPROF {
            let reason = format!("{output}, which counts samples by address");
            self.note(&[Flag::Weight], &reason);
            self.note_names(&[], &reason);
        }
        if format == OutputFormat::PMCLOG {
            let reason = format!("{output}, which copies the log's records");
            self.note(&[Flag::Weight], &reason);
            self.note_names(DEPTH, &reason);
            self.note_show_from();
        }
        // A page saves folded stacks.
        if format != OutputFormat::FOLDED && format != OutputFormat::HTML {
            self.note_annotate();
        }
        // A capture keeps the nodes for whoever reads it.
        if format != OutputFormat::SYSPROF {
            self.note_nodes();
        }
        self.notes
    }

    /// This is for a table that has a row for each of `by`.
    pub fn on_table(mut self, by: &[By]) -> Vec<Diagnostic> {
        self.note(LEVELS, "on a table; --by chooses its rows, as in --by thread");
        if !by.iter().any(|by| by.is_code()) {
            self.note_names(DEPTH, "on a table whose rows are not functions, lines or files");
        }
        self.note_annotate();
        if !by.contains(&By::Node) {
            self.note(&[Flag::Nodes], "on a table without --by node");
        }
        self.notes
    }

    pub fn on_memory_table(mut self, by: &[By]) -> Vec<Diagnostic> {
        self.note(&[Flag::Weight], "on --memory, which shows both samples and latencies");
        // Without --by, the table has the nodes' rows and none of code.
        self.on_table(if by.is_empty() { &[By::Node] } else { by })
    }

    pub fn on_neighbours(mut self) -> Vec<Diagnostic> {
        self.note(&[LEVELS, &[Flag::Nodes]].concat(), "on a table of callers or callees");
        self.notes
    }

    pub fn on_tree(mut self) -> Vec<Diagnostic> {
        self.note(&[LEVELS, &[Flag::Nodes]].concat(), "on --tree, which has no levels above its stacks");
        self.notes
    }

    pub fn on_annotation(mut self) -> Vec<Diagnostic> {
        let others = [Flag::Nodes, Flag::MaxDepth, Flag::CollapseRecursion];
        self.note(&[LEVELS, &others].concat(), "on `annotate`, which shows no stacks");
        self.note(&[Flag::Lines, Flag::Addresses], "on `annotate`, which always shows lines and addresses");
        self.note_annotate();
        self.notes
    }

    pub fn on_timeline(self) -> Vec<Diagnostic> {
        self.on_samples_over_time("on --timeline, which counts each CPU's samples")
    }

    pub fn on_bursts(self) -> Vec<Diagnostic> {
        self.on_samples_over_time("on --bursts, which counts each CPU's samples by their innermost function")
    }

    fn on_samples_over_time(mut self, reason: &str) -> Vec<Diagnostic> {
        self.note(&[LEVELS, &[Flag::Weight, Flag::Nodes]].concat(), reason);
        // Recursion decides which frames lie within the depth.
        if !self.given.contains(&Flag::MaxDepth) {
            self.note(&[Flag::CollapseRecursion], reason);
        }
        self.notes
    }

    pub fn on_counters(mut self) -> Vec<Diagnostic> {
        let reason = "on the table of counters, which only --time narrows";
        let others = [Flag::Weight, Flag::Annotate, Flag::Nodes];
        self.note(&[LEVELS, DEPTH, NAMES, &others].concat(), reason);
        self.notes.extend(no_effect(&self.view.sample_choices(), reason));
        self.notes
    }

    pub fn on_info(mut self) -> Vec<Diagnostic> {
        let others = [Flag::Weight, Flag::CollapseRecursion, Flag::Annotate, Flag::Nodes];
        self.note_names(&[LEVELS, &others].concat(), "on `info`, which shows no stacks");
        self.notes
    }

    pub fn on_dump(mut self) -> Vec<Diagnostic> {
        let others = [Flag::Weight, Flag::Annotate, Flag::Nodes];
        self.note(&[LEVELS, &others].concat(), "on a dump, which shows each record by itself");
        self.note_show_from();
        let reason = "on the dump of a log or a capture, which shows records as they are";
        if self.view.has_filters() {
            self.note_names(DEPTH, reason);
        } else {
            self.note_names(&[DEPTH, FILES].concat(), reason);
        }
        self.notes
    }

    /// This is for the graph of `diff`, together with its table by `by`.
    pub fn on_comparison_graph(mut self, by: &[By]) -> Vec<Diagnostic> {
        self.note_annotate();
        self.on_comparison_page(by)
    }

    /// This is for the page of `diff`, together with its table by `by`.
    pub fn on_comparison_page(mut self, by: &[By]) -> Vec<Diagnostic> {
        if !by.contains(&By::Node) {
            self.note_nodes();
        }
        self.notes
    }

    fn note_annotate(&mut self) {
        self.note(&[Flag::Annotate], "here; it marks the frames of folded stacks");
    }

    fn note_show_from(&mut self) {
        self.note(
            &[Flag::ShowFrom],
            "on the frames of a record, which stays whole; it only chooses the samples",
        );
    }

    fn note_nodes(&mut self) {
        if !self.view.groups_by(GroupBy::Node) {
            self.note(&[Flag::Nodes], "without --group-by node");
        }
    }

    /// Notes `others`, and also the flags that name frames unless a filter matches those names.
    fn note_names(&mut self, others: &[Flag], reason: &str) {
        let names = if self.view.filters_by_function() { &[] } else { NAMES };
        self.note(&[others, names].concat(), reason);
    }

    fn note(&mut self, unused: &[Flag], reason: &str) {
        let names: Vec<_> = self.given.extract_if(.., |flag| unused.contains(flag)).map(Flag::name).collect();
        self.notes.extend(no_effect(&names, reason));
    }
}

/// Returns a note such as `--top and --csv have no effect REASON`, unless there are no flags.
pub fn no_effect(flags: &[impl AsRef<str>], reason: &str) -> Option<Diagnostic> {
    let flags: Vec<_> = flags.iter().map(AsRef::as_ref).collect();
    let subject = match flags.split_last()? {
        (only, []) => format!("{only} has"),
        (last, others) => format!("{} and {last} have", others.join(", ")),
    };
    Some(Diagnostic::note(format!("{subject} no effect {reason}")))
}
