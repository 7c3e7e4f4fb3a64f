//! The dumpers of logs and captures, in the form that the registry takes.

use super::job::{DumpJob, DumpRecords, DumpSink};
use crate::formats::sysprof::dump as capture;
use pmcconv_model::{Diagnostic, Error};

pub(crate) fn dump_capture(job: DumpJob<'_>, sink: &mut DumpSink<'_>) -> Result<Vec<Diagnostic>, Error> {
    match job.records {
        DumpRecords::All(input) => capture::write(input.into_stream(), None, job.style, sink),
        DumpRecords::Filtered { store, kept } => capture::write(store.reader(0), Some(kept), job.style, sink),
    }
}
