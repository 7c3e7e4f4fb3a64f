//! The flame graph or flame chart of one event.

use super::appearance::Appearance;
use super::chart::{SampledTree, tree_in_time_order};
use super::colour;
use super::context::Context;
use super::draw::{Heading, draw};
use super::file_colours::{FileColours, path_of};
use super::options::{Colouring, FlameOrder};
use crate::formats::job::Job;
use crate::sink::Sink;
use crate::units;
use pmcconv_model::{
    Account, Amount, CallLabel, CallTree, CallValue, Diagnostic, Error, Event, Frame, Row, tally,
};

pub(crate) fn write(job: &Job<'_>, sink: Sink<'_>) -> Result<Account, Error> {
    let options = &job.options.flame;
    let is_chart = options.order == FlameOrder::Time;
    let SampledTree { tree, frames, mut account } =
        if is_chart { tree_in_time_order(job)? } else { merged_tree(job)? };
    let event = match job.event() {
        Some(event) if tree.total().width > 0 => event,
        _ => return Err(nothing_to_draw(job, &account)),
    };

    let heading = Heading {
        title: if is_chart { "Flame Chart" } else { "Flame Graph" },
        subtitle: subtitle(job, event, account.kept[job.view.events[0].index()]),
        unit: job.view.weight.unit(event).into(),
    };
    let mut context = Context::new(job.profile, &account, job.options);
    if options.palette.0 == Colouring::Files {
        let colours = FileColours::new(job.profile, &tree, &frames);
        if colours.knows_no_file() {
            account
                .diagnostics
                .push(Diagnostic::warning("no frame has a known file, so all have the same colour"));
        }
        context.legend = colours.legend();
        draw(tree, by_label(|label| colours.appearance(label)), &heading, &context, options, sink)?;
    } else {
        let appearance = |label: CallLabel<'_>| {
            let mut appearance = Appearance::new(label, &frames);
            if options.palette.0 == Colouring::Modes {
                appearance.colour = Some(colour::by_kind(&appearance.text, appearance.kind));
            }
            appearance
        };
        draw(tree, by_label(appearance), &heading, &context, options, sink)?;
    }
    // Freeing millions of frames takes a while, and the caller need not wait for it.
    rayon::spawn(|| drop(frames));
    Ok(account)
}

fn by_label(appearance: impl Fn(CallLabel<'_>) -> Appearance) -> impl FnOnce(&CallTree) -> Vec<Appearance> {
    move |tree| tree.nodes().iter().map(|node| appearance(tree.label(node))).collect()
}

fn merged_tree(job: &Job<'_>) -> Result<SampledTree, Error> {
    let options = &job.options.flame;
    let mut stacks = tally(job.profile, job.view, options.detail())?;
    let tree = if options.palette.0 == Colouring::Files {
        let path = |frame: &Frame| path_of(job.profile, frame);
        let weight = |row: &Row| CallValue::of_width(row.amount.weight);
        CallTree::with_frames_joined(&stacks, options.call_tree_options(), path, weight)
    } else {
        CallTree::new(&stacks, options.call_tree_options())
    };
    let frames = std::mem::take(&mut stacks.frames);
    Ok(SampledTree { tree, frames, account: stacks.into_account() })
}

/// Says what was drawn, as in `cycles: 120 of 4466 samples in 3.02 s, weighing 7864320 events`.
fn subtitle(job: &Job<'_>, event: &Event, kept: Amount) -> String {
    let mut text = units::kept_samples(event, kept.samples);
    let time = units::kept_time(job.profile, job.view);
    if let Some(duration) = units::duration(job.profile, time.end.saturating_sub(time.start)) {
        text += &format!(" in {duration}");
    }
    let weight_unit = job.view.weight.unit(event);
    if weight_unit != event.unit || event.is_sized {
        text += &format!(", weighing {} {weight_unit}", kept.weight);
    }
    text
}

/// An error returns no account, so its message includes the diagnostics that may explain it.
fn nothing_to_draw(job: &Job<'_>, account: &Account) -> Error {
    let advice = &job.options.advice;
    let samples = job.event().map_or(0, |event| event.samples);
    let mut message = if samples == 0 {
        match advice.why_empty(job.profile) {
            Some(reason) => format!("there are no samples to draw: {reason}"),
            None => "there are no samples to draw".into(),
        }
    } else if account.kept.iter().any(|kept| kept.samples > 0) {
        "the samples that were kept weigh nothing".into()
    } else {
        format!("the filters kept 0 of {samples} samples, so there is nothing to draw")
    };
    for diagnostic in &account.diagnostics {
        message += &format!("; {}", advice.explain(diagnostic));
    }
    Error::Unavailable(message)
}
