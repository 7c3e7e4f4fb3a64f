//! Reading DTrace's stack aggregations. Each aggregation becomes an event.

use super::entries::{Entry, Leftovers, for_each_entry};
use super::events::{add_events, add_unit_facts};
use super::frame::{Frame, InlineChain, kernel_depth};
use super::keys::KeyThreads;
use super::names::respell;
use super::survey::Survey;
use super::syntax::split_keys;
use crate::builder::name_table::NewFrame;
use crate::builder::profile_builder::ProfileBuilder;
use crate::formats::import_options::ImportOptions;
use crate::formats::printed_names::respell_names;
use crate::input::store::Store;
use pmcconv_model::{Diagnostic, DiagnosticKind, Error, Location, Profile};

pub(crate) use super::detect::recognises;

pub(crate) const NAME: &str = "dtrace";

const HISTOGRAM_ADVICE: &str = "aggregate with count() or sum(), and not with quantize()";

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
    add_unit_facts(&mut profile);
    profile.diagnostics = warnings_about(survey.leftovers);
    profile.diagnostics.extend(diagnostics.into_iter().chain(survey.doubt).chain(threads.note));
    Ok(profile)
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
