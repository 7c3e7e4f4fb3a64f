//! Laying out a function's rows: its instructions with their lines, and the row of each sampled frame.

use super::candidates::Candidate;
use super::code_index::CodeIndex;
use super::data::{InlinedFrame, Row};
use pmcconv_model::{Diagnostic, DiagnosticKind, Flow, Frame, Function, Image, Syntax, base_name, printable};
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
    /// Whether it has the function's name, which a frame of a cold piece may not.
    pub is_own: bool,
}

impl Listing {
    pub fn new(
        function: &Candidate,
        image: &Image,
        frames: &[Frame],
        code: &CodeIndex<'_>,
        syntax: Syntax,
    ) -> Self {
        let mut builder = Builder {
            function,
            image,
            code,
            syntax,
            rows: BTreeMap::new(),
            why_no_code: None,
            has_undecoded: false,
        };

        let pieces = code.cold_pieces(function.image).iter();
        let cold_pieces =
            pieces.filter(|&(_, &whole)| Some(whole) == function.start).map(|(&piece, _)| piece);
        let starts: BTreeSet<_> = cold_pieces.chain(function.start).collect();
        for &start in &starts {
            builder.add_symbol(start, Part::Whole);
        }
        let own_frames = function.frames.iter().map(|&index| &frames[index]);
        let hosts: BTreeSet<_> = own_frames.filter_map(|frame| frame.start).collect();
        for &host in hosts.difference(&starts) {
            builder.add_symbol(host, Part::InlinedCopies);
        }

        let mut sampled: BTreeSet<_> = function.frames.iter().copied().collect();
        // Only a cold piece has frames with another name, and to find them takes a look at all frames.
        if starts.len() > 1 {
            let is_in_a_piece = |frame: &Frame| {
                frame.image == Some(function.image)
                    && !frame.is_inlined
                    && frame.start.is_some_and(|start| starts.contains(&start))
            };
            sampled.extend((0..frames.len()).filter(|&index| is_in_a_piece(&frames[index])));
        }
        builder.finish(frames, sampled.into_iter().collect())
    }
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
    code: &'a CodeIndex<'a>,
    syntax: Syntax,
    /// The rows so far, by their offsets.
    rows: BTreeMap<u64, Row>,
    why_no_code: Option<String>,
    has_undecoded: bool,
}

impl Builder<'_> {
    /// Adds the instructions of the symbol that starts at this offset.
    fn add_symbol(&mut self, start: u64, part: Part) {
        let Some(symbols) = &self.image.symbols else { return };
        let ranges = self.code.ranges(self.function.image);
        let first = ranges.partition_point(|range| range.offsets.end <= start);
        for range in ranges[first..].iter().filter(|range| range.start == start) {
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
                self.has_undecoded |= !instruction.is_decoded;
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

    fn functions_at(&self, offsets: &[u64]) -> Vec<Vec<Function>> {
        self.code.functions_at(self.function.image, offsets)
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
            address: self.image.stated_address(offset),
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
        let notes = [
            self.note_on_code(),
            self.note_on_undecoded(),
            self.note_on_lines(),
            note_on_strays(strays.len()),
        ];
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

    fn note_on_undecoded(&self) -> Option<Diagnostic> {
        let message = "some bytes are data or unknown instructions, and are shown as numbers";
        self.has_undecoded.then(|| Diagnostic::note(message))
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
