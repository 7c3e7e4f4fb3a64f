//! A whole profile as one HTML page.
//!
//! `collect` reads the samples into `bins`, `tracks`, `frames` and a `tree`. `budget` chooses how much of
//! that fits in the file, from the `steps` of time and by merging `rare` stacks. `meta` and `sections`
//! encode it, and `page` puts it together with the script that `bundle` makes of the folder `explorer`.

mod bins;
mod budget;
mod bundle;
mod bursts;
mod collect;
mod frames;
mod meta;
pub(crate) mod options;
mod page;
mod rare;
mod sections;
mod steps;
#[cfg(test)]
mod tests;
mod tracks;
mod tree;

use super::flame::ComparedRuns;
use super::job::{ExportOptions, Job};
use crate::sink::Sink;
use meta::Request;
use pmcconv_model::{Account, Error, Profile, View};

pub(crate) fn write(job: &Job<'_>, sink: Sink<'_>) -> Result<Account, Error> {
    let &Job { profile, view, options, .. } = job;
    write_page(&Request { profile, view, options, html: options.formats.get(), comparison: None }, sink)
}

/// Writes a page that compares the runs that are the events of `view`.
pub(crate) fn write_comparison(
    profile: &Profile,
    view: &View,
    runs: &ComparedRuns,
    options: &ExportOptions,
    sink: Sink<'_>,
) -> Result<Account, Error> {
    let html = options.formats.get();
    write_page(&Request { profile, view, options, html, comparison: Some(runs) }, sink)
}

fn write_page(request: &Request<'_>, sink: Sink<'_>) -> Result<Account, Error> {
    if request.view.events.is_empty() {
        return Err(Error::Unavailable("an HTML page needs an event to show".into()));
    }
    let mut collected = collect::collect(request.profile, request.view, request.html.max_size)?;
    let draft = budget::fit(request, &mut collected)?;
    sink.write_all(&draft.html)?;
    let mut account = collected.account;
    account.diagnostics.extend(draft.coarsened);
    Ok(account)
}
