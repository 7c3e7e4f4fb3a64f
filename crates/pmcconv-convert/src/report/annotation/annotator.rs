//! One pass over the samples, from which any function can be annotated.

use super::candidates::{Candidate, has_addresses, sampled_functions};
use super::code_index::CodeIndex;
use super::counting::{Place, count};
use super::data::{Annotation, Counts, EventTotal};
use super::listing::{Listing, Member};
use indexmap::IndexSet;
use pmcconv_model::{
    Account, Detail, Error, EventId, Frame, ImageId, Profile, Row as StackRow, SourceLine, Stacks, Syntax,
    View, printable, tally,
};
use rayon::prelude::*;
use std::collections::BTreeMap;

/// A profile's samples by address, and the functions that have any.
#[derive(Debug)]
pub struct Annotator<'a> {
    pub(super) profile: &'a Profile,
    pub(super) view: View,
    pub(super) stacks: Stacks,
    pub(super) candidates: Vec<Candidate>,
    pub(super) code: CodeIndex<'a>,
}

impl<'a> Annotator<'a> {
    /// Counts the samples that `view` keeps. It is an error if the profile has names but no addresses.
    pub fn new(profile: &'a Profile, view: &View) -> Result<Self, Error> {
        let view = with_plain_frames(view);
        let stacks = tally(profile, &view, Detail::Address)?;
        let code = CodeIndex::new(profile, view.naming);
        let candidates = sampled_functions(&code, &stacks, &view.events);
        let annotator = Self { profile, view, stacks, candidates, code };
        let has_only_names = annotator.candidates.iter().all(|candidate| candidate.is_placeholder)
            && annotator.frames_without_addresses().next().is_some();
        if has_only_names {
            return Err(annotator.lacks_addresses("its functions"));
        }
        Ok(annotator)
    }

    /// Returns what was kept, and what was noticed on the way.
    pub fn account(&self) -> &Account {
        &self.stacks.account
    }

    /// Returns the account, once the annotations have been made.
    pub fn into_account(self) -> Account {
        self.stacks.into_account()
    }

    /// Returns the `limit` named functions on which most samples of the first event landed.
    pub fn hottest(&self, limit: usize) -> Vec<&Candidate> {
        self.candidates.iter().filter(|candidate| !candidate.is_placeholder).take(limit).collect()
    }

    /// Lists one of this annotator's functions with its samples.
    pub fn annotate(&self, function: &Candidate, syntax: Syntax) -> Annotation {
        self.annotate_all(&[function], syntax).remove(0)
    }

    /// Annotates several functions, with one walk of all the stacks between them.
    pub(crate) fn annotate_all(&self, functions: &[&Candidate], syntax: Syntax) -> Vec<Annotation> {
        let listings: Vec<_> = functions.par_iter().map(|function| self.listing(function, syntax)).collect();
        let sampled = self.stacks_through(&listings);
        let parts = (functions, listings, sampled).into_par_iter();
        parts.map(|(function, listing, sampled)| self.fill(function, listing, &sampled)).collect()
    }

    fn listing(&self, function: &Candidate, syntax: Syntax) -> Listing {
        let image = &self.profile.images[function.image.index()];
        Listing::new(function, image, &self.stacks.frames, &self.code, syntax)
    }

    /// Returns, for each listing, the stacks that have one of its frames.
    fn stacks_through(&self, listings: &[Listing]) -> Vec<Vec<&StackRow>> {
        let mut listings_of_frame = vec![Vec::new(); self.stacks.frames.len()];
        for (index, listing) in listings.iter().enumerate() {
            for member in &listing.members {
                listings_of_frame[member.frame].push(index);
            }
        }
        let mut sampled = vec![Vec::<&StackRow>::new(); listings.len()];
        for (row, stack) in self.stacks.walk(&self.stacks.rows) {
            for &index in stack.iter().flat_map(|frame| &listings_of_frame[frame.index()]) {
                if !sampled[index].last().is_some_and(|&last| std::ptr::eq(last, row)) {
                    sampled[index].push(row);
                }
            }
        }
        sampled
    }

    /// Gives a listing the samples of the stacks that pass through it.
    fn fill(&self, function: &Candidate, listing: Listing, sampled: &[&StackRow]) -> Annotation {
        let Listing { mut rows, members, notes } = listing;
        let by_row = self.count_parts(sampled, &members, rows.len(), Some);
        for (row, counts) in rows.iter_mut().zip(by_row) {
            row.counts = counts;
        }
        let lines: IndexSet<&SourceLine> = rows.iter().filter_map(|row| row.line.as_ref()).collect();
        let line_of_row = |row: usize| lines.get_index_of(rows[row].line.as_ref()?);
        let by_line = self.count_parts(sampled, &members, lines.len(), line_of_row);
        Annotation {
            name: function.name.clone(),
            file: function.file.clone(),
            is_only_inlined: function.frames.iter().all(|&frame| self.stacks.frames[frame].is_inlined),
            events: self.view.events.iter().map(|&event| self.event_total(event)).collect(),
            counts: self.count_parts(sampled, &members, 1, |_| Some(0)).concat(),
            lines: BTreeMap::from_iter(lines.into_iter().cloned().zip(by_line)),
            rows,
            notes,
        }
    }

    /// Returns the counts of the parts of a function, given the part that each row belongs to.
    fn count_parts(
        &self,
        sampled: &[&StackRow],
        members: &[Member],
        part_count: usize,
        part_of_row: impl Fn(usize) -> Option<usize>,
    ) -> Vec<Vec<Counts>> {
        let mut places = vec![None; self.stacks.frames.len()];
        for member in members {
            places[member.frame] = part_of_row(member.row).map(|part| Place { part, is_own: member.is_own });
        }
        count(&self.stacks, sampled, &self.view.events, &places, part_count)
    }

    fn event_total(&self, id: EventId) -> EventTotal {
        let event = &self.profile.events[id.index()];
        EventTotal {
            name: printable(&event.name).into_owned(),
            unit: printable(self.view.weight.unit(event)).into_owned(),
            kept: self.stacks.account.kept[id.index()].weight,
        }
    }

    /// Returns the frames whose names came with the input, in place of their addresses.
    pub(super) fn frames_without_addresses(&self) -> impl Iterator<Item = &Frame> {
        let lacks_addresses = |image: ImageId| !has_addresses(&self.profile.images[image.index()]);
        self.stacks.frames.iter().filter(move |frame| frame.image.is_some_and(lacks_addresses))
    }

    pub(super) fn lacks_addresses(&self, subject: &str) -> Error {
        Error::Unavailable(format!(
            "this {} input holds no addresses for {subject}, only names; annotate the hwpmc log or perf.data \
             that it was made from",
            self.profile.format
        ))
    }
}

/// Returns a view that keeps the same samples, but adds nothing to names and leaves each leaf its address.
fn with_plain_frames(view: &View) -> View {
    let mut view = view.clone();
    view.group_by.clear();
    view.max_depth = None;
    view.collapse_recursion = false;
    view.naming.lines = false;
    view.naming.addresses = false;
    view.naming.annotate = false;
    view
}
