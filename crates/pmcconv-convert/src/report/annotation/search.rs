//! Finding the functions that a name or a pattern means.

use super::annotator::Annotator;
use super::candidates::Candidate;
use crate::report::cell::Cell;
use crate::report::table::Table;
use crate::report::title::{counted, describe_events};
use pmcconv_model::{Error, Pattern, base_name, near_names};
use std::collections::BTreeSet;

impl Annotator<'_> {
    /// Returns the sampled functions that `text` means, the hottest first. It is an exact name, or else a
    /// [`Candidate::selector`], or else a pattern. It is an error if there is none.
    pub fn find(&self, text: &str) -> Result<Vec<&Candidate>, Error> {
        let mut found = self.candidates_where(|candidate| *candidate.name == *text);
        if found.is_empty() {
            found = self.candidates_where(|candidate| is_qualified_name(text, candidate));
        }
        if !found.is_empty() {
            return Ok(found);
        }
        // A function's exact name must not lead to another function that it matches as a pattern.
        if let Some(error) = self.why_not_annotated(|name| name == text) {
            return Err(error);
        }
        // A C++ name with a typing error need not be a valid pattern, and still has near names.
        if let Ok(pattern) = text.parse::<Pattern>() {
            found = self.without_pieces(self.candidates_where(|candidate| pattern.matches(&candidate.name)));
            if !found.is_empty() {
                return Ok(found);
            }
            if let Some(error) = self.why_not_annotated(|name| pattern.matches(name)) {
                return Err(error);
            }
        }
        Err(Error::Unavailable(format!("no sampled function matches '{text}'{}", self.near_names(text))))
    }

    /// Lists functions by the texts that choose them, with their samples of the first event.
    pub fn list(&self, functions: &[&Candidate]) -> Table {
        let events = describe_events(self.profile, &self.view, self.account());
        let title = format!("{} in {events}", counted(functions.len(), "matching function"));
        let mut table = Table::with_names(title, &["function", "file"], &["self", "total"]);
        for function in functions {
            let counts = function.counts.first().copied().unwrap_or_default();
            table.rows.push(vec![
                Cell::text(&function.selector),
                Cell::text(base_name(&function.file)),
                Cell::Count(counts.own),
                Cell::Count(counts.total),
            ]);
        }
        table
    }

    fn candidates_where(&self, is_wanted: impl Fn(&Candidate) -> bool) -> Vec<&Candidate> {
        self.candidates.iter().filter(|candidate| is_wanted(candidate)).collect()
    }

    /// Drops the cold pieces of functions that are in the list themselves, since those are shown whole.
    fn without_pieces<'c>(&self, mut functions: Vec<&'c Candidate>) -> Vec<&'c Candidate> {
        let listed: BTreeSet<_> = functions.iter().map(|function| (function.image, function.start)).collect();
        functions.retain(|function| {
            let whole = function.start.and_then(|start| self.code.cold_pieces(function.image).get(&start));
            whole.is_none_or(|&whole| !listed.contains(&(function.image, Some(whole))))
        });
        functions
    }

    /// Returns the error for a function that exists but is no candidate, if one has a wanted name.
    fn why_not_annotated(&self, is_wanted: impl Fn(&str) -> bool) -> Option<Error> {
        if let Some(frame) = self.frames_without_addresses().find(|frame| is_wanted(&frame.label)) {
            return Some(self.lacks_addresses(&frame.label));
        }
        let frames = &self.stacks.frames;
        let images: BTreeSet<_> = frames.iter().filter_map(|frame| frame.image).collect();
        let symbols = images.into_iter().flat_map(|image| self.code.ranges(image)).map(|range| &range.name);
        let filtered_out = frames.iter().filter(|frame| frame.image.is_some()).map(|frame| &frame.label);
        let name = filtered_out.chain(symbols).find(|name| is_wanted(name))?;
        let events = describe_events(self.profile, &self.view, self.account());
        Some(Error::Unavailable(format!("{name} has no samples ({events}){}", self.near_names(name))))
    }

    fn near_names(&self, text: &str) -> String {
        near_names(text, self.candidates.iter().map(|candidate| candidate.selector.as_str()))
    }
}

/// Whether `text` is the function's name, `@`, and one of its qualifiers.
fn is_qualified_name(text: &str, function: &Candidate) -> bool {
    let wanted = text.strip_prefix(&*function.name).and_then(|rest| rest.strip_prefix('@'));
    wanted.is_some_and(|wanted| function.qualifiers().iter().any(|qualifier| qualifier == wanted))
}
