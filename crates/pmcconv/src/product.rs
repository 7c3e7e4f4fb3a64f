//! What a command makes of each profile.

use crate::cli::{ReportArgs, Viewing};
use pmcconv_convert::report::{self, Style, Table};
use pmcconv_convert::{DumpStyle, ExportOptions, Imported, Info, OutputFormat, Sink, dump_filtered};
use pmcconv_model::{Account, Error, EventId, Profile, View};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum InfoKind {
    Summary,
    Files,
    Paths,
}

pub enum Product {
    /// Goes to a file beside the input.
    Export(OutputFormat, ExportOptions),
    Fold,
    Report(Box<ReportArgs>),
    Info {
        kind: InfoKind,
        json: bool,
    },
    Dump(DumpStyle),
}

/// What a product does with several events.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EventUse {
    /// Each needs an output of its own.
    One,
    /// It shows one by default, and several if asked.
    Chosen,
    /// It holds all that have samples.
    Sampled,
    /// It lists every one.
    All,
}

impl Product {
    pub fn report(args: ReportArgs) -> anyhow::Result<Self> {
        if args.ratio.as_ref().is_some_and(|ratio| !ratio.contains('/')) {
            return Err(crate::usage("--ratio takes two events, as A/B"));
        }
        if !args.memory {
            args.table.one_by()?;
        }
        Ok(Self::Report(args.into()))
    }

    /// Whether it goes to standard output by default.
    pub fn prints(&self) -> bool {
        !matches!(self, Self::Export(..))
    }

    pub fn is_text(&self) -> bool {
        !matches!(self, Self::Export(format, _) if !format.is_text())
    }

    pub fn is_folder(&self) -> bool {
        matches!(self, Self::Export(format, _) if format.is_folder())
    }

    pub fn extension(&self) -> &'static str {
        match self {
            Self::Export(format, _) => format.extension(),
            Self::Fold => OutputFormat::FOLDED.extension(),
            Self::Report(args) if args.table.style() == Style::Csv => "report.csv",
            Self::Report(args) if args.table.style() == Style::Json => "report.json",
            Self::Report(_) => "report.txt",
            Self::Info { json: true, .. } => "info.json",
            Self::Info { .. } => "info.txt",
            Self::Dump(DumpStyle::Json) => "dump.json",
            Self::Dump(_) => "dump.txt",
        }
    }

    pub fn event_use(&self) -> EventUse {
        match self {
            Self::Export(format, _) if format.holds_all_events() => EventUse::Sampled,
            Self::Export(..) | Self::Fold => EventUse::One,
            Self::Report(_) => EventUse::Chosen,
            Self::Info { .. } | Self::Dump(_) => EventUse::All,
        }
    }

    pub fn ratio(&self) -> Option<&str> {
        if let Self::Report(args) = self { args.ratio.as_deref() } else { None }
    }

    pub fn view(&self, viewing: &Viewing, profile: &Profile, events: Vec<EventId>) -> View {
        if self.ratio().is_some() {
            viewing.weighed_by_events().view(profile, events)
        } else {
            viewing.view(profile, events)
        }
    }

    /// `input` is the name to show.
    pub fn write(
        &self,
        imported: &Imported,
        view: &View,
        input: &str,
        sink: Sink<'_>,
    ) -> Result<Account, Error> {
        match self {
            Self::Export(format, options) => format.write(imported, view, options, sink),
            Self::Fold => OutputFormat::FOLDED.write(imported, view, &ExportOptions::default(), sink),
            Self::Dump(style) => dump_filtered(imported, view, *style, sink),
            Self::Report(args) => write_report(args, &imported.profile, view, sink),
            &Self::Info { kind, json } => {
                let info = Info::new(&imported.profile, view)?;
                match (kind, json) {
                    (InfoKind::Paths, _) => info.write_paths(sink)?,
                    (InfoKind::Files, false) => info.files().write(Style::Aligned, None, sink)?,
                    (_, true) => info.write_json(input, sink)?,
                    (InfoKind::Summary, false) => info.write_text(input, sink)?,
                }
                // It lists the missing files itself.
                let mut account = info.into_account();
                account.diagnostics.retain(|diagnostic| !diagnostic.is_about_missing_files());
                Ok(account)
            }
        }
    }
}

fn write_report(args: &ReportArgs, profile: &Profile, view: &View, sink: Sink<'_>) -> Result<Account, Error> {
    let by = args.table.by.first().copied().unwrap_or(report::By::Function);
    let function = args.calls.as_ref().or(args.callers.as_ref()).or(args.callees.as_ref());
    let is_plain = function.is_none() && args.ratio.is_none() && !args.timeline && !args.memory;
    let only_counters = profile.events.iter().all(|event| event.samples == 0) && !profile.counters.is_empty();
    let table = |view: &View| -> Result<(Table, Account), Error> {
        match function {
            Some(function) => {
                report::calls(profile, view, function, [args.callees.is_none(), args.callers.is_none()])
            }
            None if args.counters || (is_plain && only_counters) => {
                Ok((report::counters(profile, view), Account::default()))
            }
            None if args.ratio.is_some() => report::ratios(profile, view, by),
            None if args.timeline => report::timeline(profile, view, args.step),
            None if args.memory => report::memory(profile, view, &args.table.by),
            None => report::shares(profile, view, by),
        }
    };
    // These tables have room for one event, so each gets its own.
    let one_each = function.is_some() || args.timeline || args.memory;
    let (mut part, mut whole) = (view.clone(), Account::default());
    for events in if one_each && view.events.len() > 1 {
        view.events.chunks(1).collect()
    } else {
        vec![&view.events[..]]
    } {
        part.events = events.into();
        let (table, account) = table(&part)?;
        table.write(args.table.style(), args.table.top, sink)?;
        whole.kept.resize(profile.events.len(), Default::default());
        whole.kept.iter_mut().zip(account.kept).for_each(|(total, kept)| *total += kept);
        whole.diagnostics.extend(account.diagnostics);
    }
    Ok(whole)
}
