//! Every record or frame of an input, as text or JSON lines.

mod capture;
mod log;
mod samples;

use crate::import::sysprof::scan;
use crate::kept::KeptRecords;
use crate::{ImportOptions, Imported, Input, InputFormat, Sink, import};
use pmcconv_model::{Account, Diagnostic, Error, EventId, View, near_names, printable};
use serde_json::Value;
use std::io::{self, BufWriter, Write};

/// The form of a dump.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DumpStyle {
    /// For a log, what `pmcstat -R` prints.
    Text,
    /// An object a line, with times and offsets.
    Json,
}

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
            let (kept, account) = KeptRecords::find(imported, view)?;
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

fn text(bytes: &[u8]) -> String {
    printable(&String::from_utf8_lossy(bytes)).into_owned()
}

/// Addresses are strings, since many JSON readers keep only 53 bits of a number.
fn hex(value: u64) -> Value {
    format!("{value:#x}").into()
}

/// Writes the fields of several objects as one line: JSON, or the first value and then `key=value`.
fn write_line(sink: &mut impl Write, style: DumpStyle, objects: [Value; 2]) -> io::Result<()> {
    for (index, (key, value)) in objects.iter().filter_map(Value::as_object).flatten().enumerate() {
        match (style, index) {
            (DumpStyle::Json, _) => write!(sink, "{}\"{key}\":", if index == 0 { "{" } else { "," })?,
            (DumpStyle::Text, 0) => {
                write!(sink, "{:<9}", value.as_str().unwrap_or_default())?;
                continue;
            }
            (DumpStyle::Text, _) => write!(sink, " {key}=")?,
        }
        serde_json::to_writer(&mut *sink, value)?;
    }
    sink.write_all(if style == DumpStyle::Json { b"}\n" } else { b"\n" })
}
