//! A whole profile as one HTML page.
//!
//! `collect` reads the samples into `bins`, `tracks`, `frames` and a `tree`. `budget` chooses how much of
//! that fits in the file, from the `steps` of time and by merging `rare` stacks. `meta` and `sections`
//! encode it, and `page` puts it together with the script that `bundle` makes of the folder `explorer`.
//! `annotations` adds the code of the hottest functions, with `quoted_source` if that is asked for.

mod annotations;
mod bins;
mod budget;
mod bundle;
mod bursts;
mod collect;
mod frames;
mod meta;
pub(crate) mod options;
mod page;
mod quoted_source;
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
use annotations::HotFunctions;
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
    // This comes first, so that its table of stacks can be freed while the page's own are still small.
    let hot_functions = HotFunctions::read(request)?;
    let mut collected = collect::collect(request.profile, request.view, request.html.max_size)?;
    let mut draft = budget::fit(request, &mut collected)?;
    let room = request.html.max_size - draft.size();
    let encoded = hot_functions.map(|functions| functions.encode(request, room)).transpose()?.flatten();

    let mut account = collected.account;
    account.diagnostics.extend(draft.coarsened);
    if let Some(encoded) = encoded {
        // A page need not have this section, so a file that was cut off would go unnoticed if it came last.
        draft.sections.insert(0, encoded.section);
        account.diagnostics.extend(encoded.diagnostics);
    } else if request.html.source.is_some() {
        account.diagnostics.push(quoted_source::no_source());
    }
    page::write(&request.title(), &draft.sections, sink)?;
    Ok(account)
}
