//! Finding where each aggregation begins.
//!
//! dtrace prints one aggregation after another with nothing between them, and they may hold different
//! quantities. Three things part them for certain: a heading, other kinds of keys, and a second list of
//! the very same stacks. Where there is only a doubt, the entries stay together and the user is told.

use super::entries::{Entry, Leftovers, for_each_entry};
use super::frame::{Frame, kernel_depth};
use super::unit::looks_like_heading;
use crate::input::store::Store;
use crate::limits;
use foldhash::HashSet;
use foldhash::quality::FixedState;
use indexmap::{IndexMap, IndexSet};
use pmcconv_model::{Diagnostic, Error};
use std::hash::BuildHasher;

/// A script may aggregate the same stacks by this many functions, such as `count()`, `sum()` and `max()`.
const MOST_FUNCTIONS: usize = 6;
/// An [`Outline`] takes about as much memory as this many stored frames.
const FRAMES_PER_OUTLINE: usize = size_of::<Outline>() / size_of::<u64>();

/// The entries that hold one quantity.
#[derive(Default)]
pub(super) struct Aggregation {
    pub heading: Option<String>,
    pub first_line: u64,
    pub has_stacks: bool,
    pub has_keys: bool,
    pub greatest_value: u64,
}

pub(super) struct Survey {
    pub aggregations: Vec<Aggregation>,
    /// For each entry, the index of its aggregation.
    pub aggregation_of: Vec<usize>,
    /// Whether every entry has a heading, which is then a key in a format of the script's own.
    pub headings_are_keys: bool,
    pub doubt: Option<Diagnostic>,
    pub leftovers: Leftovers,
}

/// What the survey keeps of an entry.
struct Outline {
    line: u64,
    value: u64,
    /// This is a hash of all the keys, stacks included.
    fingerprint: u64,
    /// This is the index of the heading that the entry is under.
    heading: Option<u32>,
    shape: Shape,
    has_stacks: bool,
    /// dtrace keeps each process's user stacks apart, so only an entry with one can repeat in an
    /// aggregation. An entry without frames may have an empty one.
    has_user_stack: bool,
}

/// How many keys an entry has before the line of its value, and on it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Shape {
    leading_keys: u32,
    trailing_keys: u32,
}

/// What tells aggregations apart. A script that prints every second gives each of them many times.
#[derive(PartialEq, Eq, Hash)]
struct Identity {
    heading: Option<u32>,
    shape: Shape,
    /// Which list of the same stacks it is, from 0.
    repeat: usize,
}

impl Survey {
    pub fn of(store: &Store) -> Result<Self, Error> {
        let mut outlines = Outlines::default();
        let leftovers = for_each_entry(store, |entry| outlines.add(&entry))?;
        let Outlines { mut entries, headings, possible_keys, .. } = outlines;
        let headings_are_keys = entries.len() > 1 && possible_keys == entries.len();
        if headings_are_keys {
            for entry in &mut entries {
                entry.fingerprint = FixedState::default().hash_one((entry.fingerprint, entry.heading.take()));
            }
        }

        let mut aggregations = IndexMap::<Identity, Aggregation>::new();
        let mut aggregation_of = Vec::new();
        let mut doubt = None;
        let runs = entries.chunk_by(|a, b| a.heading == b.heading && a.shape == b.shape);
        for (repeat, list) in runs.flat_map(|run| run.chunks(list_len(run)).enumerate()) {
            let first = &list[0];
            let slot = aggregations.entry(Identity { heading: first.heading, shape: first.shape, repeat });
            aggregation_of.extend(std::iter::repeat_n(slot.index(), list.len()));
            let aggregation = slot.or_insert_with(|| Aggregation {
                heading: first.heading.map(|index| headings[index as usize].clone()),
                first_line: first.line,
                has_keys: headings_are_keys || first.shape.leading_keys + first.shape.trailing_keys > 0,
                ..Aggregation::default()
            });
            for entry in list {
                aggregation.has_stacks |= entry.has_stacks;
                aggregation.greatest_value = aggregation.greatest_value.max(entry.value);
            }
            doubt = doubt.or_else(|| doubt_about(list));
            limits::EVENTS.check(aggregations.len())?;
        }
        let aggregations = aggregations.into_values().collect();
        Ok(Self { aggregations, aggregation_of, headings_are_keys, doubt, leftovers })
    }
}

#[derive(Default)]
struct Outlines {
    entries: Vec<Outline>,
    headings: IndexSet<String>,
    heading_bytes: usize,
    /// How many entries have a heading that could be a key.
    possible_keys: usize,
}

impl Outlines {
    fn add(&mut self, entry: &Entry) -> Result<(), Error> {
        limits::STORED_FRAMES.check(self.entries.len() * FRAMES_PER_OUTLINE)?;
        let heading = match &entry.heading {
            Some(text) => Some(self.add_heading(text)?),
            None => self.entries.last().and_then(|last| last.heading),
        };
        self.entries.push(Outline {
            line: entry.line,
            value: entry.value,
            fingerprint: FixedState::default().hash_one((&entry.keys, &entry.stacks)),
            heading,
            shape: Shape {
                leading_keys: (entry.keys.len() - entry.trailing_keys) as u32,
                trailing_keys: entry.trailing_keys as u32,
            },
            has_stacks: !entry.stacks.is_empty(),
            has_user_stack: entry.stacks.is_empty() || entry.stacks.iter().any(|stack| is_user_stack(stack)),
        });
        Ok(())
    }

    fn add_heading(&mut self, text: &str) -> Result<u32, Error> {
        limits::NAME_LEN.check(text.len())?;
        self.possible_keys += usize::from(!looks_like_heading(text));
        let (index, is_new) = self.headings.insert_full(text.into());
        if is_new {
            self.heading_bytes += text.len();
            limits::NAME_BYTES.check(self.heading_bytes)?;
            limits::NAMES.check(self.headings.len())?;
        }
        Ok(index as u32)
    }
}

fn is_user_stack(stack: &[String]) -> bool {
    let frames: Vec<_> = stack.iter().map(|text| Frame::parse(text)).collect();
    kernel_depth(&frames) < frames.len()
}

/// Returns the length of each list if `run` lists the same stacks several times, or else its own length.
fn list_len(run: &[Outline]) -> usize {
    let repeats = |len: &usize| {
        let mut lists = run.chunks(*len).map(sorted_fingerprints);
        let first = lists.next().unwrap_or_default();
        // One stack that repeats is no evidence, and equal values are one quantity, as in a file joined to itself.
        let values_differ = run.iter().zip(&run[*len..]).any(|(a, b)| a.value != b.value);
        first.first() != first.last() && values_differ && lists.all(|list| list == first)
    };
    let counts = (2..=MOST_FUNCTIONS).rev().filter(|&count| run.len().is_multiple_of(count));
    counts.map(|count| run.len() / count).find(repeats).unwrap_or(run.len())
}

fn sorted_fingerprints(list: &[Outline]) -> Vec<u64> {
    let mut fingerprints: Vec<_> = list.iter().map(|entry| entry.fingerprint).collect();
    fingerprints.sort_unstable();
    fingerprints
}

/// One aggregation is sorted by value, and has each stack once. Says so if `list` is otherwise.
fn doubt_about(list: &[Outline]) -> Option<Diagnostic> {
    const CONSEQUENCE: &str = "so the text may hold several aggregations, and all are added together. If \
                               they are different quantities, print a heading before each";
    let is_reversed = list.is_sorted_by(|a, b| a.value >= b.value);
    let fall = list.windows(2).find(|pair| pair[1].value < pair[0].value);
    let restart = if is_reversed { None } else { fall.map(|pair| pair[1].line) };
    let mut seen = HashSet::default();
    let repeated = list.iter().find(|entry| {
        let is_past_restart = restart.is_some_and(|line| entry.line >= line);
        !seen.insert(entry.fingerprint) && (is_past_restart || !entry.has_user_stack)
    });
    if let Some(Outline { line, .. }) = repeated {
        return Some(Diagnostic::warning(format!(
            "the stack at line {line} was printed before, {CONSEQUENCE}"
        )));
    }
    restart.map(|line| Diagnostic::note(format!("the values start again at line {line}, {CONSEQUENCE}")))
}
