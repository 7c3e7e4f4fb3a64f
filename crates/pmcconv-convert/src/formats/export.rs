//! The exporters, and the table that chooses among them.

use super::callgraph::write as callgraph;
use super::flame::FlameOptions;
use super::folded::write as folded;
use super::hwpmc::write as pmclog;
use super::sysprof::write as sysprof;
use super::{callgrind, firefox, flame, gprof, perf_script, pprof};
use crate::Advice;
use crate::Imported;
use pmcconv_model::{Account, Diagnostic, Error, Event, Profile, View};
use std::io::Write;
use std::path::{Path, PathBuf};

/// Where an output goes.
pub type Sink<'a> = &'a mut (dyn Write + Send);

/// The settings that belong to one format.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ExportOptions {
    /// For flame graphs.
    pub flame: FlameOptions,
    /// The caller's words for what to do about a diagnostic, for the outputs that hold those.
    pub advice: Advice,
}

/// What an exporter is asked to write.
pub(crate) struct Job<'a> {
    pub imported: &'a Imported,
    pub profile: &'a Profile,
    pub view: &'a View,
    pub options: &'a ExportOptions,
}

impl Job<'_> {
    /// For the formats that hold one event.
    pub fn event(&self) -> Option<&Event> {
        self.view.events.first().map(|id| &self.profile.events[id.index()])
    }

    pub fn needs_times(&self, format: &str) -> Result<(), Error> {
        let why =
            || format!("{format} needs each sample's time, and this {} input has none", self.profile.format);
        if self.profile.holds.times { Ok(()) } else { Err(Error::Unavailable(why())) }
    }
}

/// Files by their paths within a folder.
pub(crate) type Members = Vec<(PathBuf, Vec<u8>)>;

#[derive(Clone, Copy)]
enum Writer {
    File(fn(&Job<'_>, Sink<'_>) -> Result<Account, Error>),
    Folder(fn(&Job<'_>) -> Result<(Members, Account), Error>),
}

/// A format that can be written.
#[derive(Clone, Copy)]
pub struct OutputFormat {
    name: &'static str,
    /// The first is the one written.
    extensions: &'static [&'static str],
    writer: Writer,
    holds_all_events: bool,
    is_text: bool,
    /// What it has no place for, if `convert` should say so.
    leaves_out: Option<&'static str>,
}

impl PartialEq for OutputFormat {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

const TIMES_AND_PROCESSES: Option<&str> = Some("times, CPUs, processes and threads");

impl OutputFormat {
    /// A flame graph.
    pub const FLAME: Self = Self::text("flame", &["svg"], flame::write);
    /// Folded stacks.
    pub const FOLDED: Self = Self::text("folded", &["folded", "collapsed"], folded::write);
    /// A Sysprof capture.
    pub const SYSPROF: Self = Self { is_text: false, ..Self::text("sysprof", &["syscap"], sysprof::write) };

    /// Every format.
    pub const ALL: &[Self] = &[
        Self::FLAME,
        Self::FOLDED,
        Self::SYSPROF,
        Self {
            is_text: false,
            ..Self::text("pprof", &["pb.gz", "pprof"], pprof::write).all_events(Some("times"))
        },
        Self::text("firefox", &["json"], firefox::write),
        Self::text("perf-script", &["perf.txt", "perf"], perf_script::write),
        Self::text("callgraph", &["callgraph", "graph"], callgraph::write).all_events(TIMES_AND_PROCESSES),
        Self::text("callgrind", &["callgrind"], callgrind::write).all_events(TIMES_AND_PROCESSES),
        Self {
            name: "gprof",
            extensions: &["gmon"],
            writer: Writer::Folder(gprof::write),
            holds_all_events: true,
            is_text: false,
            leaves_out: Some("times, CPUs, processes, threads and calls between files"),
        },
        Self {
            is_text: false,
            ..Self::text("pmclog", &["filtered.pmc", "pmc"], pmclog::write).all_events(None)
        },
    ];

    const fn text(
        name: &'static str,
        extensions: &'static [&'static str],
        write: fn(&Job<'_>, Sink<'_>) -> Result<Account, Error>,
    ) -> Self {
        Self {
            name,
            extensions,
            writer: Writer::File(write),
            holds_all_events: false,
            is_text: true,
            leaves_out: None,
        }
    }

    const fn all_events(self, leaves_out: Option<&'static str>) -> Self {
        Self { holds_all_events: true, leaves_out, ..self }
    }

    /// The format that a file's name implies.
    pub fn of_path(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_string_lossy().to_lowercase();
        let by_extension =
            |format: &Self| format.extensions.iter().any(|end| name.ends_with(&format!(".{end}")));
        let name_if_callgrind = name.starts_with("callgrind.out").then_some("callgrind");
        Self::ALL
            .iter()
            .copied()
            .find(|format| by_extension(format) || Some(format.name) == name_if_callgrind)
    }

    /// Its name on the command line.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What its files' names end in, without the first dot.
    pub fn extension(&self) -> &'static str {
        self.extensions[0]
    }

    /// Whether one output keeps several events apart. Otherwise a view must have one event.
    pub fn holds_all_events(&self) -> bool {
        self.holds_all_events
    }

    /// Whether it can be shown on a terminal.
    pub fn is_text(&self) -> bool {
        self.is_text
    }

    /// Whether it is a folder of files, made by [`Self::write_folder`].
    pub fn is_folder(&self) -> bool {
        matches!(self.writer, Writer::Folder(_))
    }

    /// Writes the samples that `view` keeps. After an error, `sink` may hold part of the output.
    pub fn write(
        &self,
        imported: &Imported,
        view: &View,
        options: &ExportOptions,
        sink: Sink<'_>,
    ) -> Result<Account, Error> {
        let Writer::File(write) = self.writer else {
            return Err(Error::Unavailable(format!("{} output is a folder", self.name)));
        };
        if view.events.len() > 1 && !self.holds_all_events {
            return Err(Error::Unavailable(format!("{} output holds one event", self.name)));
        }
        let account = write(&Job { imported, profile: &imported.profile, view, options }, sink)?;
        Ok(self.noting_omissions(account, &imported.profile))
    }

    /// Returns the files of a folder format, with paths that stay inside the folder.
    pub fn write_folder(
        &self,
        imported: &Imported,
        view: &View,
        options: &ExportOptions,
    ) -> Result<(Members, Account), Error> {
        let Writer::Folder(write) = self.writer else {
            return Err(Error::Unavailable(format!("{} output is one file", self.name)));
        };
        let (members, account) = write(&Job { imported, profile: &imported.profile, view, options })?;
        Ok((members, self.noting_omissions(account, &imported.profile)))
    }

    fn noting_omissions(&self, mut account: Account, profile: &Profile) -> Account {
        if let Some(what) = self.leaves_out.filter(|_| profile.holds.times) {
            account.diagnostics.push(Diagnostic::note(format!("{} output leaves out {what}", self.name)));
        }
        account
    }
}

/// A name from a profile, made fit to be part of a file's name.
pub fn file_name_part(name: &str) -> String {
    let safe = |c: char| if c.is_ascii_alphanumeric() || "._-+".contains(c) { c } else { '_' };
    let part: String = name.chars().take(100).map(safe).collect();
    if part.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_') { part } else { format!("_{part}") }
}
