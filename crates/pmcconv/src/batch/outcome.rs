//! What became of a task, in words and as lines of `--summary`.

use super::plan::Task;
use crate::advice::advice;
use crate::events;
use crate::output::errors::{describe, is_closed_pipe};
use pmcconv_model::{Account, Diagnostic, EventId, Profile, View};
use serde_json::json;

#[derive(Default)]
pub struct Outcome {
    pub format: Option<&'static str>,
    pub written: Vec<String>,
    pub skipped: Vec<String>,
    /// The samples of the events that were written.
    pub counts: SampleCounts,
    /// The diagnostics of each of the task's inputs, in their order.
    pub diagnostics: Vec<Vec<Diagnostic>>,
    pub error: Option<anyhow::Error>,
}

impl Outcome {
    pub fn new(task: &Task) -> Self {
        Self { diagnostics: vec![Vec::new(); task.inputs.len()], ..Self::default() }
    }

    /// Returns its error, unless that is only a closed pipe.
    pub fn failure(&self) -> Option<&anyhow::Error> {
        self.error.as_ref().filter(|error| !is_closed_pipe(error))
    }

    /// Returns a line of JSON for each of the task's inputs.
    pub fn summary_lines(&self, task: &Task) -> String {
        let status = if self.failure().is_some() {
            "failed"
        } else if self.written.is_empty() && !self.skipped.is_empty() {
            "skipped"
        } else {
            "ok"
        };
        let outputs: Vec<_> = self.written.iter().chain(&self.skipped).collect();
        let mut lines = String::new();
        for (input, diagnostics) in task.inputs.iter().zip(&self.diagnostics) {
            let warnings: Vec<_> =
                diagnostics.iter().map(|diagnostic| advice().explain(diagnostic)).collect();
            let line = json!({
                "input": input.name(),
                "status": status,
                "format": self.format,
                "outputs": outputs,
                "samples": self.counts.total,
                "kept": self.counts.kept,
                "warnings": warnings,
                "error": self.failure().map(describe),
            });
            lines += &format!("{line}\n");
        }
        lines
    }
}

/// How many samples the filters kept, of how many.
#[derive(Clone, Copy, Default)]
pub struct SampleCounts {
    pub kept: u64,
    pub total: u64,
}

impl SampleCounts {
    pub fn of_view(profile: &Profile, view: &View, account: &Account) -> Self {
        let mut counts = Self::default();
        for &event in &view.events {
            counts.add(Self::of_event(profile, event, account));
        }
        counts
    }

    pub fn of_event(profile: &Profile, event: EventId, account: &Account) -> Self {
        let kept = account.kept.get(event.index()).map_or(0, |kept| kept.samples);
        Self { kept, total: profile.events[event.index()].samples }
    }

    pub fn add(&mut self, more: Self) {
        self.kept = self.kept.saturating_add(more.kept);
        self.total = self.total.saturating_add(more.total);
    }
}

/// Returns words like `kept 120 of 4466 samples of CLOCK.PROF` for each of the view's events.
pub fn describe_kept(profile: &Profile, view: &View, account: &Account) -> String {
    if view.events.is_empty() {
        return "no samples".into();
    }
    let describe = |&id: &EventId| {
        let SampleCounts { kept, total } = SampleCounts::of_event(profile, id, account);
        let event = &profile.events[id.index()];
        let unit = events::unit_of_samples(event);
        let of_event = if event.name == unit { String::new() } else { format!(" of {}", event.name) };
        format!("kept {kept} of {total} {unit}{of_event}")
    };
    view.events.iter().map(describe).collect::<Vec<_>>().join(", ")
}
