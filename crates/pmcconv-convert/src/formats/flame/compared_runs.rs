//! What the table of a comparison found, in the form that graphs and pages are coloured by.

use pmcconv_model::{EventId, View};
use std::collections::BTreeMap;

/// Old runs against new ones. Each run is one event of a view, and the old runs come first.
/// Each array has the old side's entry and then the new side's.
pub(crate) struct ComparedRuns {
    pub old_run_count: usize,
    /// As in the table, a run without samples is left out of the means.
    pub runs_with_samples: [usize; 2],
    /// The work that one run did. It is 1 where counts are compared, and `None` where shares are.
    pub work: Option<[f64; 2]>,
    /// Without enough runs for verdicts, `changes` are only beyond sampling error.
    pub has_verdicts: bool,
    /// The functions with a change that can be told from noise, spelt as in a folded stack.
    pub changes: BTreeMap<String, FoundChange>,
}

/// The changes in a function's self and total, in the table's unit. What may be noise is `None`.
#[derive(Clone, Copy, Default)]
pub(crate) struct FoundChange {
    pub own: Option<f64>,
    pub total: Option<f64>,
}

impl ComparedRuns {
    /// Returns the events of each side.
    pub fn sides<'a>(&self, view: &'a View) -> [&'a [EventId]; 2] {
        view.events.split_at(self.old_run_count).into()
    }

    /// Returns 0 for the event of an old run, and 1 for that of a new one.
    pub fn side_of(&self, view: &View, event: EventId) -> usize {
        let [old, _] = self.sides(view);
        usize::from(!old.contains(&event))
    }
}
