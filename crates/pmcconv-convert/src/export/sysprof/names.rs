//! The symbol bundle and the jitmap, which give the invented addresses their names.

use super::cast::Cast;
use super::stacks::Use;
use crate::side_file::{self, STEP, SideFile, THREAD_BASE};
use crate::units::cut;
use foldhash::HashMap;
use pmcconv_model::{Frame, Profile, printable};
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

/// Writes the jitmap, and returns the bundle. `uses` are sorted and distinct.
pub(super) fn write(
    writer: &mut Writer<impl Write>,
    profile: &Profile,
    (frames, uses): (&[Frame], &[Use]),
    cast: &Cast,
    side: &mut SideFile,
) -> io::Result<Vec<u8>> {
    let names: Vec<_> = frames.iter().map(|frame| shown(&frame.label)).collect();
    let (bundled, shared) = uses.split_at(uses.partition_point(|used| used.pid().is_some()));
    let symbol =
        |used: &Use| JitSymbol { address: used.address(false), name: names[used.frame().index()].as_bytes() };
    writer.write_jitmap(0, shared.iter().map(symbol))?;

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
    for used in bundled {
        let (index, pid) = (used.frame().index(), used.pid().unwrap_or_default());
        let name = *texts[index].get_or_insert_with(|| bundle.add_text(&names[index]));
        let (address, image) = (used.address(frames[index].is_kernel), frames[index].image);
        bundle.add_entry(
            pid,
            address..address + RANGE_LEN,
            name,
            image.and_then(|image| tags[image.index()]),
        );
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
    describe(profile, frames, &names, side);
    bundle.finish()
}

fn describe(profile: &Profile, frames: &[Frame], names: &[Cow<'_, str>], side: &mut SideFile) {
    let mut indexes = HashMap::default();
    for (number, (frame, name)) in (0..).zip(frames.iter().zip(names)) {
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
        if name.len() != frame.label.len() || matches!(name, Cow::Owned(_)) {
            side.names.insert(number, frame.label.to_string());
        }
    }
}
