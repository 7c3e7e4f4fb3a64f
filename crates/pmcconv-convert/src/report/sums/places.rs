//! The instruction that each frame lies in, for a table of addresses.

use pmcconv_model::{CodeRange, Diagnostic, Error, Frame, Image, Naming, Profile, Symbols, Syntax, View};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// A sampled instruction. Where there is no code to decode, a call is known only by its last byte.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Place {
    /// The file's own address, or outside all files the one that was sampled.
    pub address: u64,
    pub in_symbol: Option<SymbolOffset>,
}

/// A place in a machine function.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct SymbolOffset {
    pub name: Arc<str>,
    pub offset: u64,
}

/// Returns the place of each frame that has one. It is an error if the input has names in their stead.
pub(super) fn of_frames(
    profile: &Profile,
    view: &View,
    frames: &[Frame],
) -> Result<Vec<Option<Place>>, Error> {
    let has_only_name = |frame: &Frame| {
        let symbols = frame.image.and_then(|image| profile.images[image.index()].symbols.as_ref());
        symbols.is_some_and(|symbols| !symbols.has_addresses())
    };
    if frames.iter().any(has_only_name)
        && frames.iter().all(|frame| has_only_name(frame) || frame.is_placeholder)
    {
        return Err(Error::Unavailable(format!(
            "this {} input holds names but no addresses; those are in the hwpmc log or perf.data that it \
             was made from",
            profile.format
        )));
    }

    let mut offsets_by_image = BTreeMap::<_, BTreeSet<u64>>::new();
    for frame in frames.iter().filter(|frame| !has_only_name(frame)) {
        if let Some(image) = frame.image {
            offsets_by_image.entry(image).or_default().extend(frame.offset);
        }
    }
    let mut places_by_image = BTreeMap::new();
    for (image, offsets) in offsets_by_image {
        places_by_image.insert(image, places_in(&profile.images[image.index()], &offsets, view.naming));
    }
    let place_of = |frame: &Frame| match (frame.image, frame.offset?) {
        (Some(image), offset) => places_by_image.get(&image)?.get(&offset).cloned(),
        // Nothing is known of such a frame.
        (None, 0) => None,
        (None, address) => Some(Place { address, in_symbol: None }),
    };
    Ok(frames.iter().map(place_of).collect())
}

/// Says so if some addresses cannot be their files' own, which only the files could tell.
pub(super) fn note_on_missing_files(profile: &Profile, frames: &[Frame]) -> Option<Diagnostic> {
    let mut images = frames.iter().filter_map(|frame| frame.image);
    let is_any_missing = images.any(|image| profile.images[image.index()].is_missing());
    is_any_missing.then(|| Diagnostic::note("in a file that was not found, an address is only an offset"))
}

/// Returns the place of each of these offsets.
fn places_in(image: &Image, offsets: &BTreeSet<u64>, naming: Naming) -> BTreeMap<u64, Place> {
    let place = |offset, in_symbol| Place { address: image.stated_address(offset), in_symbol };
    let mut places = BTreeMap::from_iter(offsets.iter().map(|&offset| (offset, place(offset, None))));
    let Some(symbols) = image.symbols.as_deref() else { return places };

    let starts = instruction_starts(symbols, offsets, naming);
    let offsets = Vec::from_iter(offsets.iter().copied());
    let mut outermost_only = naming;
    outermost_only.inline = false;
    symbols.functions(&offsets, outermost_only, &mut |index, function| {
        let sampled = offsets[index];
        let offset = starts.get(&sampled).copied().unwrap_or(sampled);
        let in_symbol = function
            .start
            .map(|start| SymbolOffset { name: function.name, offset: offset.wrapping_sub(start) });
        places.insert(sampled, place(offset, in_symbol));
    });
    places
}

/// Returns where the instruction at each offset starts, as far as there is code to decode. A caller's
/// offset is the last byte of its call.
fn instruction_starts(symbols: &dyn Symbols, offsets: &BTreeSet<u64>, naming: Naming) -> BTreeMap<u64, u64> {
    let is_sampled = |range: &CodeRange| offsets.range(range.offsets.clone()).next().is_some();
    let mut starts = BTreeMap::new();
    for range in symbols.code_ranges(naming).into_iter().filter(is_sampled) {
        for instruction in symbols.instructions(range.offsets, Syntax::default()).unwrap_or_default() {
            let start = instruction.offsets.start;
            starts.extend(offsets.range(instruction.offsets).map(|&offset| (offset, start)));
        }
    }
    starts
}
