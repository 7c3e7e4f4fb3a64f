//! Every record or frame of an input, as text or JSON lines.

pub(crate) mod line;
mod samples;

use super::hwpmc::dump as log;
use super::sysprof::dump as capture;
use crate::formats::record_filter::RecordFilter;
use crate::formats::sysprof::read::scan;
use crate::{ImportOptions, Imported, Input, InputFormat, Sink, import};
use line::DumpStyle;
use pmcconv_model::{Account, Diagnostic, Error, EventId, View, near_names};
use std::io::{BufWriter, Write};

/// Writes the records of a log or the frames of a capture as they are read, and the samples of any
/// other format. Returns what was noticed.
pub fn dump(
    input: Input,
    options: &ImportOptions,
    style: DumpStyle,
    sink: Sink<'_>,
) -> Result<Vec<Diagnostic>, Error> {
    let (format, mut sink) =
        (options.format.map_or_else(|| input.format(), Ok)?, BufWriter::with_capacity(1 << 16, sink));
    let diagnostics =
        if format == InputFormat::PMCLOG && style == DumpStyle::Json && log::needs_index(input.head()) {
            let (store, broken) = input.into_store()?;
            let found = log::write(store.reader(0), Some(&store), options, None, style, &mut sink)?;
            broken.into_iter().chain(found).collect()
        } else if format == InputFormat::PMCLOG {
            log::write(input.into_stream(), None, options, None, style, &mut sink)?
        } else if format == InputFormat::SYSPROF {
            capture::write(input.into_stream(), None, style, &mut sink)?
        } else {
            let (imported, mut view) = (import(input, options)?, View::default());
            view.events = (0..imported.profile.events.len()).map(EventId::at).collect();
            let account = samples::write(&imported.profile, &view, style, &mut sink)?;
            [imported.profile.diagnostics, account.diagnostics].concat()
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
    let mut sink = BufWriter::with_capacity(1 << 16, sink);
    let account = match &imported.origin {
        Some((format, store)) if [InputFormat::PMCLOG, InputFormat::SYSPROF].contains(format) => {
            let (kept, account) = RecordFilter::find(imported, view)?;
            // The profile has the same diagnostics.
            match *format == InputFormat::PMCLOG {
                true => log::write(
                    store.reader(0),
                    Some(store),
                    &imported.options,
                    Some(&kept),
                    style,
                    &mut sink,
                )?,
                false => capture::write(store.reader(0), Some(&kept), style, &mut sink)?,
            };
            account
        }
        _ => samples::write(&imported.profile, view, style, &mut sink)?,
    };
    sink.flush()?;
    Ok(account)
}

/// Returns a file that is embedded in a capture. One stored as `PATH.gz` is unpacked for `PATH`.
pub fn extract(input: Input, path: &[u8]) -> Result<Vec<u8>, Error> {
    let (store, _) = input.into_store()?;
    let (scan, shown) = (scan::scan(&store)?, String::from_utf8_lossy(path));
    if scan.files.find(path).is_some_and(|file| !file.is_complete) {
        return Err(Error::Invalid(format!("the embedded file {shown} is cut off")));
    }
    scan.extract(&store, path)?.ok_or_else(|| {
        let paths: Vec<_> =
            scan.files.list().iter().map(|file| String::from_utf8_lossy(&file.path)).collect();
        Error::Unavailable(format!(
            "no embedded file is called {shown}{}",
            near_names(&shown, paths.iter().map(|path| &**path))
        ))
    })
}
