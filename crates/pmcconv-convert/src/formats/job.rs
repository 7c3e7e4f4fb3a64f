//! What an exporter is asked to write.

use super::flame::options::FlameOptions;
use super::format_options::FormatOptions;
use super::imported::Imported;
use crate::advice::Advice;
use pmcconv_model::{Error, Event, Profile, View};

/// What a caller can tell an exporter.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ExportOptions {
    /// For flame graphs.
    pub flame: FlameOptions,
    /// What a picture says of where it came from.
    pub caption: Caption,
    /// The options of any other single format.
    pub formats: FormatOptions,
    /// The caller's words for what to do about a diagnostic, for the outputs that hold those.
    pub advice: Advice,
}

/// The context that a picture carries, in the caller's words.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Caption {
    /// The input's name, or for a comparison the old one's and then the new one's.
    pub inputs: Vec<String>,
    /// The filters, such as `--cpu 3` and `--no-idle`.
    pub filters: Vec<String>,
}

/// What an exporter is asked to write.
pub(crate) struct Job<'a> {
    pub imported: &'a Imported,
    /// The profile of `imported`, which is all that most exporters need.
    pub profile: &'a Profile,
    pub view: &'a View,
    pub options: &'a ExportOptions,
}

impl<'a> Job<'a> {
    pub fn new(imported: &'a Imported, view: &'a View, options: &'a ExportOptions) -> Self {
        Self { imported, profile: &imported.profile, view, options }
    }

    /// Returns the event to write, for the formats that hold only one.
    pub fn event(&self) -> Option<&Event> {
        self.view.events.first().map(|id| &self.profile.events[id.index()])
    }

    /// Fails if the samples have no times. The message calls the output `output`.
    pub fn needs_times(&self, output: &str) -> Result<(), Error> {
        if self.profile.holds.times {
            return Ok(());
        }
        let input = self.profile.format;
        Err(Error::Unavailable(format!("{output} needs each sample's time, and this {input} input has none")))
    }
}
