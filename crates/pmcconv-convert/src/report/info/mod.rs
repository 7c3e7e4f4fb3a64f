//! A summary of what a profile holds, and of what is missing from it.

mod census;
mod paths;
mod tables;

use crate::advice::Advice;
use crate::quick_view::without_debug_info;
use crate::report::table::{JsonRow, Table, TableOptions};
use crate::sink::Sink;
use crate::units;
use census::{Census, FileSamples};
use pmcconv_model::{Account, Detail, Error, NamedBatch, PerWorker, Profile, View, printable, stream};
use pmcconv_symbols::Search;
use serde::Serialize;
use serde_json::{Map, Value};
use std::io;

/// A summary of one profile.
#[derive(Debug)]
pub struct Info<'a> {
    profile: &'a Profile,
    advice: Advice,
    width: Option<usize>,
    account: Account,
    samples: u64,
    needed_files: Vec<FileSamples<'a>>,
    event_table: Table,
    cpu_table: Table,
    process_table: Table,
    file_table: Table,
}

/// The object that [`Info::write_json`] writes. Scripts rely on its keys.
#[derive(Serialize)]
struct JsonInfo<'a> {
    input: &'a str,
    format: &'a str,
    version: Option<&'a Value>,
    architecture: Option<&'a Value>,
    started: Option<String>,
    duration: Option<f64>,
    samples: u64,
    why_no_samples: Option<String>,
    events: Vec<JsonRow<'a>>,
    cpus: Vec<JsonRow<'a>>,
    processes: Vec<JsonRow<'a>>,
    files: Vec<JsonRow<'a>>,
    missing_files: Vec<JsonRow<'a>>,
    embedded_files: Vec<JsonRow<'a>>,
    counters: usize,
    marks: usize,
    facts: &'a Map<String, Value>,
    warnings: Vec<String>,
}

impl<'a> Info<'a> {
    /// Reads the samples that `view` keeps.
    pub fn new(profile: &'a Profile, view: &View) -> Result<Self, Error> {
        let workers = PerWorker::<Census>::default();
        let count = |batch: NamedBatch<'_>| workers.with(|census| census.count_batch(profile, batch));
        let (_, account) =
            stream(profile, &without_debug_info(profile, view), Detail::Function, count, |(), _| Ok(()))?;
        let mut census = Census::default();
        for part in workers.into_states() {
            census.merge(part);
        }

        let samples = census.samples();
        let needed_files = census.files(profile);
        Ok(Self {
            event_table: tables::events(profile, view, &account),
            cpu_table: tables::cpus(profile, view, &census),
            process_table: tables::processes(profile, &census),
            file_table: tables::needed_files(&needed_files, samples),
            profile,
            advice: Advice::default(),
            width: None,
            account,
            samples,
            needed_files,
        })
    }

    /// Returns the same summary with the caller's advice in its messages.
    pub fn with_advice(self, advice: Advice) -> Self {
        Self { advice, ..self }
    }

    /// Returns the same summary with a [width](TableOptions::width) for the tables of its text.
    pub fn with_width(self, width: Option<usize>) -> Self {
        Self { width, ..self }
    }

    /// Returns what was kept, and what was noticed.
    pub fn into_account(self) -> Account {
        self.account
    }

    /// Returns the files that the samples need, found or not, the most needed first.
    pub fn files(&self) -> &Table {
        &self.file_table
    }

    /// Writes the paths that those files have on the recorded machine, one to a line, for `tar -T`.
    pub fn write_paths(&self, sink: Sink<'_>) -> io::Result<()> {
        paths::write(self.binary_paths(), sink)
    }

    /// Writes what [`Self::write_paths`] does, and then the paths of the debug files that `search` led to.
    pub fn write_paths_with_debug_files(&self, search: &Search, sink: Sink<'_>) -> io::Result<()> {
        let found =
            self.needed_files.iter().flat_map(|needed| paths::of_found_files(needed, self.profile, search));
        paths::write(self.binary_paths().chain(found), sink)
    }

    fn binary_paths(&self) -> impl Iterator<Item = Vec<u8>> {
        self.needed_files.iter().map(|needed| paths::of_binary(needed.file))
    }

    /// Writes the summary for reading. `input` is the name to show.
    pub fn write_text(&self, input: &str, sink: Sink<'_>) -> io::Result<()> {
        writeln!(sink, "{}", printable(input))?;
        self.write_facts(sink)?;
        let options = TableOptions { advice: self.advice, width: self.width, ..TableOptions::default() };
        let missing_files = self.missing_files();
        let embedded_files = self.embedded_files();
        for table in
            [&self.event_table, &self.cpu_table, &self.process_table, &missing_files, &embedded_files]
        {
            if !table.rows().is_empty() {
                writeln!(sink)?;
                table.write_with(&options, sink)?;
            }
        }
        Ok(())
    }

    fn write_facts(&self, sink: Sink<'_>) -> io::Result<()> {
        let profile = self.profile;
        let mut write =
            |key: &str, value: &str| writeln!(sink, "  {:<14} {}", printable(key), printable(value));
        write("format", profile.format)?;
        if let Some(started) = profile.started {
            write("started", &units::date(started))?;
        }
        if let Some(duration) = units::duration(profile, profile.duration()) {
            write("duration", &duration)?;
        }
        match self.why_no_samples() {
            Some(reason) => write("samples", &format!("0: {reason}"))?,
            None => write("samples", &self.samples.to_string())?,
        }
        if !profile.counters.is_empty() {
            write("counters", &profile.counters.len().to_string())?;
        }
        if !profile.marks.is_empty() {
            write("marks", &profile.marks.len().to_string())?;
        }
        let is_freebsd = profile.facts.iter().any(|(key, value)| key == "system" && value == "FreeBSD");
        for (key, value) in &profile.facts {
            // Scripts and captures know this fact by a key that a person would take for FreeBSD's release.
            let label = if is_freebsd && key == "version" { "hwpmc version" } else { key };
            write(label, value)?;
        }
        Ok(())
    }

    /// Writes the summary as one line of JSON. `input` is the name to show.
    pub fn write_json(&self, input: &str, sink: Sink<'_>) -> io::Result<()> {
        let profile = self.profile;
        let mut facts = Map::new();
        for (key, value) in &profile.facts {
            facts.insert(printable(key).replace(' ', "_"), printable(value).into());
        }
        let diagnostics = profile.diagnostics.iter().chain(&self.account.diagnostics);
        let missing_files = self.missing_files();
        let embedded_files = self.embedded_files();
        let json = serde_json::to_string(&JsonInfo {
            input: &printable(input),
            format: profile.format,
            version: facts.get("version"),
            architecture: facts.get("architecture"),
            started: profile.started.map(units::date),
            duration: profile.holds.times.then(|| units::seconds(profile.duration())),
            samples: self.samples,
            why_no_samples: self.why_no_samples(),
            events: self.event_table.json_rows(),
            cpus: self.cpu_table.json_rows(),
            processes: self.process_table.json_rows(),
            files: self.file_table.json_rows(),
            missing_files: missing_files.json_rows(),
            embedded_files: embedded_files.json_rows(),
            counters: profile.counters.len(),
            marks: profile.marks.len(),
            facts: &facts,
            warnings: diagnostics.map(|diagnostic| self.advice.explain(diagnostic)).collect(),
        })?;
        writeln!(sink, "{json}")
    }

    fn missing_files(&self) -> Table {
        tables::missing_files(&self.needed_files, self.samples, &self.advice)
    }

    fn embedded_files(&self) -> Table {
        tables::embedded_files(self.profile, &self.advice)
    }

    fn why_no_samples(&self) -> Option<String> {
        let has_samples = self.profile.events.iter().any(|event| event.samples > 0);
        if has_samples { None } else { self.advice.why_empty(self.profile) }
    }
}
