//! What tells the rows of sums apart, and the cells that name them.

use crate::report::by::{By, UNKNOWN, line_name};
use crate::report::cell::Cell;
use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};
use pmcconv_model::{Error, Frame, Group, GroupBy, Profile, SourceLine, base_name, folded_name};
use std::borrow::Cow;

/// A function's row names at most this many of the files that have a function of that name.
const MAX_FILES_NAMED: usize = 2;

/// The columns that name a row.
pub(super) struct NameColumns {
    /// Two rows differ in at least one of these.
    pub keys: Vec<By>,
    /// Whether a last column lists the files of the row's function.
    lists_files: bool,
}

impl NameColumns {
    pub fn new(by: &[By]) -> Result<Self, Error> {
        if let Some(by) = by.iter().find(|by| matches!(by, By::Area | By::Source)) {
            return Err(Error::Unavailable(format!("only a memory report can be by {}", by.name())));
        }
        let distinct: IndexSet<_, RandomState> = by.iter().copied().collect();
        let keys = Vec::from_iter(distinct);
        Ok(match keys[..] {
            [] | [By::Function] => Self { keys: vec![By::Function], lists_files: true },
            [By::Line] => Self { keys: vec![By::Line, By::Function], lists_files: false },
            _ => Self { keys, lists_files: false },
        })
    }

    pub fn headings(&self) -> Vec<&'static str> {
        let files = self.lists_files.then_some(By::File);
        self.keys.iter().copied().chain(files).map(By::name).collect()
    }

    /// Returns the cells under [`Self::headings`].
    pub fn cells(&self, profile: &Profile, group: &Group, part: &CodePart<'_>) -> Vec<Cell> {
        let key_cell = |by: &By| match by.group_by() {
            Some(group_by) => group_cell(profile, group, group_by),
            None => part.cell(*by),
        };
        let files = self.lists_files.then(|| part.files_cell());
        self.keys.iter().map(key_cell).chain(files).collect()
    }
}

fn group_cell(profile: &Profile, group: &Group, group_by: GroupBy) -> Cell {
    // Under the heading `cpu`, the bare number says as much as the label `cpu 3`.
    match group_by.number(profile, group.thread, group.cpu).map(u64::try_from) {
        Some(Ok(number)) => Cell::Count(number),
        _ => Cell::text(group_by.label(profile, group.thread, group.cpu)),
    }
}

/// The frames, divided into functions, lines or files. If the rows are none of these, all are one part.
pub(super) struct CodeParts<'a> {
    pub parts: Vec<CodePart<'a>>,
    /// This holds an index into `parts` for each frame.
    pub part_of_frame: Vec<usize>,
}

impl<'a> CodeParts<'a> {
    /// `paths` has the path of each of the profile's images.
    pub fn new(frames: &'a [Frame], paths: &'a [String], keys: &[By]) -> Self {
        let mut parts = IndexMap::<PartKey<'_>, CodePart<'_>, RandomState>::default();
        let mut part_of_frame = Vec::with_capacity(frames.len());
        for frame in frames {
            let path = frame.image.map(|image| paths[image.index()].as_str()).filter(|path| !path.is_empty());
            let entry = parts.entry(PartKey::new(frame, path, keys));
            part_of_frame.push(entry.index());
            let files = &mut entry.or_insert_with(|| CodePart { frame, path, files: Vec::new() }).files;
            if let Some(file) = path.map(base_name)
                && files.len() <= MAX_FILES_NAMED
                && !files.contains(&file)
            {
                files.push(file);
            }
        }
        Self { parts: parts.into_values().collect(), part_of_frame }
    }
}

/// What the frames of one part have in common. Functions of one name share a row, as in a flame graph.
/// A label is spelt as in a folded stack, so that a function is the same in every input.
#[derive(Default, PartialEq, Eq, Hash)]
struct PartKey<'a> {
    label: Option<Cow<'a, str>>,
    line: Option<&'a SourceLine>,
    path: Option<&'a str>,
}

impl<'a> PartKey<'a> {
    fn new(frame: &'a Frame, path: Option<&'a str>, keys: &[By]) -> Self {
        let mut key = Self::default();
        for by in keys {
            match by {
                By::Function => key.label = Some(folded_name(&frame.label)),
                By::Line => key.line = frame.line.as_ref(),
                By::File => key.path = path,
                _ => {}
            }
        }
        key
    }
}

/// One function, line or file.
pub(super) struct CodePart<'a> {
    /// The first of its frames.
    frame: &'a Frame,
    /// The path of that frame's file.
    path: Option<&'a str>,
    /// Some of the files that its frames are in.
    files: Vec<&'a str>,
}

impl CodePart<'_> {
    fn cell(&self, by: By) -> Cell {
        match by {
            By::File => Cell::text(self.path.unwrap_or(UNKNOWN)),
            By::Line => self.frame.line.as_ref().map(line_name).map_or(Cell::Empty, Cell::text),
            _ => Cell::text(&self.frame.label),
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
