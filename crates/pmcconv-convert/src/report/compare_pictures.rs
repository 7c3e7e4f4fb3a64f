//! Flame graphs and pages that compare two events, or old runs with new ones.

use super::by::By;
use super::compare::{Change, Changes, Measure, RowChange, two_events};
use crate::formats::flame::options::FlameOptions;
use crate::formats::flame::{self, ComparedRuns, Comparison, FoundChange};
use crate::formats::html;
use crate::formats::job::ExportOptions;
use crate::sink::Sink;
use pmcconv_model::{Account, Detail, Error, Profile, View, tally};

/// Draws the view's two events as one flame graph. Each is taken as one run: see [`runs_graph`].
pub fn comparison_graph(
    profile: &Profile,
    view: &View,
    how: Comparison,
    options: &FlameOptions,
    sink: Sink<'_>,
) -> Result<(), Error> {
    let options = ExportOptions { flame: options.clone(), ..ExportOptions::default() };
    comparison_graph_with(profile, view, how, &options, sink)
}

/// Draws what [`comparison_graph`] draws, with the caption and the advice of `options` in its heading.
pub fn comparison_graph_with(
    profile: &Profile,
    view: &View,
    how: Comparison,
    options: &ExportOptions,
    sink: Sink<'_>,
) -> Result<(), Error> {
    two_events(view)?;
    match measure_of(how) {
        Some(measure) => runs_graph(profile, view, &one_run_a_side(profile, view, measure)?, options, sink),
        None => flame::write_ratio(profile, view, options, sink),
    }
}

/// Writes an HTML page that compares the view's first event, as the old side, with its second.
/// A page shows changes, so [`Comparison::Ratio`] is refused.
pub fn comparison_page(
    profile: &Profile,
    view: &View,
    how: Comparison,
    options: &ExportOptions,
    sink: Sink<'_>,
) -> Result<Account, Error> {
    two_events(view)?;
    let measure = measure_of(how).ok_or_else(|| {
        Error::Unavailable("an HTML page shows changes, and not the ratio of two events".into())
    })?;
    runs_page(profile, view, &one_run_a_side(profile, view, measure)?, options, sink)
}

/// Draws old runs against new ones as a flame graph. The view has one event for each run, the old runs'
/// first, and `changes` compares the same runs by function.
///
/// A frame has a colour only where `changes` has a verdict. With too few runs for verdicts, what is
/// beyond sampling error has a pale colour.
pub fn runs_graph(
    profile: &Profile,
    view: &View,
    changes: &Changes,
    options: &ExportOptions,
    sink: Sink<'_>,
) -> Result<(), Error> {
    let runs = compared_runs(view, changes)?;
    flame::write_comparison(profile, view, &tally(profile, view, Detail::Kind)?, &runs, options, sink)
}

/// Writes the comparison of [`runs_graph`] as an HTML page.
pub fn runs_page(
    profile: &Profile,
    view: &View,
    changes: &Changes,
    options: &ExportOptions,
    sink: Sink<'_>,
) -> Result<Account, Error> {
    html::write_comparison(profile, view, &compared_runs(view, changes)?, options, sink)
}

/// A ratio is no change, so it has no measure.
fn measure_of(how: Comparison) -> Option<Measure> {
    match how {
        Comparison::Shares => Some(Measure::Shares),
        Comparison::Counts => Some(Measure::Counts),
        Comparison::Ratio => None,
    }
}

fn one_run_a_side(profile: &Profile, view: &View, measure: Measure) -> Result<Changes, Error> {
    let (changes, _) = Changes::of_two_events(profile, view, By::Function, measure)?;
    Ok(changes)
}

pub(super) fn compared_runs(view: &View, changes: &Changes) -> Result<ComparedRuns, Error> {
    let [old_run_count, new_run_count] = changes.run_counts();
    if old_run_count + new_run_count != view.events.len() {
        return Err(Error::Unavailable(
            "a picture of runs needs one event for each run of both sides".into(),
        ));
    }
    if changes.rows().first().is_some_and(|row| changes.function(&row.name).is_none()) {
        return Err(Error::Unavailable("a picture of runs needs their changes by function".into()));
    }
    let has_verdicts = changes.has_enough_runs();
    let beyond_noise = |change: &Change| {
        let is_found = if has_verdicts { change.has_verdict() } else { change.is_beyond_sampling_error };
        is_found.then(|| change.difference())
    };
    let found = |row: &RowChange| {
        let found =
            FoundChange { own: beyond_noise(&row.own), total: row.total.as_ref().and_then(beyond_noise) };
        (found.own.is_some() || found.total.is_some()).then(|| (row.name.clone(), found))
    };
    let measure = changes.measure();
    let work = if measure == Measure::Shares { None } else { Some(measure.work()) };
    Ok(ComparedRuns {
        old_run_count,
        runs_with_samples: changes.runs_with_samples(),
        work,
        has_verdicts,
        changes: changes.rows().iter().filter_map(found).collect(),
    })
}
