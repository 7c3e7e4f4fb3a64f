//! A whole profile as one HTML page.

pub(crate) mod options;

use super::flame::Comparison;
use super::job::{ExportOptions, Job};
use crate::sink::Sink;
use pmcconv_model::{Account, Error, Profile, View};

pub(crate) fn write(_: &Job<'_>, _: Sink<'_>) -> Result<Account, Error> {
    Err(Error::Unavailable("html output cannot be written yet".into()))
}

pub(crate) fn write_comparison(
    _: &Profile,
    _: &View,
    _: Comparison,
    _: &ExportOptions,
    _: Sink<'_>,
) -> Result<Account, Error> {
    Err(Error::Unavailable("html output cannot be written yet".into()))
}
