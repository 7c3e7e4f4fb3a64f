//! The tables that pprof's samples refer to: strings, locations, functions and mappings.

use super::proto;
use crate::units::file_address;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use pmcconv_model::{Frame, FrameId, ImageId, Profile, printable};
use std::collections::BTreeMap;

/// Ids start at 1.
fn id_at(index: usize) -> u64 {
    index as u64 + 1
}

pub(super) struct StringTable(IndexSet<String, RandomState>);

impl StringTable {
    /// The format wants the empty string at index 0.
    pub fn new() -> Self {
        Self(IndexSet::from_iter([String::new()]))
    }

    /// Returns the index of a string, which is added if it is new.
    pub fn index(&mut self, text: &str) -> u64 {
        let index = match self.0.get_index_of(text) {
            Some(index) => index,
            None => self.0.insert_full(text.into()).0,
        };
        index as u64
    }

    pub fn into_strings(self) -> Vec<String> {
        self.0.into_iter().map(|text| printable(&text).into_owned()).collect()
    }
}

/// The strings that tell one function from another.
#[derive(PartialEq, Eq, Hash)]
struct FunctionStrings {
    name: u64,
    filename: u64,
}

/// Puts locations in a message, with their functions and mappings.
pub(super) fn add_locations(
    message: &mut proto::Profile,
    locations: &[&[FrameId]],
    all_frames: &[Frame],
    profile: &Profile,
    strings: &mut StringTable,
) {
    let mut functions = IndexSet::<FunctionStrings, RandomState>::default();
    let mut mappings = BTreeMap::new();
    for (index, frame_ids) in locations.iter().enumerate() {
        let frames = frame_ids.iter().rev().map(|frame| &all_frames[frame.index()]);
        let outermost = &all_frames[frame_ids[0].index()];
        let mut location = proto::Location {
            id: id_at(index),
            mapping_id: 0,
            address: if outermost.offset.is_some() { file_address(profile, outermost) } else { 0 },
            line: frames.map(|frame| line(frame, &mut functions, strings)).collect(),
        };
        if let Some(image) = outermost.image {
            let mapping = mappings.entry(image).or_insert_with(|| mapping(profile, image, strings));
            mapping.memory_limit = mapping.memory_limit.max(location.address.saturating_add(1));
            if outermost.line.is_some() {
                mapping.has_filenames = true;
                mapping.has_line_numbers = true;
                mapping.has_inline_frames = true;
            }
            location.mapping_id = mapping.id;
        }
        message.location.push(location);
    }
    for (index, FunctionStrings { name, filename }) in functions.into_iter().enumerate() {
        message.function.push(proto::Function { id: id_at(index), name, filename });
    }
    message.mapping = mappings.into_values().collect();
    close_gaps_in_mapping_ids(message);
}

/// Parca wants each table's ids to run from 1 without gaps, but only some images have samples.
/// The mappings must be in the order of their ids.
fn close_gaps_in_mapping_ids(message: &mut proto::Profile) {
    for location in &mut message.location {
        let found = message.mapping.binary_search_by_key(&location.mapping_id, |mapping| mapping.id);
        location.mapping_id = found.map_or(0, id_at);
    }
    for (index, mapping) in message.mapping.iter_mut().enumerate() {
        mapping.id = id_at(index);
    }
}

fn line(
    frame: &Frame,
    functions: &mut IndexSet<FunctionStrings, RandomState>,
    strings: &mut StringTable,
) -> proto::Line {
    let source = frame.line.as_ref();
    let name = strings.index(&frame.label);
    let filename = source.map_or(0, |source| strings.index(&source.file));
    let (index, _) = functions.insert_full(FunctionStrings { name, filename });
    proto::Line { function_id: id_at(index), line: source.map_or(0, |source| source.line.into()) }
}

/// Makes an image's mapping. It uses the file's own addresses, so that pprof can merge runs that
/// loaded the file at different ones.
fn mapping(profile: &Profile, id: ImageId, strings: &mut StringTable) -> proto::Mapping {
    let image = &profile.images[id.index()];
    let build_id: String = image.build_id.iter().map(|byte| format!("{byte:02x}")).collect();
    proto::Mapping {
        id: id_at(id.index()),
        memory_start: image.base,
        memory_limit: image.base,
        filename: strings.index(&image.path_text()),
        build_id: strings.index(&build_id),
        // This keeps pprof from naming the frames again, from whatever file it finds at that path.
        has_functions: true,
        ..Default::default()
    }
}
