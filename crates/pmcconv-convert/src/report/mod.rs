//! Tables of where the samples fall.

mod calls;
mod cell;
mod compare;
pub(crate) mod info;
mod memory;
mod sums;
pub(crate) mod table;
mod timeline;

pub use calls::{Direction, calls, neighbours};
pub use cell::Cell;
pub use compare::{Comparison, changes, comparison_graph, ratios};
pub use memory::memory;
pub use table::{Style, Table, TableOptions};
pub use timeline::{counters, timeline};

use crate::units::percent;
use pmcconv_model::{Account, Error, GroupBy, Profile, SourceLine, View};
use sums::Sums;

use table::SCREENFUL;

/// What a table has a row for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum By {
    /// A function's name.
    Function,
    /// A line of source.
    Line,
    /// A program, library, kernel or module.
    File,
    /// A process's name.
    Process,
    /// A process's id.
    Pid,
    /// A thread's name.
    Thread,
    /// A thread's id.
    Tid,
    /// A CPU.
    Cpu,
    /// The CPU's NUMA node.
    Node,
    /// For memory accesses: the data's mapping, or else its page.
    Area,
    /// For memory accesses: what supplied the data.
    Source,
}

impl By {
    /// All of them.
    pub const ALL: &[Self] = {
        use By::*;
        &[Function, Line, File, Process, Pid, Thread, Tid, Cpu, Node, Area, Source]
    };

    /// Its name on the command line and above its column.
    pub fn name(self) -> &'static str {
        ["function", "line", "file", "process", "pid", "thread", "tid", "cpu", "node", "area", "source"]
            [self as usize]
    }

    fn group(self) -> Option<GroupBy> {
        Some(match self {
            Self::Process => GroupBy::Process,
            Self::Pid => GroupBy::Pid,
            Self::Thread => GroupBy::Thread,
            Self::Tid => GroupBy::Tid,
            Self::Cpu => GroupBy::Cpu,
            Self::Node => GroupBy::Node,
            _ => return None,
        })
    }

    /// A group's label. Under the heading `cpu`, `cpu 3` is 3.
    fn cell(self, label: &str) -> Cell {
        let number =
            label.strip_prefix(self.name()).filter(|_| !matches!(self, Self::Process | Self::Thread));
        number.and_then(|number| number.trim().parse().ok()).map_or_else(|| Cell::text(label), Cell::Count)
    }
}

fn line_name(line: &SourceLine) -> String {
    format!("{}:{}", line.file, line.line)
}

/// Like `CLOCK.PROF: 120 of 4466 samples`, for each of the view's events.
fn title(profile: &Profile, view: &View, account: &Account) -> String {
    let describe = |id: &pmcconv_model::EventId| {
        let (event, kept) = (&profile.events[id.index()], account.kept[id.index()]);
        let of = if kept.samples == event.samples { String::new() } else { format!(" of {}", event.samples) };
        let (counted, weighed) =
            (if event.is_sized { "samples" } else { &event.unit }, view.weight.unit(event));
        let weight = if weighed == counted { String::new() } else { format!(", {} {weighed}", kept.weight) };
        format!("{}: {}{of} {counted}{weight}", event.name, kept.samples)
    };
    view.events.iter().map(describe).collect::<Vec<_>>().join("; ")
}

/// Self and total shares. Several events stand side by side, each with its name before its columns'.
pub fn shares(profile: &Profile, view: &View, by: By) -> Result<(Table, Account), Error> {
    let Sums { columns, entries, has_totals, account } = Sums::new(profile, view, by)?;
    let mut table = Table::new(title(profile, view, &account), &columns);
    (table.name_columns, table.default_top) = (columns.len(), Some(SCREENFUL));
    let figures = &["self", "self_percent", "total", "total_percent"][..if has_totals { 4 } else { 2 }];
    for event in &view.events {
        let prefix = if view.events.len() > 1 {
            format!("{} ", profile.events[event.index()].name)
        } else {
            String::new()
        };
        table.columns.extend(figures.iter().map(|figure| format!("{prefix}{figure}")));
    }
    for sums::Entry { mut names, sums } in entries {
        for (sum, event) in sums.iter().zip(&view.events) {
            let cells = |part: u64| {
                [Cell::Count(part), Cell::Percent(percent(part, account.kept[event.index()].weight))]
            };
            names
                .extend(cells(sum.own.weight).into_iter().chain(cells(sum.total.weight)).take(figures.len()));
        }
        table.rows.push(names);
    }
    Ok((table, account))
}
