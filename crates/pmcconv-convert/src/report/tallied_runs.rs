//! The table and the flame graph of a comparison, from one reading of its samples.

use super::compare::{Changes, Measure};
use super::compare_pictures::{compared_runs, runs_graph};
use crate::formats::flame;
use crate::formats::job::ExportOptions;
use crate::sink::Sink;
use pmcconv_model::{Account, Detail, Error, Frame, Profile, Stacks, View, folded_name, tally};

/// The stacks of some runs, counted once for both their changes by function and their flame graph.
#[derive(Debug)]
pub struct TalliedRuns<'a> {
    profile: &'a Profile,
    view: &'a View,
    stacks: Stacks,
}

impl<'a> TalliedRuns<'a> {
    /// Reads the samples. The view has one event for each run, the old runs' first.
    pub fn new(profile: &'a Profile, view: &'a View) -> Result<Self, Error> {
        Ok(Self { profile, view, stacks: tally(profile, view, Detail::Function)? })
    }

    /// Returns what [`Changes::of_runs`] returns by function.
    pub fn changes(&self, old_runs: usize, measure: Measure) -> Result<(Changes, Account), Error> {
        Changes::of_functions(self.profile, self.view, &self.stacks, old_runs, measure)
    }

    /// Draws the graph of [`runs_graph`].
    pub fn graph(&self, changes: &Changes, options: &ExportOptions, sink: Sink<'_>) -> Result<(), Error> {
        let Self { profile, view, stacks } = self;
        // A graph merges and orders frames by their folded names. The rare name with a `;` has another.
        let has_folded_name = |frame: &Frame| folded_name(&frame.label) == *frame.label;
        if stacks.frames.iter().all(has_folded_name) {
            flame::write_comparison(profile, view, stacks, &compared_runs(view, changes)?, options, sink)
        } else {
            runs_graph(profile, view, changes, options, sink)
        }
    }
}
