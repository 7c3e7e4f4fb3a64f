//! The dumpers of logs and captures, in the form that the registry takes.

use super::job::{DumpJob, DumpRecords, DumpSink};
use super::line::DumpStyle;
use crate::formats::hwpmc::dump as log;
use crate::formats::sysprof::dump as capture;
use pmcconv_model::{Diagnostic, Error};

pub(crate) fn dump_log(job: DumpJob<'_>, sink: &mut DumpSink<'_>) -> Result<Vec<Diagnostic>, Error> {
    let DumpJob { records, options, style } = job;
    match records {
        DumpRecords::All(input) if style == DumpStyle::Json && log::needs_index(input.head()) => {
            let (store, damage) = input.into_store()?;
            let noticed = log::write(store.reader(0), Some(&store), options, None, style, sink)?;
            Ok(damage.into_iter().chain(noticed).collect())
        }
        DumpRecords::All(input) => log::write(input.into_stream(), None, options, None, style, sink),
        DumpRecords::Filtered { store, kept } => {
            log::write(store.reader(0), Some(store), options, Some(kept), style, sink)
        }
    }
}

pub(crate) fn dump_capture(job: DumpJob<'_>, sink: &mut DumpSink<'_>) -> Result<Vec<Diagnostic>, Error> {
    match job.records {
        DumpRecords::All(input) => capture::write(input.into_stream(), None, job.style, sink),
        DumpRecords::Filtered { store, kept } => capture::write(store.reader(0), Some(kept), job.style, sink),
    }
}
