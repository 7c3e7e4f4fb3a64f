//! pprof's gzipped protobuf: reading it, writing it, and fitting it to a profile store.

mod columns;
mod encode;
mod gzip;
mod labels;
mod location_ids;
mod proto;
pub(crate) mod read;
mod samples;
pub(crate) mod store;
mod store_names;
mod tables;

use crate::formats::job::Job;
use crate::sink::Sink;
use columns::ValueColumns;
use encode::Encoder;
use labels::Labels;
use pmcconv_model::{Account, Detail, Error};

pub(crate) fn write(job: &Job<'_>, sink: Sink<'_>) -> Result<Account, Error> {
    let columns = ValueColumns::new(job.profile, job.view);
    let encoder = Encoder::new(job.profile, &columns, Labels::All, Detail::Address)?;
    encoder.write(&encoder.stacks.rows, job.profile.started, sink)?;
    Ok(encoder.stacks.into_account())
}
