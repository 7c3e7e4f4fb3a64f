//! The symbol bundle and the jitmap, which give the invented addresses their names.

use super::cast::PidMap;
use super::stacks::Use;
use crate::formats::sysprof::side_file::{self, STEP, SideFile, THREAD_BASE};
use crate::units::cut;
use foldhash::HashMap;
use pmcconv_model::{Frame, Profile, printable};
use rayon::prelude::*;
use std::borrow::Cow;
use std::collections::BTreeSet;
use std::io::{self, Write};
use sysprof_capture::symbols::BundleBuilder;
use sysprof_capture::{JitSymbol, Writer};

const LONGEST_NAME: usize = 4096;
/// The viewers disagree about a range's end, so each is followed by a gap.
const RANGE_LEN: u64 = STEP / 4;

/// Sysprof 48 takes `[` for the start of a process's name, and `- -` for that of a context.
fn shown(name: &str) -> Cow<'_, str> {
    let name = cut(name, LONGEST_NAME);
    match name.strip_prefix('[').and_then(|inner| inner.strip_suffix(']')) {
        Some(inner) => format!("({inner})").into(),
        None if name.is_empty() || name.starts_with('[') || name.starts_with("- -") => {
            format!("'{name}'").into()
        }
        None => name.into(),
    }
}

/// Those of a process, and those that all share. `uses` are sorted.
fn split(uses: &[Use]) -> (&[Use], &[Use]) {
    uses.split_at(uses.partition_point(|used| used.pid().is_some()))
}

pub(super) fn write_jitmap(
    writer: &mut Writer<impl Write>,
    frames: &[Frame],
    uses: &[Use],
) -> io::Result<()> {
    let shared = split(uses).1;
    let names: Vec<_> = shared.par_iter().map(|used| shown(&frames[used.frame().index()].label)).collect();
    let symbols = shared.iter().zip(&names);
    writer.write_jitmap(
        0,
        symbols.map(|(used, name)| JitSymbol { address: used.address(false), name: name.as_bytes() }),
    )
}

pub(super) fn bundle(
    profile: &Profile,
    frames: &[Frame],
    uses: &[Use],
    cast: &PidMap,
) -> io::Result<Vec<u8>> {
    let mut bundle = BundleBuilder::default();
    // A tag would have "Hide System Libraries" hide the program itself.
    let programs: BTreeSet<_> =
        profile.processes.iter().filter_map(|process| process.name.as_deref()).collect();
    let tags = profile.images.iter().map(|image| {
        let name = image.name();
        let is_program = !image.is_kernel && programs.contains(name.as_str());
        (!name.is_empty() && !is_program).then(|| bundle.add_text(cut(&name, LONGEST_NAME)))
    });
    let (tags, mut texts): (Vec<_>, _) = (tags.collect(), vec![None; frames.len()]);
    for used in split(uses).0 {
        let (name, tag, is_kernel) = *texts[used.frame().index()].get_or_insert_with(|| {
            let frame = &frames[used.frame().index()];
            (
                bundle.add_text(&shown(&frame.label)),
                frame.image.and_then(|image| tags[image.index()]),
                frame.is_kernel,
            )
        });
        let address = used.address(is_kernel);
        bundle.add_entry(used.pid().unwrap_or_default(), address..address + RANGE_LEN, name, tag);
    }
    let thread_names: Vec<_> =
        cast.thread_names.iter().map(|name| bundle.add_text(&shown(&printable(name)))).collect();
    for (pid, address) in
        cast.roles.iter().filter_map(|role| Some((role.pid, role.name_address?))).collect::<BTreeSet<_>>()
    {
        bundle.add_entry(
            pid,
            address..address + RANGE_LEN,
            thread_names[((address - THREAD_BASE) / STEP) as usize],
            None,
        );
    }
    bundle.finish()
}

pub(super) fn describe(profile: &Profile, frames: &[Frame], side: &mut SideFile) {
    let mut indexes = HashMap::default();
    for (number, frame) in (0..).zip(frames) {
        let image = frame.image.map(|image| {
            *indexes.entry(image).or_insert_with(|| {
                side.images.push(profile.images[image.index()].path_text());
                side.images.len() as u32 - 1
            })
        });
        let flags = u8::from(frame.is_kernel) * side_file::KERNEL
            + u8::from(frame.is_inlined) * side_file::INLINED
            + u8::from(frame.is_placeholder) * side_file::PLACEHOLDER;
        side.frames.push((image, flags));
        let name = shown(&frame.label);
        if name.len() != frame.label.len() || matches!(name, Cow::Owned(_)) {
            side.names.insert(number, frame.label.to_string());
        }
    }
}
