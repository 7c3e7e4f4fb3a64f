//! Reading the flame graphs of flamegraph.pl, inferno and this library.
//!
//! A frame's tooltip has its name and count. Only its place in the picture says who called it.

mod banner;
mod callers;
mod detect;
mod picture;
mod scan;
mod subtitle;
mod tooltip;
mod tree;

pub(crate) use detect::{is_other_svg, recognises};

use crate::builder::new_sample::NewSample;
use crate::builder::profile_builder::ProfileBuilder;
use crate::formats::folded::read::Files;
use crate::formats::import_options::ImportOptions;
use crate::input::store::Store;
use picture::{DrawnFrame, Picture};
use pmcconv_model::{Diagnostic, Error, Event, Location, Profile};
use tree::Tree;

pub(crate) const NAME: &str = "flame";

pub(crate) fn read(store: &Store, options: &ImportOptions) -> Result<Profile, Error> {
    let picture = scan::scan(store.reader(0))?;
    if subtitle::is_of_a_comparison(&picture) {
        return Err(Error::Invalid(
            "the flame graph compares two profiles or events, and its frames belong to neither alone; \
             use the files that it was drawn from"
                .into(),
        ));
    }
    let tree = Tree::new(&picture)?;
    let mut profile = build_profile(&picture, &tree, options)?;
    profile.add_fact("title", &picture.title);
    profile.add_fact("subtitle", &picture.subtitle);
    profile.diagnostics.extend(notes(&picture, &tree));
    profile.diagnostics.extend(tree.diagnostics(&picture));
    picture.banner.add_to(&mut profile);
    profile.diagnostics.extend(picture.damage.into_diagnostics());
    Ok(profile)
}

fn build_profile(picture: &Picture, tree: &Tree, options: &ImportOptions) -> Result<Profile, Error> {
    let mut builder = ProfileBuilder::new(NAME).with_mangled_names();
    let name = subtitle::event_name(&picture.subtitle, tree.total()).unwrap_or(picture.unit());
    let mut event = Event::new(name);
    event.unit = picture.unit().into();
    let sample = NewSample::of(builder.add_event(event)?).period(options.period.map_or(0, u64::from));
    let files = Files::new(&mut builder)?;

    builder.add_sample(sample.count(tree.count_without_frames()), [Location::UNKNOWN])?;
    let locate = |frame: &DrawnFrame| builder.frame(files.frame(frame.name.as_bytes()));
    let locations = picture.frames.iter().map(locate).collect::<Result<Vec<_>, _>>()?;
    let mut stack = Vec::new();
    for top in tree.tops() {
        stack.clear();
        stack.extend(tree.frames_below(top).map(|frame| locations[frame]));
        if picture.is_reversed {
            stack.reverse();
        }
        builder.add_sample(sample.count(top.own_count), stack.iter().copied())?;
    }
    Ok(builder.finish())
}

/// Says what a picture cannot hold of the profile that it was drawn from.
fn notes(picture: &Picture, tree: &Tree) -> Vec<Diagnostic> {
    let mut narrow = String::from(if picture.is_reversed {
        "this flame graph is reversed, so stacks lack any callers that were too narrow to be drawn"
    } else {
        "in a flame graph, frames that were too narrow to be drawn are counted in their callers"
    });
    let count = tree.count_without_frames();
    if count > 0 {
        narrow += &format!("; {count} of {} {} have no frame at all", tree.total(), picture.unit());
    }
    let mut notes = vec![Diagnostic::note(narrow)];
    if picture.damage.first().is_some() {
        notes.push(Diagnostic::note("frames that were lost to damage are counted in their callers too"));
    }
    if picture.is_differential {
        notes.push(Diagnostic::note(
            "the flame graph is differential; the profile that gave it its widths is read, and the changes \
             that gave it its colours are not",
        ));
    }
    notes
}
