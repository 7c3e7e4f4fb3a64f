//! Parquet: one wide table of samples, for a query engine to read together with other hosts' tables.

pub(crate) mod options;
mod schema;

use crate::formats::job::Job;
use crate::sink::Sink;
use pmcconv_model::{Account, Error};

pub(crate) fn write(_: &Job<'_>, _: Sink<'_>) -> Result<Account, Error> {
    Err(Error::Unavailable("this build cannot write Parquet: it lacks the Cargo feature `parquet`".into()))
}
