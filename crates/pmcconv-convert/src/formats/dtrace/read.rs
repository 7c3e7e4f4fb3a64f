//! Reading DTrace's stack aggregations. Each aggregation becomes an event.

use super::entries::{Entry, Leftovers, for_each_entry};
use super::frame::{Frame, InlineChain, kernel_depth};
use super::keys::KeyThreads;
use super::names::respell;
use super::survey::{Aggregation, Survey};
use super::syntax::{LineKind, split_keys};
use super::unit::stated_unit;
use crate::builder::name_table::NewFrame;
use crate::builder::new_sample::NewSample;
use crate::builder::profile_builder::ProfileBuilder;
use crate::formats::folded;
use crate::formats::import_options::ImportOptions;
use crate::formats::printed_names::respell_names;
use crate::input::store::Store;
use crate::input::text_head::TextHead;
use pmcconv_model::{Diagnostic, DiagnosticKind, Error, Event, Location, NameOrigin, Profile};

pub(crate) const NAME: &str = "dtrace";

/// One stack would take a whole day of a CPU at 997 Hz to get this many samples, so such a value is a sum.
const LEAST_PLAIN_SUM: u64 = 100_000_000;
/// A script or a mail may put this many lines around even the shortest output.
const SPARE_TEXT_LINES: usize = 8;
const SAMPLES: &str = "samples";
const UNKNOWN_UNIT: &str = "units";
const HISTOGRAM_ADVICE: &str = "aggregate with count() or sum(), and not with quantize()";

/// Text is taken for DTrace's if it has dtrace's banner or a stack with a value, and little else.
pub(crate) fn recognises(head: &[u8]) -> bool {
    let mut has_evidence = false;
    let mut is_in_stack = false;
    let mut dtrace_lines = 0;
    let mut text_lines = 0;
    TextHead::new(head).for_each_whole_line(|line| {
        let text = String::from_utf8_lossy(line.text);
        let kind = LineKind::of(&text);
        match kind {
            LineKind::Banner => has_evidence = true,
            LineKind::Message(message) => has_evidence |= message.contains(" matched "),
            LineKind::Numbered { .. } | LineKind::Histogram => has_evidence |= is_in_stack,
            _ => {}
        }
        match kind {
            // Prose has its backticks in pairs.
            LineKind::Frame(frame) if frame.matches('`').count() == 1 || frame.starts_with("0x") => {
                is_in_stack = true;
                dtrace_lines += 1;
            }
            LineKind::Frame(_) if is_in_stack => {}
            LineKind::Frame(_) | LineKind::Text(_) => {
                is_in_stack = false;
                text_lines += 1;
            }
            _ => {
                is_in_stack = false;
                dtrace_lines += 1;
            }
        }
    });
    // DTrace's stacks keep their backticks when they are folded.
    has_evidence && text_lines <= dtrace_lines + SPARE_TEXT_LINES && !folded::detect::recognises(head)
}

pub(crate) fn read(store: &Store, options: &ImportOptions) -> Result<Profile, Error> {
    let survey = Survey::of(store)?;
    if !survey.aggregations.iter().any(|aggregation| aggregation.has_stacks) {
        return Err(why_no_stacks(&survey.leftovers));
    }
    let mut builder = ProfileBuilder::new(NAME).with_mangled_names();
    let mut diagnostics = Vec::new();
    let samples = add_events(&mut builder, &survey.aggregations, options, &mut diagnostics)?;
    let has_threads = survey.aggregations.iter().any(|each| each.has_stacks && each.has_keys);
    let mut threads = KeyThreads::default();
    let mut aggregation_of = survey.aggregation_of.iter();
    for_each_entry(store, |mut entry| {
        let Some(sample) = aggregation_of.next().and_then(|&index| samples[index]) else {
            return Ok(());
        };
        if survey.headings_are_keys
            && let Some(heading) = &entry.heading
        {
            entry.keys.splice(..0, split_keys(heading).into_iter().map(String::from));
        }
        let mut sample = sample.count(entry.value);
        if has_threads {
            sample = sample.thread(threads.thread(&mut builder, &entry.keys, entry.line)?);
        }
        let stack = locate(&mut builder, &entry)?;
        builder.add_sample(sample, stack)
    })?;

    let mut profile = builder.finish();
    for image in &mut profile.images {
        respell_names(image, respell);
    }
    for event in profile.events.iter().filter(|event| event.unit != SAMPLES) {
        profile.facts.push(("unit".into(), format!("{} is in {}, not in samples", event.name, event.unit)));
    }
    profile.diagnostics = warnings_about(survey.leftovers);
    profile.diagnostics.extend(diagnostics.into_iter().chain(survey.doubt).chain(threads.note));
    Ok(profile)
}

/// Adds an event for each aggregation that has stacks, and returns a sample of it. The others get `None`.
fn add_events(
    builder: &mut ProfileBuilder,
    aggregations: &[Aggregation],
    options: &ImportOptions,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Vec<Option<NewSample>>, Error> {
    let is_alone = aggregations.iter().filter(|aggregation| aggregation.has_stacks).count() == 1;
    let mut samples = Vec::new();
    let mut id = 0;
    for aggregation in aggregations {
        let line = aggregation.first_line;
        if !aggregation.has_stacks {
            let message = format!("the aggregation at line {line} has no stacks, and is left out");
            diagnostics.push(Diagnostic::note(message));
            samples.push(None);
            continue;
        }
        id += 1;
        let event = event_of(aggregation, id, is_alone, options);
        if id > 1 && aggregation.heading.is_none() {
            let message =
                format!("another aggregation begins at line {line}, and is the event {}", event.name);
            diagnostics.push(Diagnostic::note(message));
        }
        if event.unit == UNKNOWN_UNIT {
            let message = format!(
                "the values from line {line} are too large to be samples, and DTrace does not say what they \
                 sum. The event needs a name that ends in its unit, such as off-cpu-ns"
            );
            diagnostics.push(Diagnostic::note(message).of_kind(DiagnosticKind::UncertainEventName { id }));
        }
        let period = if event.unit == SAMPLES { options.period.map_or(0, u64::from) } else { 0 };
        samples.push(Some(NewSample::of(builder.add_event(event)?).period(period)));
    }
    Ok(samples)
}

fn event_of(aggregation: &Aggregation, id: u64, is_alone: bool, options: &ImportOptions) -> Event {
    let heading = aggregation.heading.as_deref();
    let unit_in_heading = heading.and_then(stated_unit);
    let unit_in_given_name = options.event_names.get(&id).and_then(|name| stated_unit(name));
    let unit_by_size = if aggregation.greatest_value < LEAST_PLAIN_SUM { SAMPLES } else { UNKNOWN_UNIT };
    let unit = unit_in_given_name.or(unit_in_heading).unwrap_or(unit_by_size);
    let mut event = match heading {
        // The text above a lone aggregation is seldom about it, as with "Hit Ctrl-C to end".
        Some(heading) if !is_alone || unit_in_heading.is_some() => {
            Event::new(heading.trim_matches([':', '=', '-', '*', ' ']))
        }
        _ if is_alone && unit == SAMPLES => Event::new(SAMPLES),
        _ => {
            let mut event = Event::new(if is_alone { "sum".into() } else { format!("aggregation-{id}") });
            event.origin = NameOrigin::Unknown;
            event
        }
    };
    event.id = Some(id);
    event.unit = unit.into();
    event
}

/// Joins an entry's stacks. The kernel's frames are innermost, whichever stack was the first key.
fn locate(builder: &mut ProfileBuilder, entry: &Entry) -> Result<Vec<Location>, Error> {
    let mut locations = Vec::new();
    for stack in &entry.stacks {
        let frames: Vec<_> = stack.iter().map(|text| Frame::parse(text)).collect();
        let kernel_depth = kernel_depth(&frames);
        for (depth, frame) in frames.iter().enumerate() {
            let file = if depth < kernel_depth {
                builder.kernel_file(frame.module)?
            } else {
                builder.user_file(frame.module)?
            };
            let InlineChain { outer, inlined } = frame.split_inlined();
            for name in inlined.into_iter().rev() {
                locations.push(builder.frame(NewFrame::new(file, name).inlined())?);
            }
            locations.push(builder.frame(NewFrame::new(file, outer))?);
        }
    }
    locations.sort_by_key(|location| !location.is_kernel());
    if locations.is_empty() {
        locations.push(Location::UNKNOWN);
    }
    Ok(locations)
}

fn why_no_stacks(leftovers: &Leftovers) -> Error {
    Error::NotAProfile(if leftovers.histograms > 0 {
        format!("DTrace's histograms give no total for a stack; {HISTOGRAM_ADVICE}")
    } else if let Some(fault) = leftovers.damage.first() {
        format!("it has no whole entry of a DTrace aggregation such as @[stack()] = count(): {fault}")
    } else {
        "it has no DTrace aggregation with a stack, such as @[stack()] = count() prints".into()
    })
}

fn warnings_about(leftovers: Leftovers) -> Vec<Diagnostic> {
    let mut warnings = leftovers.damage.into_diagnostics();
    if let Some(first) = leftovers.first_loss {
        let more = match leftovers.losses - 1 {
            0 => String::new(),
            count => format!(" and {count} more"),
        };
        let message = format!("the stacks may be incomplete, since dtrace reported `{first}`{more}");
        warnings.push(Diagnostic::warning(message).of_kind(DiagnosticKind::LostSamples));
    }
    if leftovers.histograms > 0 {
        let count = leftovers.histograms;
        let message = format!("histograms are left out, of which the text has {count}; {HISTOGRAM_ADVICE}");
        warnings.push(Diagnostic::warning(message));
    }
    warnings
}
