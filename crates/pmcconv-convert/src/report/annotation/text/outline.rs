//! The order of a listing: which headings and gaps stand between its instructions.

use super::stretches::rank;
use crate::report::annotation::{Annotation, Counts, InlinedFrame, Row};
use pmcconv_model::SourceLine;
use std::collections::BTreeMap;
use std::ops::Range;

/// A line of the annotated function, or of a function that is inlined in it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place<'a> {
    pub inlined_function: Option<&'a str>,
    pub line: Option<&'a SourceLine>,
}

impl<'a> Place<'a> {
    fn of_inlined(frame: &'a InlinedFrame) -> Self {
        Self { inlined_function: Some(&frame.name), line: frame.line.as_ref() }
    }
}

pub(super) enum Item<'a> {
    /// The machine function that the next instructions are in.
    Symbol(&'a str),
    Heading {
        place: Place<'a>,
        depth: usize,
        /// The counts of all the place's instructions. Only its hottest appearance has them.
        counts: Option<Vec<Counts>>,
    },
    Instruction,
    /// Instructions that are left out.
    Gap {
        len: usize,
        counts: Vec<Counts>,
    },
}

/// An item, with the row that it is or stands above.
pub(super) struct OutlineEntry<'a> {
    pub row: usize,
    pub item: Item<'a>,
}

pub(super) struct Outline<'a> {
    pub entries: Vec<OutlineEntry<'a>>,
    /// Whether a place with samples appears more than once.
    pub has_split_lines: bool,
}

impl<'a> Outline<'a> {
    pub fn new(annotation: &'a Annotation, is_shown: &[bool], unfolds: bool) -> Self {
        let paths: Vec<_> = annotation.rows.iter().map(|row| path_of(row, unfolds)).collect();
        let mut builder = Builder {
            annotation,
            paths: &paths,
            places: sum_places(annotation, &paths, is_shown),
            symbol: &annotation.name,
            outline: Self { entries: Vec::new(), has_split_lines: false },
        };
        let mut start = 0;
        for stretch in is_shown.chunk_by(|a, b| a == b) {
            let rows = start..start + stretch.len();
            start = rows.end;
            if stretch[0] { builder.add_stretch(rows) } else { builder.add_gap(rows) }
        }
        builder.outline
    }

    pub fn places(&self) -> impl Iterator<Item = Place<'a>> {
        self.entries.iter().filter_map(|entry| match entry.item {
            Item::Heading { place, .. } => Some(place),
            _ => None,
        })
    }
}

/// Returns an instruction's line, and then its lines in the functions that are inlined there.
fn path_of(row: &Row, unfolds: bool) -> Vec<Place<'_>> {
    let mut path = vec![Place { inlined_function: None, line: row.line.as_ref() }];
    if unfolds {
        path.extend(row.inlined.iter().map(Place::of_inlined));
    }
    path
}

struct PlaceSum {
    counts: Vec<Counts>,
    /// The hottest of the place's rows that are shown.
    hottest_row: Option<usize>,
}

type PlaceSums<'p, 'a> = BTreeMap<&'p [Place<'a>], PlaceSum>;

fn sum_places<'p, 'a>(
    annotation: &Annotation,
    paths: &'p [Vec<Place<'a>>],
    is_shown: &[bool],
) -> PlaceSums<'p, 'a> {
    let whole = &annotation.counts;
    let rank_of = |row: usize| rank(&annotation.rows[row].counts, whole);
    let mut places = PlaceSums::new();
    for (row, path) in paths.iter().enumerate() {
        for depth in 0..path.len() {
            let empty = || PlaceSum { counts: vec![Counts::default(); whole.len()], hottest_row: None };
            let sum = places.entry(&path[..=depth]).or_insert_with(empty);
            add(&mut sum.counts, &annotation.rows[row].counts, whole);
            if is_shown[row] && sum.hottest_row.is_none_or(|hottest| rank_of(row) > rank_of(hottest)) {
                sum.hottest_row = Some(row);
            }
        }
    }
    places
}

/// Recursion puts a sample in the totals of several instructions, so a sum is held to the function's total.
fn add(sums: &mut [Counts], part: &[Counts], whole: &[Counts]) {
    for ((sum, &part), whole) in sums.iter_mut().zip(part).zip(whole) {
        *sum += part;
        sum.total = sum.total.min(whole.total);
    }
}

struct Builder<'p, 'a> {
    annotation: &'a Annotation,
    paths: &'p [Vec<Place<'a>>],
    places: PlaceSums<'p, 'a>,
    /// The machine function of the last instruction that was shown.
    symbol: &'a str,
    outline: Outline<'a>,
}

impl<'a> Builder<'_, 'a> {
    fn push(&mut self, row: usize, item: Item<'a>) {
        self.outline.entries.push(OutlineEntry { row, item });
    }

    fn add_gap(&mut self, rows: Range<usize>) {
        let whole = &self.annotation.counts;
        let mut counts = vec![Counts::default(); whole.len()];
        for row in &self.annotation.rows[rows.clone()] {
            add(&mut counts, &row.counts, whole);
        }
        self.push(rows.start, Item::Gap { len: rows.len(), counts });
    }

    fn add_stretch(&mut self, rows: Range<usize>) {
        let mut previous_path: &[Place<'a>] = &[];
        for row in rows.clone() {
            let symbol = &*self.annotation.rows[row].symbol;
            if symbol != self.symbol {
                self.symbol = symbol;
                self.push(row, Item::Symbol(symbol));
                previous_path = &[];
            }
            let path = &self.paths[row];
            let shared = path.iter().zip(previous_path).take_while(|(a, b)| a == b).count();
            // Code that returns from an inlined function gets its own line again.
            let is_return = shared == path.len() && shared < previous_path.len();
            for depth in shared - usize::from(is_return)..path.len() {
                self.add_heading(row..rows.end, depth, depth < shared);
            }
            self.push(row, Item::Instruction);
            previous_path = path;
        }
    }

    /// Adds a heading above the first of `rows`, which reach to the end of the stretch.
    fn add_heading(&mut self, rows: Range<usize>, depth: usize, is_reminder: bool) {
        let path = &self.paths[rows.start][..=depth];
        let place = path[depth];
        let is_in_place = |&row: &usize| {
            self.paths[row].starts_with(path) && *self.annotation.rows[row].symbol == *self.symbol
        };
        let sum = &self.places[path];
        let is_hottest = rows.clone().take_while(is_in_place).any(|row| Some(row) == sum.hottest_row);
        let counts = match place.line {
            _ if is_reminder || !is_hottest => None,
            Some(line) if depth == 0 => self.annotation.lines.get(line).cloned(),
            _ => Some(sum.counts.clone()),
        };
        if depth == 0 && place.line.is_none() && self.annotation.lines.is_empty() {
            return;
        }
        self.outline.has_split_lines |= !is_hottest && sum.counts.iter().any(|counts| counts.total > 0);
        self.push(rows.start, Item::Heading { place, depth, counts });
    }
}
