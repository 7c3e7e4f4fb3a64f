//! Asking an image's symbols for the functions at some locations, and making frames of them.

use super::frame_filter::HIDDEN_NAME;
use super::idle::IdleLoops;
use super::location_frames::FrameFlags;
use super::view::{Filter, View};
use crate::profile::frame::{Detail, Frame};
use crate::profile::image::{Image, Presence};
use crate::profile::location::Location;
use crate::profile::symbols::{Function, Naming};
use crate::text::UNKNOWN_NAME;
use std::sync::Arc;

/// The frames of some locations of one image, before the frames have ids.
#[derive(Default)]
pub(super) struct NamedLocations {
    /// Neighbouring locations mostly have the same frames, which are then stored once.
    pub frames: Vec<Frame>,
    /// The function name of each frame. It stays empty unless the view needs names.
    pub function_names: Vec<Arc<str>>,
    /// Indexes into `frames`, for one location after another.
    pub frame_indexes: Vec<u32>,
    pub locations: Vec<NamedLocation>,
    /// Whether any function came with a source line.
    pub has_lines: bool,
    /// For each depth of inlining, this is the index in `frames` of the last frame that was met there.
    last_at_depth: Vec<u32>,
}

#[derive(Clone, Copy)]
pub(super) struct NamedLocation {
    /// How many of [`NamedLocations::frame_indexes`] are its own.
    pub frame_count: u16,
    pub flags: FrameFlags,
}

/// A function that the symbols reported for the location at `index`.
struct FoundFunction {
    index: usize,
    function: Function,
}

impl NamedLocations {
    /// Names `locations`, which all lie in `image`, or all in none.
    pub fn new(
        locations: &[Location],
        image: Option<&Image>,
        view: &View,
        detail: Detail,
        idle_loops: IdleLoops,
    ) -> Self {
        let naming = Naming { lines: view.naming.lines || detail >= Detail::Line, ..view.naming };
        let mut found = find_functions(locations, image, naming).into_iter().peekable();
        let mut named = Self::default();
        let mut functions = Vec::<Function>::new();
        for (index, &location) in locations.iter().enumerate() {
            while let Some(next) = found.next_if(|next| next.index == index) {
                functions.push(next.function);
            }
            functions.truncate(u16::MAX.into());
            if functions.is_empty() {
                functions.push(placeholder(location, image, naming));
            } else if let [only] = &mut functions[..]
                && only.is_placeholder
                && only.name.is_empty()
            {
                // The symbols know the line, but not the function.
                only.name = placeholder(location, image, naming).name;
            }
            let mut flags = flags_of_location(&functions, location, image, view);
            if let Some(image) = image
                && functions.iter().any(|function| idle_loops.contains(function, location, image))
            {
                flags |= FrameFlags::IDLE;
            }
            named.has_lines |= functions.iter().any(|function| function.line.is_some());
            named.locations.push(NamedLocation { frame_count: functions.len() as u16, flags });
            for (depth, function) in functions.drain(..).enumerate() {
                named.add_frame(function, depth, location, view, detail);
            }
        }
        named
    }

    /// Returns the frame that stands for a stack of hidden frames. It belongs to no location.
    pub fn hidden_stand_in(view: &View, detail: Detail) -> Self {
        let function = Function { is_placeholder: true, ..Function::new(HIDDEN_NAME.into()) };
        let mut named = Self::default();
        named.add_frame(function, 0, Location::UNKNOWN, view, detail);
        named
    }

    fn add_frame(
        &mut self,
        function: Function,
        depth: usize,
        location: Location,
        view: &View,
        detail: Detail,
    ) {
        let name = needs_function_names(view).then(|| function.name.clone());
        let frame = Frame::new(function, location, view.naming, detail);
        if self.last_at_depth.get(depth).is_none_or(|&last| self.frames[last as usize] != frame) {
            self.last_at_depth.resize(self.last_at_depth.len().max(depth + 1), 0);
            self.last_at_depth[depth] = self.frames.len() as u32;
            self.frames.push(frame);
            self.function_names.extend(name);
        }
        self.frame_indexes.push(self.last_at_depth[depth]);
    }
}

/// Recursion and patterns go by a function's name, to which a frame's label may add.
fn needs_function_names(view: &View) -> bool {
    view.collapse_recursion || view.filter.chooses_by_function() || view.filter.removes_frames()
}

fn find_functions(locations: &[Location], image: Option<&Image>, naming: Naming) -> Vec<FoundFunction> {
    let mut found = Vec::with_capacity(locations.len());
    if let Some(symbols) = image.and_then(|image| image.symbols.as_ref()) {
        let offsets: Vec<_> = locations.iter().map(|location| location.offset()).collect();
        symbols.functions(&offsets, naming, &mut |index, function| {
            found.push(FoundFunction { index, function })
        });
    }
    found
}

/// Returns the stand-in for a location that has no function.
fn placeholder(location: Location, image: Option<&Image>, naming: Naming) -> Function {
    let known_image = image.filter(|image| image.presence != Presence::Unplaced && !image.path.is_empty());
    // A call is shown by its return address, as it was recorded.
    let offset = location.offset().wrapping_add(location.is_call().into());
    let label = match known_image.map(Image::name) {
        Some(name) if naming.addresses => format!("{name}+{offset:#x}"),
        Some(name) if name.starts_with('[') && name.ends_with(']') => name,
        Some(name) => format!("[{name}]"),
        None if naming.addresses && image.is_none() && location.offset() != 0 => format!("{offset:#x}"),
        None => UNKNOWN_NAME.into(),
    };
    Function { is_placeholder: true, ..Function::new(label.into()) }
}

/// Returns the flags of a location that has these functions.
fn flags_of_location(
    functions: &[Function],
    location: Location,
    image: Option<&Image>,
    view: &View,
) -> FrameFlags {
    let mut flags = FrameFlags::default();
    if image.is_some_and(Image::is_missing) {
        flags |= FrameFlags::FILE_MISSING;
    }
    if !location.is_call() && functions.iter().all(|function| function.is_placeholder) {
        match image {
            Some(image) if image.presence == Presence::Found => flags |= FrameFlags::UNNAMED_LEAF,
            None if location.is_kernel() => flags |= FrameFlags::STRAY_LEAF,
            _ => {}
        }
    }
    // Inputs that bring their own names give an inlined function a location of its own.
    if !view.naming.inline && functions.iter().all(|function| function.is_inlined) {
        flags |= FrameFlags::HIDDEN;
    }
    if functions.len() > 1 {
        flags |= FrameFlags::INLINE_CHAIN;
    }
    for function in functions {
        flags |= flags_of_name(&function.name, &view.filter);
    }
    flags
}

fn flags_of_name(name: &str, filter: &Filter) -> FrameFlags {
    let mut flags = FrameFlags::default();
    if filter.focus.iter().any(|pattern| pattern.matches(name)) {
        flags |= FrameFlags::FOCUSED;
    }
    if filter.ignore.iter().any(|pattern| pattern.matches(name)) {
        flags |= FrameFlags::IGNORED;
    }
    flags
}
