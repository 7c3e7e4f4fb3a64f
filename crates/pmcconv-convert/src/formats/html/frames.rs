//! The frames of a page: functions, the labels of groups, and the stand-in for rare stacks.

use pmcconv_model::{Frame, Profile, folded_name};
use rayon::prelude::*;

/// The label of the frame that stands for the stacks that were merged to save space.
pub(super) const RARE_STACKS: &str = "[rare stacks]";

/// The bits of [`PageFrame::flags`], which `explorer/data/types.js` repeats.
pub(super) mod flag {
    pub const KERNEL: u8 = 1;
    pub const INLINED: u8 = 2;
    pub const PLACEHOLDER: u8 = 4;
    pub const GROUP: u8 = 8;
    pub const RARE_STACKS: u8 = 16;
}

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct PageFrame {
    /// The label as a folded stack shows it, without the mark of its kind.
    pub label: String,
    /// The name that function filters match. It is empty if it equals the label.
    pub name: String,
    pub flags: u8,
    /// An index into [`Frames::files`].
    pub file: Option<usize>,
}

impl PageFrame {
    fn of_function(frame: &Frame, file_of_image: &[Option<usize>]) -> Self {
        let label = folded_name(&frame.label).into_owned();
        let name = frame.function_name();
        let flag_if = |is_set: bool, flag: u8| if is_set { flag } else { 0 };
        Self {
            name: if name == label { String::new() } else { name.into() },
            label,
            flags: flag_if(frame.is_kernel, flag::KERNEL)
                | flag_if(frame.is_inlined, flag::INLINED)
                | flag_if(frame.is_placeholder, flag::PLACEHOLDER),
            file: frame.image.and_then(|image| file_of_image[image.index()]),
        }
    }

    fn without_code(label: &str, flags: u8) -> Self {
        Self { label: label.into(), flags, ..Self::default() }
    }
}

/// The distinct frames, numbered in the order of their labels.
pub(super) struct Frames {
    pub frames: Vec<PageFrame>,
    /// The sorted paths of the files that hold their code.
    pub files: Vec<String>,
    /// The number of each frame of the stream.
    pub of_stream: Vec<u32>,
    /// The numbers of each group's labels.
    pub of_groups: Vec<Vec<u32>>,
    /// The number of [`RARE_STACKS`].
    pub rare_stacks: u32,
}

impl Frames {
    /// `group_labels` has the labels of each group.
    pub fn new(profile: &Profile, streamed: &[Frame], group_labels: &[Vec<String>]) -> Self {
        let paths: Vec<_> = profile.images.iter().map(|image| image.path_text()).collect();
        let files = sampled_files(&paths, streamed);
        let file_of_image: Vec<_> = paths.iter().map(|path| files.binary_search(path).ok()).collect();

        let functions: Vec<_> =
            streamed.par_iter().map(|frame| PageFrame::of_function(frame, &file_of_image)).collect();
        let of_group = |labels: &Vec<String>| -> Vec<_> {
            labels.iter().map(|label| PageFrame::without_code(label, flag::GROUP)).collect()
        };
        let groups: Vec<_> = group_labels.iter().map(of_group).collect();
        let rare_stacks = PageFrame::without_code(RARE_STACKS, flag::RARE_STACKS);

        let mut sorted: Vec<_> =
            functions.into_iter().chain(groups.concat()).chain([rare_stacks]).zip(0_usize..).collect();
        sorted.par_sort_unstable();
        let mut numbers = vec![0; sorted.len()];
        let mut frames = Vec::new();
        for (frame, index) in sorted {
            if frames.last() != Some(&frame) {
                frames.push(frame);
            }
            numbers[index] = frames.len() as u32 - 1;
        }

        let mut numbers = numbers.into_iter();
        Self {
            of_stream: numbers.by_ref().take(streamed.len()).collect(),
            of_groups: groups.iter().map(|labels| numbers.by_ref().take(labels.len()).collect()).collect(),
            rare_stacks: numbers.next().unwrap_or_default(),
            frames,
            files,
        }
    }
}

/// Returns the distinct paths of the images that have frames, sorted. `paths` has one for each image.
fn sampled_files(paths: &[String], frames: &[Frame]) -> Vec<String> {
    let mut images: Vec<_> = frames.iter().filter_map(|frame| frame.image).collect();
    images.sort_unstable();
    images.dedup();
    let mut files: Vec<_> = images.iter().map(|image| paths[image.index()].clone()).collect();
    files.retain(|path| !path.is_empty());
    files.sort_unstable();
    files.dedup();
    files
}
