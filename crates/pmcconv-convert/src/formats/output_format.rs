//! Choosing an output format, and writing a profile in it.

use super::entry::{OutputFormat, Writer};
use super::imported::Imported;
use super::job::{ExportOptions, Job};
use crate::sink::{Members, Sink};
use pmcconv_model::{Account, Diagnostic, Error, Profile, View};
use std::path::Path;

impl OutputFormat {
    /// Returns the format that a file's name implies.
    pub fn of_path(path: &Path) -> Option<Self> {
        let file_name = path.file_name()?.to_string_lossy().to_lowercase();
        Self::ALL.iter().copied().find(|format| format.is_implied_by(&file_name))
    }

    fn is_implied_by(&self, file_name: &str) -> bool {
        self.exporter.extensions.iter().any(|extension| file_name.ends_with(&format!(".{extension}")))
            || self.exporter.prefixes.iter().any(|prefix| file_name.starts_with(prefix))
    }

    /// Returns the format's short name, such as `flame`.
    pub fn name(&self) -> &'static str {
        self.format.name
    }

    /// Returns a few words that say what the format is.
    pub fn description(&self) -> &'static str {
        self.format.description
    }

    /// Returns what its files' names end in, without the first dot.
    pub fn extension(&self) -> &'static str {
        self.exporter.extensions[0]
    }

    /// Whether one output keeps several events apart. Otherwise a view must have one event.
    pub fn holds_all_events(&self) -> bool {
        self.exporter.holds_all_events
    }

    /// Whether it can be shown on a terminal.
    pub fn is_text(&self) -> bool {
        matches!(self.exporter.write, Writer::Text(_))
    }

    /// Whether it is a folder of files, made by [`Self::write_folder`].
    pub fn is_folder(&self) -> bool {
        matches!(self.exporter.write, Writer::Folder(_))
    }

    /// Ranks the formats that the search of a folder takes unasked by how much of a profile they lose. Of
    /// two files that differ only in their extension, the one with the higher rank was probably made from
    /// the other. Any other format has the rank 0.
    pub fn loss_rank(&self) -> u8 {
        self.exporter.loss_rank
    }

    /// Writes the samples that `view` keeps. After an error, `sink` may hold part of the output.
    pub fn write(
        &self,
        imported: &Imported,
        view: &View,
        options: &ExportOptions,
        sink: Sink<'_>,
    ) -> Result<Account, Error> {
        let (Writer::Text(write) | Writer::Binary(write)) = self.exporter.write else {
            return Err(Error::Unavailable(format!("{} output is a folder", self.name())));
        };
        if view.events.len() > 1 && !self.holds_all_events() {
            return Err(Error::Unavailable(format!("{} output holds one event", self.name())));
        }
        let mut account = write(&Job::new(imported, view, options), sink)?;
        self.note_what_is_left_out(&imported.profile, &mut account);
        Ok(account)
    }

    /// Returns the files of a folder format, with paths that stay inside the folder.
    pub fn write_folder(
        &self,
        imported: &Imported,
        view: &View,
        options: &ExportOptions,
    ) -> Result<(Members, Account), Error> {
        let Writer::Folder(write) = self.exporter.write else {
            return Err(Error::Unavailable(format!("{} output is one file", self.name())));
        };
        let (members, mut account) = write(&Job::new(imported, view, options))?;
        self.note_what_is_left_out(&imported.profile, &mut account);
        Ok((members, account))
    }

    fn note_what_is_left_out(&self, profile: &Profile, account: &mut Account) {
        // An input without times has only stacks and their counts, which every format keeps.
        if let Some(what) = self.exporter.leaves_out
            && profile.holds.times
        {
            account.diagnostics.push(Diagnostic::note(format!("{} output leaves out {what}", self.name())));
        }
    }
}
