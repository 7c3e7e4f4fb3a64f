//! What tells the rows of sums apart, and the cells that name them.

use super::places::Place;
use crate::report::by::{By, UNKNOWN, line_name};
use crate::report::cell::Cell;
use crate::report::totals::Parts;
use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};
use pmcconv_model::{
    Error, Frame, FrameId, Group, GroupBy, Profile, SourceLine, Stacks, base_name, folded_name,
};
use std::borrow::Cow;

/// A function's row names at most this many of the files that have a function of that name.
const MAX_FILES_NAMED: usize = 2;

/// The columns that name a row.
pub(super) struct NameColumns {
    /// Two rows differ in at least one of these.
    pub keys: Vec<By>,
    /// These follow the keys, and only say more about a row.
    remarks: Vec<Remark>,
}

/// A column that says more about a row.
#[derive(Clone, Copy)]
pub(super) enum Remark {
    /// The files that have a function of the row's name.
    Files,
    /// The file, function or line of the row's address.
    Code(By),
    /// The machine function that holds the row's address.
    Symbol,
    /// How far into that function the address lies.
    Offset,
}

impl Remark {
    const OF_AN_ADDRESS: [Self; 5] =
        [Self::Code(By::File), Self::Code(By::Function), Self::Symbol, Self::Offset, Self::Code(By::Line)];

    pub fn heading(self) -> &'static str {
        match self {
            Self::Files => By::File.name(),
            Self::Code(by) => by.name(),
            Self::Symbol => "symbol",
            Self::Offset => "offset",
        }
    }
}

impl NameColumns {
    /// Whether the rows are told apart by their code, and not only by groups.
    pub fn has_code(&self) -> bool {
        self.keys.iter().any(|by| by.is_code())
    }

    pub fn new(by: &[By]) -> Result<Self, Error> {
        if let Some(by) = by.iter().find(|by| matches!(by, By::Area | By::Source)) {
            return Err(Error::Unavailable(format!("only a memory report can be by {}", by.name())));
        }
        let distinct: IndexSet<_, RandomState> = by.iter().copied().collect();
        let keys = Vec::from_iter(distinct);
        Ok(match keys[..] {
            [] | [By::Function] => Self { keys: vec![By::Function], remarks: vec![Remark::Files] },
            [By::Line] => Self { keys: vec![By::Line, By::Function], remarks: Vec::new() },
            _ if keys.contains(&By::Address) => {
                let mut remarks = Remark::OF_AN_ADDRESS.to_vec();
                remarks.retain(|remark| !matches!(remark, Remark::Code(by) if keys.contains(by)));
                Self { keys, remarks }
            }
            _ => Self { keys, remarks: Vec::new() },
        })
    }

    pub fn headings(&self) -> Vec<&'static str> {
        let remarks = self.remarks.iter().map(|remark| remark.heading());
        self.keys.iter().map(|by| by.name()).chain(remarks).collect()
    }

    /// Returns the cells under [`Self::headings`].
    pub fn cells(&self, profile: &Profile, group: &Group, part: &CodePart<'_>) -> Vec<Cell> {
        let key_cell = |by: &By| match by.group_by() {
            Some(group_by) => group_cell(profile, group, group_by),
            None => part.cell(*by),
        };
        let remarks = self.remarks.iter().map(|&remark| part.remark_cell(remark));
        self.keys.iter().map(key_cell).chain(remarks).collect()
    }
}

fn group_cell(profile: &Profile, group: &Group, group_by: GroupBy) -> Cell {
    // Under the heading `cpu`, the bare number says as much as the label `cpu 3`.
    match group_by.number(profile, group.thread, group.cpu).map(u64::try_from) {
        Some(Ok(number)) => Cell::Count(number),
        _ => Cell::text(group_by.label(profile, group.thread, group.cpu)),
    }
}

/// The frames, divided into functions, lines, files or addresses. If the rows are none of these, all are one part.
pub(super) struct CodeParts<'a> {
    pub parts: Vec<CodePart<'a>>,
    /// This holds an index into `parts` for each frame.
    pub part_of_frame: Vec<usize>,
}

impl<'a> CodeParts<'a> {
    /// `paths` has the path of each of the profile's images. `places` has the place of each frame if the
    /// rows are by address, and is otherwise empty.
    pub fn new(stacks: &'a Stacks, paths: &'a [String], places: &'a [Option<Place>], keys: &[By]) -> Self {
        let frames = &stacks.frames;
        let mut parts = IndexMap::<PartKey<'_>, CodePart<'_>, RandomState>::default();
        let mut part_of_frame = Vec::with_capacity(frames.len());
        for (index, frame) in frames.iter().enumerate() {
            let place = places.get(index).and_then(Option::as_ref);
            let path = frame.image.map(|image| paths[image.index()].as_str()).filter(|path| !path.is_empty());
            let entry = parts.entry(PartKey::new(frame, path, place, keys));
            part_of_frame.push(entry.index());
            let files =
                &mut entry.or_insert_with(|| CodePart { frame, path, place, files: Vec::new() }).files;
            if let Some(file) = path.map(base_name)
                && files.len() <= MAX_FILES_NAMED
                && !files.contains(&file)
            {
                files.push(file);
            }
        }
        let mut code = Self { parts: parts.into_values().collect(), part_of_frame };
        if keys.contains(&By::Address) {
            code.name_by_innermost_frames(stacks);
        }
        code
    }

    /// An address in inlined code has several frames. Its own samples are the last one's in every other
    /// table, so that frame names it.
    fn name_by_innermost_frames(&mut self, stacks: &'a Stacks) {
        for frame in stacks.walk(&stacks.rows).flat_map(|(_, stack)| stack) {
            self.parts[self.part_of_frame[frame.index()]].frame = &stacks.frames[frame.index()];
        }
    }
}

impl Parts for CodeParts<'_> {
    fn count(&self) -> usize {
        self.parts.len()
    }

    #[inline]
    fn of(&self, frame: FrameId) -> impl Iterator<Item = usize> {
        std::iter::once(self.part_of_frame[frame.index()])
    }
}

/// What the frames of one part have in common. Functions of one name share a row, as in a flame graph.
/// A label is spelt as in a folded stack, so that a function is the same in every input.
#[derive(Default, PartialEq, Eq, Hash)]
struct PartKey<'a> {
    label: Option<Cow<'a, str>>,
    line: Option<&'a SourceLine>,
    path: Option<&'a str>,
    place: Option<&'a Place>,
}

impl<'a> PartKey<'a> {
    fn new(frame: &'a Frame, path: Option<&'a str>, place: Option<&'a Place>, keys: &[By]) -> Self {
        let mut key = Self::default();
        for by in keys {
            match by {
                By::Function => key.label = Some(folded_name(&frame.label)),
                By::Line => key.line = frame.line.as_ref(),
                By::File => key.path = path,
                By::Address => {
                    key.path = path;
                    key.place = place;
                    // Frames that have no address get a row for each function, so that none is lost.
                    if place.is_none() {
                        key.label = Some(folded_name(&frame.label));
                    }
                }
                _ => {}
            }
        }
        key
    }
}

/// One function, line, file or address.
pub(super) struct CodePart<'a> {
    /// The frame that names it.
    frame: &'a Frame,
    /// The path of that frame's file.
    path: Option<&'a str>,
    place: Option<&'a Place>,
    /// Some of the files that its frames are in.
    files: Vec<&'a str>,
}

impl CodePart<'_> {
    fn cell(&self, by: By) -> Cell {
        match by {
            By::File => Cell::text(self.path.unwrap_or(UNKNOWN)),
            By::Line => self.frame.line.as_ref().map(line_name).map_or(Cell::Empty, Cell::text),
            By::Address => self.place.map_or(Cell::Empty, |place| hexadecimal(place.address)),
            _ => Cell::text(&self.frame.label),
        }
    }

    fn remark_cell(&self, remark: Remark) -> Cell {
        let in_symbol = self.place.and_then(|place| place.in_symbol.as_ref());
        match remark {
            Remark::Files => self.files_cell(),
            Remark::Code(by) => self.cell(by),
            Remark::Symbol => in_symbol.map_or(Cell::Empty, |symbol| Cell::text(&symbol.name)),
            Remark::Offset => in_symbol.map_or(Cell::Empty, |symbol| hexadecimal(symbol.offset)),
        }
    }

    fn files_cell(&self) -> Cell {
        if self.files.is_empty() {
            Cell::Empty
        } else if self.files.len() <= MAX_FILES_NAMED {
            Cell::text(self.files.join(" "))
        } else {
            Cell::text(format!("{} ...", self.files[..MAX_FILES_NAMED].join(" ")))
        }
    }
}

fn hexadecimal(number: u64) -> Cell {
    Cell::Text(format!("{number:#x}"))
}
