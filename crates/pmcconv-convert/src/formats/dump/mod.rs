//! Every record or frame of an input, as text or JSON lines.

pub(crate) mod job;
pub(crate) mod line;
mod samples;

use super::import_options::{ImportOptions, InputFormat};
use super::imported::{Imported, StoredInput};
use super::input_format::import;
use super::record_filter::RecordFilter;
use super::sysprof;
use crate::input::Input;
use crate::sink::Sink;
use job::{DumpJob, DumpRecords};
use line::DumpStyle;
use pmcconv_model::{Account, Diagnostic, Error, EventId, View};
use std::io::{BufWriter, Write};

const BUFFER_LEN: usize = 64 << 10;

/// Writes the records of a log or the frames of a capture as they are read, and the samples of any
/// other format. Returns what was noticed.
pub fn dump(
    input: Input,
    options: &ImportOptions,
    style: DumpStyle,
    sink: Sink<'_>,
) -> Result<Vec<Diagnostic>, Error> {
    let format = InputFormat::choose(&input, options)?;
    let mut sink = BufWriter::with_capacity(BUFFER_LEN, sink);
    let diagnostics = if let Some(dump_records) = format.importer().dump {
        dump_records(DumpJob { records: DumpRecords::All(input), options, style }, &mut sink)?
    } else {
        let profile = import(input, options)?.profile;
        let mut view = View::default();
        view.events = (0..profile.events.len()).map(EventId::at).collect();
        let account = samples::write(&profile, &view, style, &mut sink)?;
        [profile.diagnostics, account.diagnostics].concat()
    };
    sink.flush()?;
    Ok(diagnostics)
}

/// Like [`dump`], with only the samples that `view` keeps.
pub fn dump_filtered(
    imported: &Imported,
    view: &View,
    style: DumpStyle,
    sink: Sink<'_>,
) -> Result<Account, Error> {
    let mut sink = BufWriter::with_capacity(BUFFER_LEN, sink);
    let account = if let Some(StoredInput { format, store }) = &imported.input
        && let Some(dump_records) = format.importer().dump
    {
        let (kept, account) = RecordFilter::find(imported, view)?;
        let records = DumpRecords::Filtered { store, kept: &kept };
        // What the dumper notices is dropped, because the profile has the same diagnostics.
        dump_records(DumpJob { records, options: &imported.options, style }, &mut sink)?;
        account
    } else {
        samples::write(&imported.profile, view, style, &mut sink)?
    };
    sink.flush()?;
    Ok(account)
}

/// Returns a file that is embedded in a capture. One stored as `PATH.gz` is unpacked for `PATH`.
pub fn extract(input: Input, path: &[u8]) -> Result<Vec<u8>, Error> {
    let (store, _) = input.into_store()?;
    sysprof::extract(&store, path)
}
