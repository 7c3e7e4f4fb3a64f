//! The palette `files`, which colours a frame by the program, library or kernel module that holds it.

use super::appearance::{Appearance, MAX_NAME_LEN};
use super::colour::{GREY, stable_hash};
use super::context::LegendEntry;
use crate::units::cut;
use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;
use inferno::flamegraph::color::Color;
use pmcconv_model::{CallLabel, CallTree, Frame, Image, Profile, folded_name};
use std::cmp::Reverse;

/// Black text is legible on all of these, and none is like the magenta with which a search marks frames.
const COLOURS: [Color; 10] = [
    Color { r: 110, g: 175, b: 245 }, // blue
    Color { r: 255, g: 160, b: 50 },  // orange
    Color { r: 80, g: 185, b: 90 },   // green
    Color { r: 240, g: 95, b: 90 },   // red
    Color { r: 175, g: 135, b: 235 }, // violet
    Color { r: 245, g: 220, b: 50 },  // yellow
    Color { r: 90, g: 225, b: 215 },  // turquoise
    Color { r: 255, g: 180, b: 210 }, // pink
    Color { r: 185, g: 140, b: 95 },  // brown
    Color { r: 190, g: 235, b: 120 }, // lime
];

/// The kernel is blue, as in the default palette.
const KERNEL_NAME: &str = "kernel";
const KERNEL_SLOT: usize = 0;

/// The files for which no colour is left share this one.
const DARK_GREY: Color = Color { r: 145, g: 145, b: 145 };

/// Returns the path of the file that holds a frame. Merged inputs each have their own image of one path.
pub(super) fn path_of<'a>(profile: &'a Profile, frame: &Frame) -> Option<&'a [u8]> {
    image_of(profile, frame).map(|image| &image.path[..])
}

fn image_of<'a>(profile: &'a Profile, frame: &Frame) -> Option<&'a Image> {
    let image = &profile.images[frame.image?.index()];
    if image.path.is_empty() { None } else { Some(image) }
}

/// A file that has frames in the picture.
struct DrawnFile<'a> {
    image: &'a Image,
    /// Its name, or its whole path if another file has that name too.
    name: String,
    /// The sum of its frames' widths.
    area: u128,
    colour: Option<Color>,
}

/// The colours of the files in one picture.
pub(super) struct FileColours<'a> {
    profile: &'a Profile,
    frames: &'a [Frame],
    /// The files by their paths, the one with the greatest area first.
    files: IndexMap<&'a [u8], DrawnFile<'a>>,
    /// The labels that occur in more than one file.
    shared_labels: HashSet<&'a str>,
    has_frames_without_file: bool,
}

impl<'a> FileColours<'a> {
    pub fn new(profile: &'a Profile, tree: &CallTree, frames: &'a [Frame]) -> Self {
        let mut colours = Self {
            profile,
            frames,
            files: IndexMap::new(),
            shared_labels: HashSet::default(),
            has_frames_without_file: false,
        };
        let mut first_paths = HashMap::default();
        for node in tree.nodes() {
            let CallLabel::Frame(id) = tree.label(node) else { continue };
            let frame = &frames[id.index()];
            let path = path_of(profile, frame);
            if *first_paths.entry(&frame.label).or_insert(path) != path {
                colours.shared_labels.insert(&frame.label);
            }
            colours.add_area(frame, node.value.width);
        }
        colours.files.sort_by_cached_key(|_, file| Reverse(file.area));
        colours.tell_namesakes_apart();
        colours.choose_colours();
        colours
    }

    fn add_area(&mut self, frame: &Frame, width: u64) {
        let Some(image) = image_of(self.profile, frame) else {
            self.has_frames_without_file = true;
            return;
        };
        let new_file = || DrawnFile { image, name: image.name(), area: 0, colour: None };
        self.files.entry(&image.path).or_insert_with(new_file).area += u128::from(width);
    }

    fn tell_namesakes_apart(&mut self) {
        let mut counts: HashMap<String, usize> = HashMap::default();
        for file in self.files.values() {
            *counts.entry(file.name.clone()).or_default() += 1;
        }
        for file in self.files.values_mut().filter(|file| counts[&file.name] > 1) {
            file.name = file.image.path_text();
        }
    }

    /// Gives each of the largest files the colour that its name picks, or else the next free one.
    /// A file thus tends to keep its colour from one recording to the next.
    fn choose_colours(&mut self) {
        let mut free = COLOURS.map(Some);
        let mut largest: Vec<_> = self.files.values_mut().take(COLOURS.len()).collect();
        largest.sort_by_key(|file| file.name != KERNEL_NAME);
        for file in largest {
            let wanted = if file.name == KERNEL_NAME {
                KERNEL_SLOT
            } else {
                stable_hash(&file.name) as usize % free.len()
            };
            file.colour = (wanted..free.len()).chain(0..wanted).find_map(|slot| free[slot].take());
        }
    }

    pub fn knows_no_file(&self) -> bool {
        self.files.is_empty()
    }

    pub fn appearance(&self, label: CallLabel<'_>) -> Appearance {
        let mut appearance = Appearance { colour: Some(GREY), ..Appearance::new(label, self.frames) };
        let CallLabel::Frame(id) = label else { return appearance };
        let frame = &self.frames[id.index()];
        let Some(path) = path_of(self.profile, frame) else { return appearance };
        let file = &self.files[path];
        appearance.colour = Some(file.colour.unwrap_or(DARK_GREY));
        // Colour alone cannot be searched for or read back, so the text of two files must differ too.
        if self.shared_labels.contains(&*frame.label) {
            appearance.text =
                format!("{} [{}]", cut(&appearance.text, MAX_NAME_LEN), folded_name(&file.name));
        }
        appearance
    }

    pub fn legend(&self) -> Vec<LegendEntry> {
        let entry =
            |file: &DrawnFile<'_>| Some(LegendEntry { colour: file.colour?, name: file.name.clone() });
        let mut legend: Vec<_> = self.files.values().filter_map(entry).collect();
        if self.files.len() > legend.len() {
            legend.push(LegendEntry { colour: DARK_GREY, name: "other files".into() });
        }
        if self.has_frames_without_file {
            legend.push(LegendEntry { colour: GREY, name: "no known file".into() });
        }
        legend
    }
}
