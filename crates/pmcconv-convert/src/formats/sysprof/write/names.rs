//! The symbol bundle and the jitmap, which give the invented addresses their names.

use super::pid_map::PidMap;
use super::used_address::UsedAddress;
use crate::formats::sysprof::addresses::{self, TWIN_DISTANCE};
use crate::formats::sysprof::side_file::{self, SideFile};
use crate::units::cut;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use pmcconv_model::{Frame, ImageId, Profile, printable};
use rayon::prelude::*;
use std::borrow::Cow;
use std::collections::BTreeSet;
use std::io::{self, Write};
use sysprof_capture::symbols::{BundleBuilder, Text};
use sysprof_capture::{JitSymbol, Writer};

const LONGEST_NAME: usize = 4096;
/// The viewers disagree about whether a range includes its end, so a gap follows each range.
const RANGE_LEN: u64 = TWIN_DISTANCE / 2;

/// Returns the name that the viewers are given. Sysprof 48 takes `[` for the start of a process's
/// name, and `- -` for the start of a context's name, so no function may begin like that.
fn shown_name(name: &str) -> Cow<'_, str> {
    let name = cut(name, LONGEST_NAME);
    if let Some(inner) = name.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        format!("({inner})").into()
    } else if name.is_empty() || name.starts_with('[') || name.starts_with("- -") {
        format!("'{name}'").into()
    } else {
        name.into()
    }
}

/// Writes the names that all processes share. `used` is sorted, so those come last in it.
pub(super) fn write_jitmap(
    writer: &mut Writer<impl Write>,
    frames: &[Frame],
    used: &[UsedAddress],
) -> io::Result<()> {
    let shared = &used[used.partition_point(|used| used.namespace().pid().is_some())..];
    let names: Vec<_> =
        shared.par_iter().map(|used| shown_name(&frames[used.frame().index()].label)).collect();
    let symbols = shared
        .iter()
        .zip(&names)
        .map(|(used, name)| JitSymbol { address: used.address(false), name: name.as_bytes() });
    writer.write_jitmap(0, symbols)
}

/// A frame whose name is in the bundle. All of its entries share that name.
#[derive(Clone, Copy)]
struct BundledFrame {
    name: Text,
    tag: Option<Text>,
    is_kernel: bool,
}

/// Returns the symbol bundle, which names the addresses of each process. `used` is sorted.
pub(super) fn bundle(
    profile: &Profile,
    frames: &[Frame],
    used: &[UsedAddress],
    pid_map: &PidMap,
) -> io::Result<Vec<u8>> {
    let mut bundle = BundleBuilder::default();
    let tags = add_image_tags(&mut bundle, profile);
    let mut bundled_frames = vec![None; frames.len()];
    for used in used {
        let Some(pid) = used.namespace().pid() else {
            break;
        };
        let number = used.frame().index();
        let bundled = *bundled_frames[number].get_or_insert_with(|| BundledFrame {
            name: bundle.add_text(&shown_name(&frames[number].label)),
            tag: frames[number].image.and_then(|image| tags[image.index()]),
            is_kernel: frames[number].is_kernel,
        });
        let address = used.address(bundled.is_kernel);
        bundle.add_entry(pid, address..address + RANGE_LEN, bundled.name, bundled.tag);
    }
    add_thread_names(&mut bundle, pid_map);
    bundle.finish()
}

/// Returns each image's tag, which the viewer shows beside its functions. A program gets none, since
/// "Hide System Libraries" hides every function that has a tag.
fn add_image_tags(bundle: &mut BundleBuilder, profile: &Profile) -> Vec<Option<Text>> {
    let programs: BTreeSet<_> =
        profile.processes.iter().filter_map(|process| process.name.as_deref()).collect();
    let tags = profile.images.iter().map(|image| {
        let name = image.name();
        let is_program = !image.is_kernel && programs.contains(name.as_str());
        if name.is_empty() || is_program { None } else { Some(bundle.add_text(cut(&name, LONGEST_NAME))) }
    });
    tags.collect()
}

fn add_thread_names(bundle: &mut BundleBuilder, pid_map: &PidMap) {
    #[derive(PartialEq, Eq, PartialOrd, Ord)]
    struct NameInProcess {
        pid: i32,
        address: u64,
    }

    let names: Vec<_> =
        pid_map.thread_names.iter().map(|name| bundle.add_text(&shown_name(&printable(name)))).collect();
    let distinct: BTreeSet<_> = pid_map
        .threads
        .iter()
        .filter_map(|thread| Some(NameInProcess { pid: thread.pid, address: thread.name_address? }))
        .collect();
    for NameInProcess { pid, address } in distinct {
        let name = names[addresses::thread_name_number(address)];
        bundle.add_entry(pid, address..address + RANGE_LEN, name, None);
    }
}

/// Stores what the bundle and the jitmap cannot say of each frame.
pub(super) fn add_to_side_file(profile: &Profile, frames: &[Frame], side_file: &mut SideFile) {
    let mut images = IndexSet::<ImageId, RandomState>::default();
    for (number, frame) in (0..).zip(frames) {
        let image = frame.image.map(|image| {
            let (index, _) = images.insert_full(image);
            index as u32
        });
        side_file.frames.push(side_file::Frame {
            image,
            is_kernel: frame.is_kernel,
            is_inlined: frame.is_inlined,
            is_placeholder: frame.is_placeholder,
        });
        let is_renamed = match shown_name(&frame.label) {
            Cow::Borrowed(start) => start.len() < frame.label.len(),
            Cow::Owned(_) => true,
        };
        if is_renamed {
            side_file.names.insert(number, frame.label.to_string());
        }
    }
    side_file.images = images.iter().map(|image| profile.images[image.index()].path_text()).collect();
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_function_is_shown_like_a_process_or_a_context() {
        assert_eq!(shown_name("[libc.so.7]"), "(libc.so.7)");
        assert_eq!(shown_name("[closure] at"), "'[closure] at'");
        assert_eq!(shown_name("- - Kernel - -"), "'- - Kernel - -'");
        assert_eq!(shown_name(""), "''");
        assert_eq!(shown_name("operator[]"), "operator[]");
    }
}
