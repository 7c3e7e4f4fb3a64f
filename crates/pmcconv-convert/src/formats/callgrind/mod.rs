//! Writing Callgrind's text for KCachegrind, as `pmcstat -F` does.

mod costs;

use crate::formats::job::Job;
use crate::sink::Sink;
use costs::{Costs, FunctionCosts, Position};
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use pmcconv_model::{Account, Detail, Error, Profile, View, base_name, printable, tally};
use std::io::{self, BufWriter, Write};

const BUFFER_LEN: usize = 64 << 10;

/// Callgrind's own name for an object file that it does not know.
const UNKNOWN_OBJECT: &str = "???";

pub(crate) fn write(job: &Job<'_>, sink: Sink<'_>) -> Result<Account, Error> {
    let profile = job.profile;
    let mut view = job.view.clone();
    view.group_by.clear();
    let stacks = tally(profile, &view, Detail::Address)?;
    let functions = costs::add_up(profile, &view, &stacks);

    let sink = BufWriter::with_capacity(BUFFER_LEN, sink);
    let mut writer = CallgrindWriter { profile, sink, names: IndexSet::default() };
    writer.write_header(&view, &stacks.account)?;
    for function in &functions {
        writer.write_function(function, &functions)?;
    }
    writer.sink.flush()?;
    Ok(stacks.account)
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum NameKind {
    Object,
    SourceFile,
    Function,
}

/// A name that has been given a number. Readers keep the numbers of each kind apart.
#[derive(PartialEq, Eq, Hash)]
struct NumberedName {
    kind: NameKind,
    text: String,
}

/// The keys of the three lines that identify a function.
struct LineKeys {
    object: &'static str,
    source_file: &'static str,
    function: &'static str,
}

const FUNCTION_KEYS: LineKeys = LineKeys { object: "ob", source_file: "fl", function: "fn" };
const CALLEE_KEYS: LineKeys = LineKeys { object: "cob", source_file: "cfi", function: "cfn" };

struct CallgrindWriter<'a, W> {
    profile: &'a Profile,
    sink: W,
    names: IndexSet<NumberedName, RandomState>,
}

impl<W: Write> CallgrindWriter<'_, W> {
    fn write_header(&mut self, view: &View, account: &Account) -> io::Result<()> {
        let is_forbidden = |c: char| !c.is_ascii_graphic() || c == ':' || c == ',';
        let mut names = Vec::new();
        let mut totals = Vec::new();
        for event in &view.events {
            names.push(self.profile.events[event.index()].name.replace(is_forbidden, "_"));
            totals.push(account.kept[event.index()].weight.to_string());
        }
        writeln!(self.sink, "# callgrind format")?;
        writeln!(self.sink, "version: 1")?;
        writeln!(self.sink, "creator: pmcconv")?;
        writeln!(self.sink, "positions: instr line")?;
        writeln!(self.sink, "events: {}", names.join(" "))?;
        writeln!(self.sink, "summary: {}", totals.join(" "))
    }

    fn write_function(&mut self, function: &FunctionCosts<'_>, all: &[FunctionCosts<'_>]) -> io::Result<()> {
        if function.own.is_empty() && function.calls.is_empty() {
            return Ok(());
        }
        writeln!(self.sink)?;
        self.identify(function, &FUNCTION_KEYS)?;
        for (&position, costs) in &function.own {
            self.write_costs(position, costs)?;
        }
        for (call, costs) in &function.calls {
            self.identify(&all[call.callee], &CALLEE_KEYS)?;
            // Sampling does not count calls, and readers would pass over a count of 0.
            writeln!(self.sink, "calls=1 0 0")?;
            self.write_costs(call.from, costs)?;
        }
        Ok(())
    }

    fn identify(&mut self, function: &FunctionCosts<'_>, keys: &LineKeys) -> io::Result<()> {
        let path = function.image.map(|image| self.profile.images[image.index()].path_text());
        let object = path.filter(|path| !path.is_empty()).unwrap_or_else(|| UNKNOWN_OBJECT.into());
        // Readers tell functions apart by their files, so one with no source is filed under its object.
        let source_file = match function.source_file {
            Some(file) => file.into(),
            None => format!("[{}]", base_name(&object)),
        };
        self.write_name(keys.object, NameKind::Object, object)?;
        self.write_name(keys.source_file, NameKind::SourceFile, source_file)?;
        self.write_name(keys.function, NameKind::Function, function.name.into())
    }

    /// Writes `key=(number) name` the first time, and `key=(number)` after that. Every name gets a
    /// number, because otherwise one that begins with a number in brackets would be misread.
    fn write_name(&mut self, key: &str, kind: NameKind, text: String) -> io::Result<()> {
        let (index, is_new) = self.names.insert_full(NumberedName { kind, text });
        write!(self.sink, "{key}=({})", index + 1)?;
        if is_new {
            write!(self.sink, " {}", printable(&self.names[index].text))?;
        }
        writeln!(self.sink)
    }

    /// Writes a cost for each event, up to the last event that occurs at this position.
    fn write_costs(&mut self, position: Position, costs: &Costs) -> io::Result<()> {
        write!(self.sink, "{:#x} {}", position.address, position.line)?;
        let event_count = costs.keys().next_back().map_or(0, |last| last + 1);
        for event in 0..event_count {
            write!(self.sink, " {}", costs.get(&event).unwrap_or(&0))?;
        }
        writeln!(self.sink)
    }
}
