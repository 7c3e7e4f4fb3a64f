//! An opened profile, and what can be made of it.

use crate::defaults::default_groups;
use crate::error::Error;
use crate::page::Origin;
use crate::{advice, events};
use pmcconv_convert::report::{self, By, Table};
use pmcconv_convert::{ExportOptions, Imported, OutputFormat};
use pmcconv_model::{Account, Detail, Diagnostic, EventId, Stacks, View, tally};
use std::io::Write;

/// A profile that a [`crate::Reader`] opened, or one made [`From`] tables of your own.
#[derive(Debug)]
pub struct Profile {
    imported: Imported,
    /// The input's name, for errors and for a picture's heading.
    name: Option<String>,
    origin: Origin,
}

impl From<pmcconv_model::Profile> for Profile {
    fn from(tables: pmcconv_model::Profile) -> Self {
        Self::new(tables.into(), None, Origin::default())
    }
}

impl Profile {
    pub(crate) fn new(imported: Imported, name: Option<String>, origin: Origin) -> Self {
        Self { imported, name, origin }
    }

    /// Its events, processes, threads, files, counters and marks.
    pub fn model(&self) -> &pmcconv_model::Profile {
        &self.imported.profile
    }

    /// What was noticed while reading it.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.model().diagnostics
    }

    /// Finds an event by its name or its id, for [`View::events`].
    pub fn event(&self, name: &str) -> Result<EventId, Error> {
        self.naming_input(events::find(self.model(), name))
    }

    /// The default view: every sample of the first event that has any, grouped by process.
    pub fn view(&self) -> View {
        let mut view = View::default();
        view.events.extend(events::first_sampled(self.model()));
        view.group_by = default_groups(self.model());
        view
    }

    /// Writes the default view, or every event if the format keeps several apart.
    /// After an error, `out` may hold part of the output.
    pub fn write(&self, format: OutputFormat, out: impl Write + Send) -> Result<Account, Error> {
        let mut view = self.view();
        if format.holds_all_events() {
            view.events = events::sampled(self.model());
        }
        self.write_view(format, &view, out)
    }

    /// Writes the samples that `view` keeps.
    pub fn write_view(
        &self,
        format: OutputFormat,
        view: &View,
        out: impl Write + Send,
    ) -> Result<Account, Error> {
        self.write_with(format, view, &self.export_options(), out)
    }

    /// The options that [`Self::write`] uses, to change and give to [`Self::write_with`].
    pub fn export_options(&self) -> ExportOptions {
        let mut options = advice::export_options();
        options.caption.inputs.extend(self.name.clone());
        options
    }

    /// Writes the samples that `view` keeps, with options such as a flame graph's title.
    pub fn write_with(
        &self,
        format: OutputFormat,
        view: &View,
        options: &ExportOptions,
        mut out: impl Write + Send,
    ) -> Result<Account, Error> {
        let mut options = options.clone();
        self.origin.clone().describe_in(&mut options, self.model(), view);
        let account = self.naming_input(format.write(&self.imported, view, &options, &mut out))?;
        out.flush()?;
        Ok(account)
    }

    /// Adds up the samples that `view` keeps by stack.
    pub fn stacks(&self, view: &View) -> Result<Stacks, Error> {
        self.naming_input(tally(self.model(), view, Detail::Function))
    }

    /// Makes the table of self and total shares that `pmcconv report` prints.
    pub fn table(&self, view: &View, by: By) -> Result<Table, Error> {
        let (table, _account) = self.naming_input(report::shares(self.model(), view, by))?;
        Ok(table)
    }

    fn naming_input<T>(&self, result: Result<T, pmcconv_model::Error>) -> Result<T, Error> {
        result.map_err(|cause| Error::new(self.name.as_deref(), cause))
    }
}
