//! What is remembered of each input once the inputs are merged.

use crate::events;
use pmcconv_model::{Diagnostic, DiagnosticKind, EventId, Profile};

pub struct MergedPart {
    name: String,
    /// The names of its events that have samples.
    sampled_events: Vec<String>,
    /// Whether it refers to any binary.
    has_binaries: bool,
    /// Whether any of those is not at hand.
    lacks_binaries: bool,
}

impl MergedPart {
    pub fn new(name: String, profile: &Profile) -> Self {
        let sampled = profile.events.iter().filter(|event| event.samples > 0);
        Self {
            name,
            sampled_events: sampled.map(|event| event.name.clone()).collect(),
            has_binaries: !profile.images.is_empty(),
            lacks_binaries: profile.images.iter().any(|image| image.is_missing()),
        }
    }

    /// Warns if this input has samples, but none of the events that are written of `whole`.
    pub fn left_out(&self, whole: &Profile, written: &[EventId]) -> Option<Diagnostic> {
        let is_written = |name: &String| written.iter().any(|id| whole.events[id.index()].name == *name);
        if self.sampled_events.is_empty() || self.sampled_events.iter().any(is_written) {
            return None;
        }
        Some(Diagnostic::warning(format!(
            "all samples of {} are left out, because they are of {} and the output is of {}; \
             see --event and --all-events",
            self.name,
            self.sampled_events.join(", "),
            events::list(whole, written),
        )))
    }

    /// Whether a diagnostic of the merged profile can be about this input.
    pub fn is_concerned_by(&self, diagnostic: &Diagnostic) -> bool {
        match &diagnostic.kind {
            DiagnosticKind::MissingFiles { .. } => self.lacks_binaries,
            DiagnosticKind::WrongFile { .. } | DiagnosticKind::MissingDebugFiles => self.has_binaries,
            _ => true,
        }
    }
}
