//! `report`, which prints a table.

use super::batch_command::BatchCommand;
use super::unused_flags::{UnusedFlags, no_effect};
use crate::batch::action::{Action, EventUse, OutputKind, Selection};
use crate::cli::common::CommonArgs;
use crate::cli::flag::given;
use crate::cli::report::ReportArgs;
use crate::cli::table::TableArgs;
use crate::cli::usage::usage;
use crate::cli::view::ViewArgs;
use crate::events;
use pmcconv_convert::report::{self, By, Direction, ShareOptions, Sort, Style, TableOptions};
use pmcconv_convert::{Imported, Sink};
use pmcconv_model::{Account, Amount, Diagnostic, Error, EventId, GroupBy, Pattern, Profile, View};
use std::num::NonZeroU64;

pub struct Report {
    kind: ReportKind,
    table: TableArgs,
    sort: Option<Sort>,
    step: Option<NonZeroU64>,
}

enum ReportKind {
    Shares {
        by: Vec<By>,
    },
    Neighbours {
        function: Pattern,
        direction: Direction,
    },
    Tree,
    /// `events` is `A/B`.
    Ratio {
        events: String,
        by: Vec<By>,
    },
    Timeline,
    Bursts,
    Memory,
    Counters,
}

impl Report {
    pub fn new(args: ReportArgs) -> anyhow::Result<Self> {
        let kind = if let Some(function) = args.callers {
            ReportKind::Neighbours { function, direction: Direction::Callers }
        } else if let Some(function) = args.callees {
            ReportKind::Neighbours { function, direction: Direction::Callees }
        } else if let Some(function) = args.calls {
            ReportKind::Neighbours { function, direction: Direction::Both }
        } else if args.tree {
            ReportKind::Tree
        } else if let Some(events) = args.ratio {
            if !events.contains('/') {
                return Err(usage("--ratio takes two events, as A/B"));
            }
            ReportKind::Ratio { events, by: args.table.by_list()? }
        } else if args.timeline {
            ReportKind::Timeline
        } else if args.bursts {
            ReportKind::Bursts
        } else if args.memory {
            ReportKind::Memory
        } else if args.counters {
            ReportKind::Counters
        } else {
            ReportKind::Shares { by: args.table.by_list()? }
        };
        Ok(Self { kind, table: args.table, sort: args.sort.map(Sort::from), step: args.step })
    }

    /// JSON always names the input. Text and CSV do where the tables of several follow each other.
    fn table_options(&self, selection: &Selection<'_>) -> TableOptions {
        let mut options = self.table.options();
        options.width = selection.terminal_width;
        if options.style == Style::Json || selection.shares_its_output {
            options.input = Some(selection.input_name.into());
        }
        options
    }

    fn share_options(&self, by: &[By], selection: &Selection<'_>) -> ShareOptions {
        let mut options = ShareOptions::default();
        options.by = by.to_vec();
        options.sort = self.sort.unwrap_or_default();
        options.shows_whole = shows_whole(selection);
        options
    }

    fn unused_sort(&self) -> Option<Diagnostic> {
        let sort = self.sort?;
        match &self.kind {
            ReportKind::Shares { by } if sort == Sort::Own || by.iter().any(|by| by.is_code()) => None,
            ReportKind::Shares { .. } => {
                no_effect(&["--sort total"], "on a table whose rows are not functions, lines or files")
            }
            _ => no_effect(&["--sort"], "on this report, which has an order of its own"),
        }
    }

    fn write_table(&self, selection: &Selection<'_>, view: &View, sink: Sink<'_>) -> Result<Account, Error> {
        let profile = &selection.imported.profile;
        let options = self.table_options(selection);
        let counters = || (report::counters(profile, view), Account::default());
        let (mut table, account) = match &self.kind {
            ReportKind::Shares { .. } if has_only_counters(profile) => counters(),
            ReportKind::Shares { by } => {
                report::shares_with(profile, view, &self.share_options(by, selection))?
            }
            ReportKind::Neighbours { function, direction } => {
                report::neighbours(profile, view, function, *direction)?
            }
            ReportKind::Tree => report::tree(profile, view, &options)?,
            ReportKind::Ratio { by, .. } => report::ratios_by(profile, view, by)?,
            ReportKind::Timeline => report::timeline(profile, view, self.step)?,
            ReportKind::Bursts => report::bursts(profile, view)?,
            ReportKind::Memory => report::memory(profile, view, &self.table.by)?,
            ReportKind::Counters => counters(),
        };
        if shows_whole(selection) && matches!(self.kind, ReportKind::Tree | ReportKind::Neighbours { .. }) {
            table.add_whole_shares(profile, view)?;
        }
        table.write_with(&options, sink)?;
        Ok(account)
    }

    fn has_room_for_one_event(&self) -> bool {
        !matches!(self.kind, ReportKind::Shares { .. } | ReportKind::Ratio { .. } | ReportKind::Counters)
    }
}

impl BatchCommand for Report {
    fn unused_flags(&self, args: &CommonArgs) -> Vec<Diagnostic> {
        let unused = UnusedFlags::of(args);
        let mut notes = match &self.kind {
            ReportKind::Shares { by } | ReportKind::Ratio { by, .. } => unused.on_table(by),
            ReportKind::Neighbours { .. } => unused.on_neighbours(),
            ReportKind::Tree => unused.on_tree(),
            ReportKind::Timeline => unused.on_timeline(),
            ReportKind::Bursts => unused.on_bursts(),
            ReportKind::Memory => unused.on_memory_table(&self.table.by),
            ReportKind::Counters => unused.on_counters(),
        };
        notes.extend(self.unused_sort());
        // clap does not insist on --timeline if another kind of report rules that out.
        if self.step.is_some() && !matches!(self.kind, ReportKind::Timeline) {
            notes.extend(no_effect(&["--step"], "without --timeline"));
        }
        notes
    }
}

impl Action for Report {
    fn output_kind(&self) -> OutputKind {
        let extension = match self.table.style() {
            Style::Csv => "report.csv",
            Style::Json => "report.json",
            _ => "report.txt",
        };
        OutputKind::printed_text(extension, EventUse::Chosen)
    }

    fn write(&self, selection: &Selection<'_>, sink: Sink<'_>) -> Result<Account, Error> {
        let profile = &selection.imported.profile;
        if selection.view.events.len() < 2 || !self.has_room_for_one_event() {
            return self.write_table(selection, selection.view, sink);
        }
        let mut whole = Account::default();
        whole.kept.resize(profile.events.len(), Amount::default());
        for &event in &selection.view.events {
            let mut view = selection.view.clone();
            view.events = vec![event];
            let account = self.write_table(selection, &view, sink)?;
            whole.kept[event.index()] = account.kept[event.index()];
            whole.diagnostics.extend(account.diagnostics);
        }
        Ok(whole)
    }

    fn own_events(&self, profile: &Profile) -> Result<Option<Vec<EventId>>, Error> {
        match &self.kind {
            ReportKind::Ratio { events, .. } => find_ratio(profile, events).map(Some),
            _ => Ok(None),
        }
    }

    fn view(&self, args: &ViewArgs, profile: &Profile, events: Vec<EventId>) -> View {
        let mut view = match self.kind {
            ReportKind::Ratio { .. } => args.ratio_view(profile, events),
            _ => args.view(profile, events),
        };
        // A table groups the samples itself. The view says so too, so that a failure can name --nodes.
        if self.table.by.contains(&By::Node) {
            view.group_by = vec![GroupBy::Node];
        }
        view
    }

    fn notes(&self, args: &CommonArgs, imported: &Imported) -> Vec<Diagnostic> {
        let mut notes = UnusedFlags::of(args).on_input(imported);
        if matches!(self.kind, ReportKind::Shares { .. }) && has_only_counters(&imported.profile) {
            notes.extend(UnusedFlags::of(args).on_counters());
            let flags = given([(!self.table.by.is_empty()).then_some("--by"), self.sort.map(|_| "--sort")]);
            notes.extend(no_effect(&flags, "on an input that has only counters"));
        }
        notes
    }

    fn is_relevant(&self, args: &CommonArgs, diagnostic: &Diagnostic) -> bool {
        match self.kind {
            ReportKind::Ratio { .. } => !args.view.ratio_allows_for(diagnostic),
            _ => !args.view.allows_for(diagnostic),
        }
    }

    fn needs_samples(&self, profile: &Profile) -> bool {
        !matches!(self.kind, ReportKind::Counters) && profile.counters.is_empty()
    }
}

/// The columns follow from the flags and not from the samples, so that a script can rely on them.
fn shows_whole(selection: &Selection<'_>) -> bool {
    !selection.caption.filters.is_empty()
}

fn has_only_counters(profile: &Profile) -> bool {
    profile.events.iter().all(|event| event.samples == 0) && !profile.counters.is_empty()
}

/// Finds the events of `A/B`. Either name may hold slashes itself, so each slash is tried.
fn find_ratio(profile: &Profile, text: &str) -> Result<Vec<EventId>, Error> {
    let split_at = |slash: usize| {
        Ok(vec![events::find(profile, &text[..slash])?, events::find(profile, &text[slash + 1..])?])
    };
    let mut first_error = None;
    for (slash, _) in text.match_indices('/') {
        match split_at(slash) {
            Ok(pair) => return Ok(pair),
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    Err(first_error.unwrap_or(Error::Unavailable("--ratio takes A/B".into())))
}
