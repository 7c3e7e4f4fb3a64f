//! Telling the sampled functions apart, even where they share a name.

use super::code_index::CodeIndex;
use super::counting::{Place, count};
use super::data::Counts;
use pmcconv_model::{EventId, Frame, Image, ImageId, Profile, Stacks, base_name, printable};
use rayon::prelude::*;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

/// A function that has samples, and so can be annotated.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Candidate {
    /// Its name, as a table shows it.
    pub name: Arc<str>,
    /// The image that holds it.
    pub image: ImageId,
    /// That image's recorded path.
    pub file: String,
    /// The file's own address of its symbol. A function that was sampled only inlined has none.
    pub address: Option<u64>,
    /// The path of its source.
    pub source_file: Option<Arc<str>>,
    /// The text that finds it alone: its name, with `@` and a file or an address if others share that.
    pub selector: String,
    /// Its samples for each event, without those of a cold piece that has a name of its own.
    pub counts: Vec<Counts>,
    /// Whether its name only stands in for the functions of a file that names none.
    pub(super) is_placeholder: bool,
    /// The offset of its symbol.
    pub(super) start: Option<u64>,
    /// The indexes of its frames.
    pub(super) frames: Vec<usize>,
}

/// The frames of one of the functions that have one name in one image.
struct Namesake {
    start: Option<u64>,
    frames: Vec<usize>,
}

impl Candidate {
    fn new(profile: &Profile, stacks: &Stacks, image: ImageId, namesake: Namesake) -> Self {
        let Namesake { start, frames } = namesake;
        let first = &stacks.frames[frames[0]];
        let recorded = &profile.images[image.index()];
        Self {
            name: first.label.clone(),
            image,
            file: recorded.path_text(),
            address: start.map(|start| recorded.stated_address(start)),
            source_file: frames.iter().find_map(|&index| source_file(&stacks.frames[index])).cloned(),
            selector: first.label.to_string(),
            counts: Vec::new(),
            is_placeholder: first.is_placeholder,
            start,
            frames,
        }
    }

    /// Returns the words that may follow `@` to choose it among its namesakes, the plainest first.
    pub(super) fn qualifiers(&self) -> Vec<String> {
        let file_name = base_name(&self.file);
        let source_file = self.source_file.as_deref().map(printable);
        let place = self.address.map_or("inlined".into(), |address| format!("{address:#x}"));
        let mut qualifiers = vec![file_name.to_string()];
        qualifiers.extend(source_file.as_deref().map(|path| base_name(path).to_string()));
        qualifiers.push(place.clone());
        qualifiers.push(self.file.clone());
        qualifiers.extend(source_file.map(String::from));
        qualifiers.push(format!("{}:{place}", self.file));
        // Merged inputs can hold two builds of one path, which nothing else tells apart.
        qualifiers.push(format!("{}:{place}", self.image.index()));
        qualifiers
    }
}

/// Whether the offsets of an image's frames are places in its code.
pub(super) fn has_addresses(image: &Image) -> bool {
    image.symbols.as_ref().is_none_or(|symbols| symbols.has_addresses())
}

fn source_file(frame: &Frame) -> Option<&Arc<str>> {
    frame.line.as_ref().map(|line| &line.file)
}

/// Returns the functions that have samples and addresses. Those on which most samples landed come first.
pub(super) fn sampled_functions(code: &CodeIndex<'_>, stacks: &Stacks, events: &[EventId]) -> Vec<Candidate> {
    // The frames are sorted by their labels.
    let indexes: Vec<_> = (0..stacks.frames.len()).collect();
    let by_name = indexes.par_chunk_by(|&a, &b| stacks.frames[a].label == stacks.frames[b].label);
    let mut candidates: Vec<_> =
        by_name.flat_map_iter(|named| functions_of_name(code, stacks, named)).collect();
    add_counts(&mut candidates, stacks, events);
    // The frames include those of stacks that were filtered out.
    candidates.retain(|candidate| candidate.counts.iter().any(|counts| counts.total > 0));
    candidates.par_chunk_by_mut(|a, b| a.name == b.name).for_each(qualify_selectors);
    candidates.par_sort_by_cached_key(|candidate| {
        Reverse(Vec::from_iter(candidate.counts.iter().flat_map(|counts| [counts.landed, counts.total])))
    });
    candidates
}

/// Returns the functions of the frames at these indexes, which all have one label.
fn functions_of_name(code: &CodeIndex<'_>, stacks: &Stacks, indexes: &[usize]) -> Vec<Candidate> {
    let profile = code.profile;
    let name = &stacks.frames[indexes[0]].label;
    let mut frames_by_image = BTreeMap::<ImageId, Vec<usize>>::new();
    for &index in indexes {
        if let Some(image) = stacks.frames[index].image
            && has_addresses(&profile.images[image.index()])
        {
            frames_by_image.entry(image).or_default().push(index);
        }
    }
    let mut candidates = Vec::new();
    for (image, frames) in frames_by_image {
        // Without its parameters, a C++ function has the same name as its cold piece.
        let whole_start = |start| {
            let whole = code.cold_pieces(image).get(&start).copied();
            whole.filter(|&whole| code.is_named(image, whole, name)).unwrap_or(start)
        };
        for namesake in split_namesakes(&stacks.frames, frames, whole_start) {
            candidates.push(Candidate::new(profile, stacks, image, namesake));
        }
    }
    candidates
}

/// Splits the frames of one name and image into a list for each symbol. An inlined copy joins the only
/// symbol, or else the only one from its source file. The remaining copies are one more function.
fn split_namesakes(frames: &[Frame], indexes: Vec<usize>, whole_start: impl Fn(u64) -> u64) -> Vec<Namesake> {
    let (inlined, out_of_line): (Vec<_>, Vec<_>) =
        indexes.into_iter().partition(|&index| frames[index].is_inlined);
    let mut by_start = BTreeMap::<_, Vec<usize>>::new();
    for index in out_of_line {
        by_start.entry(frames[index].start.map(&whole_start)).or_default().push(index);
    }
    let mut functions: Vec<_> =
        by_start.into_iter().map(|(start, frames)| Namesake { start, frames }).collect();
    let is_alone = functions.len() == 1;
    let mut other_copies = Vec::new();
    for index in inlined {
        let file = source_file(&frames[index]);
        let mut homes =
            functions.iter_mut().filter(|home| is_alone || source_file(&frames[home.frames[0]]) == file);
        match (homes.next(), homes.next()) {
            (Some(home), None) => home.frames.push(index),
            _ => other_copies.push(index),
        }
    }
    if !other_copies.is_empty() {
        functions.push(Namesake { start: None, frames: other_copies });
    }
    functions
}

fn add_counts(candidates: &mut [Candidate], stacks: &Stacks, events: &[EventId]) {
    let mut places = Vec::new();
    for (candidate, part) in candidates.iter().zip(0..) {
        places.extend(candidate.frames.iter().map(|&frame| Place {
            frame: frame as u32,
            part,
            is_own: true,
        }));
    }
    let counts = count(stacks, events, places, candidates.len());
    for (candidate, counts) in candidates.iter_mut().zip(counts) {
        candidate.counts = counts;
    }
}

/// Adds to the selector of each of several functions with one name the first qualifier that no other has.
fn qualify_selectors(namesakes: &mut [Candidate]) {
    if namesakes.len() == 1 {
        return;
    }
    let mut users = BTreeMap::<String, Vec<usize>>::new();
    for (index, candidate) in namesakes.iter().enumerate() {
        for qualifier in candidate.qualifiers() {
            users.entry(qualifier).or_default().push(index);
        }
    }
    for (index, candidate) in namesakes.iter_mut().enumerate() {
        let is_unique = |qualifier: &String| users[qualifier].iter().all(|&user| user == index);
        if let Some(qualifier) = candidate.qualifiers().into_iter().find(is_unique) {
            candidate.selector = format!("{}@{qualifier}", candidate.name);
        }
    }
}
