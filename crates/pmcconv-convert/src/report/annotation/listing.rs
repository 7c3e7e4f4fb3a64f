//! Laying out a function's rows: its instructions with their lines, and the row of each sampled frame.

use super::annotator::Annotator;
use super::candidates::Candidate;
use super::data::{InlinedFrame, Row};
use pmcconv_model::{
    CodeRange, Diagnostic, DiagnosticKind, Flow, Frame, Function, Image, Naming, Syntax, base_name, printable,
};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// A function's rows, which have no counts yet.
pub(super) struct Listing {
    pub rows: Vec<Row>,
    pub members: Vec<Member>,
    pub notes: Vec<Diagnostic>,
}

/// A frame that lies in the function.
pub(super) struct Member {
    pub frame: usize,
    pub row: usize,
    /// Whether it has the function's name, which a frame of a cold piece does not.
    pub is_own: bool,
}

impl Listing {
    pub fn new(annotator: &Annotator<'_>, function: &Candidate, syntax: Syntax) -> Self {
        let frames = &annotator.stacks.frames;
        let ranges = annotator.code_ranges(function.image);
        let image = &annotator.profile.images[function.image.index()];
        let mut naming = annotator.view.naming;
        naming.lines = true;
        let mut builder =
            Builder { function, image, ranges, naming, syntax, rows: BTreeMap::new(), why_no_code: None };

        let start = function.address.map(|address| address.wrapping_sub(image.base));
        let mut cold_starts = BTreeSet::new();
        if let Some(start) = start {
            builder.add_symbol(start, Part::Whole);
            cold_starts = builder.cold_starts(start);
        }
        for &cold_start in &cold_starts {
            builder.add_symbol(cold_start, Part::Whole);
        }
        let own_frames = function.frames.iter().map(|&index| &frames[index]);
        let hosts: BTreeSet<_> = own_frames.filter_map(|frame| frame.start).collect();
        for host in hosts.into_iter().filter(|&host| Some(host) != start && !cold_starts.contains(&host)) {
            builder.add_symbol(host, Part::InlinedCopies);
        }

        let is_in_cold_piece = |frame: &Frame| {
            frame.image == Some(function.image)
                && !frame.is_inlined
                && frame.start.is_some_and(|start| cold_starts.contains(&start))
        };
        let cold_frames = (0..frames.len()).filter(|&index| is_in_cold_piece(&frames[index]));
        builder.finish(frames, function.frames.iter().copied().chain(cold_frames).collect())
    }
}

/// Returns the function that a compiler split this rarely run piece from, as `f` for `f.cold` or `f.cold.1`.
pub(super) fn whole_of_cold_piece(name: &str) -> Option<&str> {
    let (whole, number) = name.rsplit_once(".cold")?;
    number.chars().all(|letter| letter == '.' || letter.is_ascii_digit()).then_some(whole)
}

/// How much of a symbol's code belongs to the function.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Whole,
    InlinedCopies,
}

struct Builder<'a> {
    function: &'a Candidate,
    image: &'a Image,
    ranges: &'a [CodeRange],
    naming: Naming,
    syntax: Syntax,
    /// The rows so far, by their offsets.
    rows: BTreeMap<u64, Row>,
    why_no_code: Option<String>,
}

impl Builder<'_> {
    /// Adds the instructions of the symbol that starts at this offset.
    fn add_symbol(&mut self, start: u64, part: Part) {
        let Some(symbols) = &self.image.symbols else { return };
        let first = self.ranges.partition_point(|range| range.offsets.end <= start);
        for range in self.ranges[first..].iter().filter(|range| range.start == start) {
            let instructions = match symbols.instructions(range.offsets.clone(), self.syntax) {
                Ok(instructions) => instructions,
                Err(why) => {
                    self.why_no_code = Some(why);
                    continue;
                }
            };
            let offsets: Vec<_> = instructions.iter().map(|instruction| instruction.offsets.start).collect();
            for (instruction, functions) in instructions.into_iter().zip(self.functions_at(&offsets)) {
                let Some(depth) = self.depth_among(&functions, part) else { continue };
                let offset = instruction.offsets.start;
                let row = Row {
                    len: instruction.offsets.end - offset,
                    instruction: Some(printable(&instruction.text).into_owned()),
                    flow: instruction.flow,
                    ..self.row_without_code(offset, &functions, depth)
                };
                self.rows.insert(offset, row);
            }
        }
    }

    /// Returns the starts of the function's cold pieces. If the file has other functions of its name, only
    /// the pieces that its rows so far jump to are its own.
    fn cold_starts(&self, start: u64) -> BTreeSet<u64> {
        let name = &*self.function.name;
        let has_namesakes = self.ranges.iter().any(|range| *range.name == *name && range.start != start);
        let is_jumped_to = |piece: &CodeRange| {
            let mut targets = self.rows.values().filter_map(|row| row.flow.jump_target());
            targets.any(|target| piece.offsets.contains(&target.wrapping_sub(self.image.base)))
        };
        let pieces = self.ranges.iter().filter(|range| whole_of_cold_piece(&range.name) == Some(name));
        pieces.filter(|piece| !has_namesakes || is_jumped_to(piece)).map(|piece| piece.start).collect()
    }

    /// Returns the functions at each offset, outermost first.
    fn functions_at(&self, offsets: &[u64]) -> Vec<Vec<Function>> {
        let mut functions = vec![Vec::new(); offsets.len()];
        if let Some(symbols) = &self.image.symbols {
            symbols.functions(offsets, self.naming, &mut |index, function| functions[index].push(function));
        }
        functions
    }

    /// Returns where the annotated function is among those at an offset.
    fn depth_among(&self, functions: &[Function], part: Part) -> Option<usize> {
        let is_copy = |other: &Function| other.is_inlined && *printable(&other.name) == *self.function.name;
        if part == Part::Whole { Some(0) } else { functions.iter().position(is_copy) }
    }

    fn row_without_code(&self, offset: u64, functions: &[Function], depth: usize) -> Row {
        let name = |function: &Function| Arc::from(printable(&function.name));
        let symbol = functions.first().filter(|outermost| !outermost.is_placeholder);
        let inlined = functions.iter().skip(depth + 1);
        Row {
            address: self.image.base.wrapping_add(offset),
            len: 0,
            instruction: None,
            flow: Flow::Next,
            symbol: symbol.map_or_else(|| self.function.name.clone(), name),
            line: functions.get(depth).and_then(|function| function.line.clone()),
            inlined: inlined
                .map(|inner| InlinedFrame { name: name(inner), line: inner.line.clone() })
                .collect(),
            counts: Vec::new(),
        }
    }

    /// Gives a frame a row of its own, unless a row holds its address already.
    fn make_room_for(&mut self, frame: &Frame) {
        let offset = frame.offset.unwrap_or_default();
        let before = self.rows.range(..=offset).next_back();
        if before.is_some_and(|(&start, row)| offset == start || offset - start < row.len) {
            return;
        }
        let functions = self.functions_at(&[offset]).concat();
        let part = if frame.is_inlined { Part::InlinedCopies } else { Part::Whole };
        let depth = self.depth_among(&functions, part).unwrap_or_default();
        self.rows.insert(offset, self.row_without_code(offset, &functions, depth));
    }

    /// `sampled` has the indexes of the frames that lie in the function.
    fn finish(mut self, frames: &[Frame], mut sampled: Vec<usize>) -> Listing {
        // A function can be inlined into itself, and a row is to have the line of the outer frame.
        sampled.sort_by_key(|&index| frames[index].is_inlined);
        for &index in &sampled {
            self.make_room_for(&frames[index]);
        }
        let offsets: Vec<_> = self.rows.keys().copied().collect();
        let member = |index: usize| Member {
            frame: index,
            row: offsets.partition_point(|&offset| Some(offset) <= frames[index].offset) - 1,
            is_own: frames[index].label == self.function.name,
        };
        let members = sampled.iter().copied().map(member).collect();
        let inside = sampled.iter().filter_map(|&index| frames[index].offset);
        let strays: BTreeSet<_> = inside.filter(|&offset| self.is_inside_instruction(offset)).collect();
        let notes = [self.note_on_code(), self.note_on_lines(), note_on_strays(strays.len())];
        Listing {
            rows: self.rows.into_values().collect(),
            members,
            notes: notes.into_iter().flatten().collect(),
        }
    }

    /// Whether a sampled offset is neither the start of its row nor, as a caller's is, the row's last byte.
    fn is_inside_instruction(&self, offset: u64) -> bool {
        let row = self.rows.range(..=offset).next_back();
        row.is_some_and(|(&start, row)| offset != start && offset - start + 1 != row.len)
    }

    fn note_on_code(&self) -> Option<Diagnostic> {
        if self.rows.values().all(|row| row.instruction.is_some()) {
            return None;
        }
        let why = match &self.why_no_code {
            Some(why) => why,
            None if self.image.is_missing() => "the file was not found",
            None if self.image.found_at.is_none() => "its code is not at hand",
            None => "no symbol says where the code starts",
        };
        Some(Diagnostic::note(format!(
            "{}: {why}, so sampled addresses stand in for instructions; a call is shown by its last byte",
            base_name(&self.function.file)
        )))
    }

    fn note_on_lines(&self) -> Option<Diagnostic> {
        if self.image.found_at.is_none() || self.rows.values().any(|row| row.line.is_some()) {
            return None;
        }
        let file_name = base_name(&self.function.file);
        let note = Diagnostic::note(format!("{file_name} has no source lines for {}", self.function.name));
        Some(note.of_kind(DiagnosticKind::MissingDebugFiles))
    }
}

fn note_on_strays(count: usize) -> Option<Diagnostic> {
    (count > 0).then(|| {
        Diagnostic::note(format!(
            "sampled addresses that lie inside an instruction count towards it ({count} here); if they are \
             many, the file is not the one that ran"
        ))
    })
}
