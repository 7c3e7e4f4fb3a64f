//! What the registry knows of a format.

use super::dump::job::{DumpJob, DumpSink};
use super::import_options::{ImportOptions, InputFormat, ReadingOption};
use super::job::Job;
use crate::input::store::Store;
use crate::sink::{Members, Sink};
use pmcconv_model::{Account, Diagnostic, Error, Profile};
use std::fmt;

/// All that is known of one format.
pub(super) struct Format {
    /// The short name by which users choose it.
    pub name: &'static str,
    /// A few words for a list of formats.
    pub description: &'static str,
    pub importer: Option<Importer>,
    pub exporter: Option<Exporter>,
}

/// Answers a question about an input from its first bytes.
pub(super) type HeadTest = fn(&[u8]) -> bool;

pub(super) const ALWAYS: HeadTest = |_| true;

/// Writes a format's own records, and returns what it noticed.
pub(super) type Dumper = fn(DumpJob<'_>, &mut DumpSink<'_>) -> Result<Vec<Diagnostic>, Error>;

/// How a format is read.
pub(super) struct Importer {
    /// Without this, the format is read only when the caller names it.
    pub detection: Option<Detection>,
    pub read: fn(&Store, &ImportOptions) -> Result<Profile, Error>,
    /// Without this, a dump lists the samples of the profile.
    pub dump: Option<Dumper>,
    /// The shared options that `read` acts on.
    pub takes: &'static [ReadingOption],
}

/// How a format is told from others, and what the search of a folder makes of it.
pub(super) struct Detection {
    pub recognises: HeadTest,
    /// What a message calls such an input, as in "it is no hwpmc log".
    pub noun: &'static str,
    /// Whether a search that was not asked for this format takes an input that is recognised. Without
    /// this, such a search does not know the format. A new format has none, so that scripts which convert
    /// a folder keep doing the same.
    pub is_taken_by_search: Option<HeadTest>,
    /// Whether an input that is recognised could be an earlier output, which a search passes over.
    pub may_be_an_output: HeadTest,
    /// A file with one of these extensions was meant to be a profile, even if it is empty or unreadable.
    pub usual_extensions: &'static [&'static str],
}

/// How a format is written.
pub(super) struct Exporter {
    pub write: Writer,
    /// The endings of file names that imply the format. The first is given to outputs.
    pub extensions: &'static [&'static str],
    /// The beginnings of file names that imply the format.
    pub prefixes: &'static [&'static str],
    /// Whether one output keeps several events apart.
    pub holds_all_events: bool,
    /// What the format has no place for, if users would not expect that and so get a note.
    pub leaves_out: Option<&'static str>,
    /// See [`crate::OutputFormat::loss_rank`].
    pub loss_rank: u8,
}

type WriteFile = fn(&Job<'_>, Sink<'_>) -> Result<Account, Error>;

/// The function that writes a format, by the kind of thing that it makes.
#[derive(Clone, Copy)]
pub(super) enum Writer {
    Text(WriteFile),
    Binary(WriteFile),
    Folder(fn(&Job<'_>) -> Result<(Members, Account), Error>),
}

impl Exporter {
    /// Describes a format that holds one event, and needs no note of what it leaves out.
    pub const fn new(write: Writer, extensions: &'static [&'static str]) -> Self {
        Self { write, extensions, prefixes: &[], holds_all_events: false, leaves_out: None, loss_rank: 0 }
    }
}

impl InputFormat {
    pub(super) const fn of(format: &Format) -> Self {
        assert!(format.importer.is_some(), "an input format needs an importer");
        Self { name: format.name }
    }
}

/// A format that can be written.
#[derive(Clone, Copy)]
pub struct OutputFormat {
    pub(super) format: &'static Format,
    pub(super) exporter: &'static Exporter,
}

impl OutputFormat {
    pub(super) const fn of(format: &'static Format) -> Self {
        Self { format, exporter: format.exporter.as_ref().expect("an output format needs an exporter") }
    }
}

impl PartialEq for OutputFormat {
    fn eq(&self, other: &Self) -> bool {
        self.format.name == other.format.name
    }
}

impl Eq for OutputFormat {}

impl fmt::Debug for OutputFormat {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("OutputFormat").field("name", &self.format.name).finish()
    }
}
