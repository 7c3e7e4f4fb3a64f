//! Parquet: one wide table of samples, for a query engine to read together with other hosts' tables.
//!
//! The options are there in every build, and the writer only with the Cargo feature `parquet`.

pub(crate) mod options;
mod schema;
#[cfg(feature = "parquet")]
mod writer;

#[cfg(feature = "parquet")]
pub(crate) use writer::write;

#[cfg(not(feature = "parquet"))]
pub(crate) fn write(
    _job: &crate::formats::job::Job<'_>,
    _sink: crate::sink::Sink<'_>,
) -> Result<pmcconv_model::Account, pmcconv_model::Error> {
    let reason = "this build cannot write Parquet, because it was made without the Cargo feature `parquet`";
    Err(pmcconv_model::Error::Unavailable(reason.into()))
}
