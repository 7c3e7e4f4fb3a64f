//! Giving stacks that were cut their lost callers, where the other stacks show what those were.
//!
//! `functions` decides which locations count as the same frame, and `survey` collects the distinct stacks.
//! `levels` sets aside the names that folded stacks have above their frames. `ways` finds how each cut stack
//! was reached, `recursion` says where that cannot be trusted, and `source` adds the callers whenever samples
//! are read.

mod functions;
mod levels;
mod recursion;
mod source;
mod survey;
mod ways;

use super::ids::EventId;
use super::source::Stored;
use super::symbols::Naming;
use super::tables::Profile;
use crate::diagnostic::{Diagnostic, DiagnosticKind};
use crate::error::Error;
use foldhash::HashMap;
use levels::{count_levels, without_levels};
use source::GraftedSource;
use std::collections::BTreeMap;
use survey::Survey;
use ways::{Finding, Ways};

/// Completes the stacks that were cut at a profile's greatest depth, and adds diagnostics that say how many.
///
/// A cut stack gets its lost callers if the profile shows exactly one way to reach its outermost three or
/// more frames. Recursion and unnamed frames are left alone, and no count changes. Frames are compared as
/// `naming` shows them, so with [`Naming::addresses`] an address serves as a name. This reads all samples
/// twice.
pub fn graft(profile: &mut Profile, naming: Naming) -> Result<(), Error> {
    let survey = Survey::of(profile, naming)?;
    let levels = if profile.holds.processes { 0 } else { count_levels(&survey.stacks) };
    let bare_stacks = (levels > 0).then(|| without_levels(&survey.stacks, levels));
    let ways = Ways::new(bare_stacks.as_ref().unwrap_or(&survey.stacks));
    let mut counts = BTreeMap::<EventId, CutSamples>::new();
    let mut lost_callers = HashMap::default();
    for (index, stack) in survey.stacks.iter().enumerate() {
        let finding = ways.find(index);
        if finding != Finding::Whole {
            counts.entry(stack.key.event).or_default().add(&finding, stack.samples);
        }
        if let Finding::Callers(callers) = finding {
            lost_callers.insert(stack.key.clone(), callers);
        }
    }

    let depth = ways.depth();
    report(profile, &counts, depth);
    if !lost_callers.is_empty() {
        let cut = std::mem::replace(&mut profile.source, Box::new(Stored::default()));
        let functions = survey.functions;
        profile.source = Box::new(GraftedSource { cut, depth, levels, functions, lost_callers });
    }
    Ok(())
}

/// What became of one event's cut samples.
#[derive(Default)]
struct CutSamples {
    completed: u64,
    left: u64,
    /// Whether some were left for want of names.
    lacks_names: bool,
}

impl CutSamples {
    fn add(&mut self, finding: &Finding, samples: u64) {
        let count = if matches!(finding, Finding::Callers(_)) { &mut self.completed } else { &mut self.left };
        *count = count.saturating_add(samples);
        self.lacks_names |= *finding == Finding::Unnamed;
    }
}

/// Says what was done, in place of the importer's warning about cut stacks.
fn report(profile: &mut Profile, counts: &BTreeMap<EventId, CutSamples>, depth: usize) {
    profile.diagnostics.retain(|diagnostic| diagnostic.kind != DiagnosticKind::CutStacks);
    if counts.is_empty() {
        profile.diagnostics.push(Diagnostic::note("no stack looks cut, so there is nothing to graft"));
    }
    for (event, &CutSamples { completed, left, lacks_names }) in counts {
        let samples = |count: u64| {
            let noun = if count == 1 { "sample" } else { "samples" };
            match &profile.events[..] {
                [_] => format!("{count} {noun}"),
                events => format!("{count} {noun} of {}", events[event.index()].name),
            }
        };
        if completed > 0 {
            let message = format!(
                "grafting completed {} cut at a depth of {depth}; the outermost callers are an inference \
                 from other stacks, and were not recorded",
                samples(completed)
            );
            profile.diagnostics.push(Diagnostic::note(message).of_kind(DiagnosticKind::Grafted));
        }
        if left > 0 {
            let message = format!(
                "grafting left {} cut at a depth of {depth}, where the profile shows no single way to the \
                 outermost frames, or that way is recursive or has unnamed frames",
                samples(left)
            );
            let kind = DiagnosticKind::NotGrafted { lacks_names };
            profile.diagnostics.push(Diagnostic::warning(message).of_kind(kind));
        }
    }
}
