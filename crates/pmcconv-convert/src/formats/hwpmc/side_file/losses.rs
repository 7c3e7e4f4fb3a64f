//! What the kernel dropped while it recorded, and which setting would have prevented that.

use pmcconv_model::{Diagnostic, DiagnosticKind};
use pmclog::Generation;
use serde::{Deserialize, Serialize};

/// How much the kernel dropped during a recording, on the whole machine. A count is `None` if it is not known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Losses {
    /// How often a CPU's ring of samples was full, which costs a sample and pauses the counter. This is the
    /// rise of `kern.hwpmc.stats.intr_bufferfull`.
    pub samples: Option<u64>,
    /// How many records, samples among them, found no log buffer. This is the rise of
    /// `kern.hwpmc.stats.buffer_requests_failed`.
    pub records: Option<u64>,
}

impl Losses {
    /// Reads all that pmcstat wrote to standard error, if it ran to its end and without `-q`.
    pub fn from_pmcstat(messages: &str) -> Self {
        let warnings = || messages.lines().filter_map(|line| Some(line.split_once("pmcstat: WARNING: ")?.1));
        let count_in = |phrases: [&str; 2]| {
            let mut matching = warnings().filter(|text| phrases.iter().any(|phrase| text.contains(phrase)));
            // Old releases say only "some", which is at least one.
            let number_in = |text: &str| text.split(' ').find_map(|word| word.parse().ok()).unwrap_or(1);
            matching.next_back().map_or(0, number_in)
        };
        Self {
            samples: Some(count_in(["sampling was paused", "samples were dropped"])),
            // pmcstat says "were" even of one event.
            records: Some(count_in(["event were discarded", "events were discarded"])),
        }
    }

    /// Returns a few words for the profile's facts, unless nothing can be said.
    pub(crate) fn summary(self) -> Option<String> {
        if self.samples == Some(0) && self.records == Some(0) {
            return Some("none".into());
        }
        let counts = [at_least(self.samples, "sample"), at_least(self.records, "record")];
        counts.into_iter().flatten().reduce(|samples, records| format!("{samples} and {records}"))
    }

    /// Returns a warning for each kind of loss.
    pub(crate) fn warnings(self, generation: Generation) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        if let Some(count) = at_least(self.samples, "sample") {
            let loss = format!("{count} and paused sampling, so busy times count too little");
            warnings.push(warning(&loss, "kern.hwpmc.nsamples"));
        }
        if let Some(count) = at_least(self.records, "record") {
            let loss = format!("{count} for lack of buffers, so samples or their names are missing");
            let setting =
                if generation == Generation::A { "kern.hwpmc.nbuffers" } else { "kern.hwpmc.nbuffers_pcpu" };
            warnings.push(warning(&loss, setting));
        }
        warnings
    }
}

fn at_least(count: Option<u64>, noun: &str) -> Option<String> {
    match count? {
        0 => None,
        1 => Some(format!("at least 1 {noun}")),
        count => Some(format!("at least {count} {noun}s")),
    }
}

fn warning(loss: &str, setting: &str) -> Diagnostic {
    let message = format!(
        "the kernel dropped {loss}. Sample less often, or raise {setting} with kenv and load hwpmc again"
    );
    Diagnostic::warning(message).of_kind(DiagnosticKind::LostSamples)
}
