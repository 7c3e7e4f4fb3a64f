//! One pass over the samples, from which any function can be annotated.

use super::candidates::{Candidate, has_addresses, sampled_functions};
use super::code_index::CodeIndex;
use super::counting::{Place, count};
use super::data::{Annotation, Counts, EventTotal, Row};
use super::listing::{Listing, Member};
use indexmap::IndexSet;
use pmcconv_model::{
    Account, Detail, Error, EventId, Frame, ImageId, Profile, SourceLine, Stacks, Syntax, View, printable,
    tally,
};
use rayon::prelude::*;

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

    /// Leaves it to the pool to free the stacks and the functions, which takes a while.
    pub(crate) fn free_in_background(self) {
        let Self { stacks, candidates, .. } = self;
        rayon::spawn(|| drop(stacks));
        rayon::spawn(|| drop(candidates));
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
        let mut places = Vec::new();
        let mut part_count = 0;
        for listing in &listings {
            part_count += add_places(listing, part_count, &mut places);
        }
        let mut counts = count(&self.stacks, &self.view.events, places, part_count).into_iter();
        let filled = functions.iter().zip(listings);
        filled.map(|(function, listing)| self.fill(function, listing, &mut counts)).collect()
    }

    fn listing(&self, function: &Candidate, syntax: Syntax) -> Listing {
        let image = &self.profile.images[function.image.index()];
        Listing::new(function, image, &self.stacks.frames, &self.code, syntax)
    }

    /// Gives a listing the next of `counts`, in the order of [`add_places`].
    fn fill(
        &self,
        function: &Candidate,
        listing: Listing,
        counts: &mut impl Iterator<Item = Vec<Counts>>,
    ) -> Annotation {
        let Listing { mut rows, notes, .. } = listing;
        let of_function = counts.next().unwrap_or_default();
        for (row, of_row) in rows.iter_mut().zip(counts.by_ref()) {
            row.counts = of_row;
        }
        let lines = distinct_lines(&rows).into_iter().cloned().zip(counts).collect();
        Annotation {
            name: function.name.clone(),
            file: function.file.clone(),
            is_only_inlined: function.frames.iter().all(|&frame| self.stacks.frames[frame].is_inlined),
            events: self.view.events.iter().map(|&event| self.event_total(event)).collect(),
            counts: of_function,
            lines,
            rows,
            notes,
        }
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

/// Adds the places of a listing's frames, and returns how many parts it has. Those are numbered from
/// `first_part`: the whole function, then each row, then each line.
fn add_places(listing: &Listing, first_part: usize, places: &mut Vec<Place>) -> usize {
    let lines = distinct_lines(&listing.rows);
    let first_row = first_part + 1;
    let first_line = first_row + listing.rows.len();
    for &Member { frame, row, is_own } in &listing.members {
        let place = |part: usize| Place { frame: frame as u32, part: part as u32, is_own };
        let line = listing.rows[row].line.as_ref().and_then(|line| lines.get_index_of(line));
        places.push(place(first_part));
        places.push(place(first_row + row));
        places.extend(line.map(|line| place(first_line + line)));
    }
    first_line + lines.len() - first_part
}

fn distinct_lines(rows: &[Row]) -> IndexSet<&SourceLine> {
    rows.iter().filter_map(|row| row.line.as_ref()).collect()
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
