//! The inputs, filters and warnings that one of our own pictures shows above its frames.

use pmcconv_model::{Diagnostic, DiagnosticKind, Profile};

/// Each of these begins a statement below the inputs.
const LATER_LABELS: [&str; 3] = ["Host: ", "Hosts: ", "Filters: "];

/// The banner's lines, joined again where they were wrapped.
#[derive(Default)]
pub(super) struct BannerText {
    /// The lines of the inputs and the filters.
    origin: Vec<String>,
    warnings: Vec<String>,
    part: Part,
}

/// The parts of a banner, from the top down.
#[derive(Default)]
enum Part {
    #[default]
    Origin,
    Warnings,
    Legend,
}

impl BannerText {
    /// Each warning has a band of its own.
    pub fn start_band(&mut self) {
        self.part = Part::Warnings;
        self.warnings.push(String::new());
    }

    pub fn start_swatch(&mut self) {
        self.part = Part::Legend;
    }

    pub fn add_line(&mut self, line: &str) {
        let statements = match self.part {
            Part::Origin => {
                if self.origin.is_empty() || LATER_LABELS.iter().any(|label| line.starts_with(label)) {
                    self.origin.push(String::new());
                }
                &mut self.origin
            }
            Part::Warnings => &mut self.warnings,
            Part::Legend => return,
        };
        let Some(statement) = statements.last_mut() else { return };
        // A path is wrapped after a slash, and all else at a space.
        if !statement.is_empty() && !statement.ends_with('/') {
            statement.push(' ');
        }
        statement.push_str(line);
    }

    pub fn add_to(&self, profile: &mut Profile) {
        for (label, text) in self.origin.iter().filter_map(|statement| statement.split_once(": ")) {
            let key = match label {
                "Filters" => "drawn with",
                "Host" | "Hosts" => "recorded on",
                _ => "drawn from",
            };
            profile.add_fact(key, text);
        }
        for (label, text) in self.warnings.iter().filter_map(|statement| statement.split_once(": ")) {
            profile.diagnostics.push(carried_over(label, text));
        }
    }
}

fn carried_over(label: &str, text: &str) -> Diagnostic {
    const PREFACE: &str = "when the flame graph was drawn: ";
    // The warning may have come through an earlier picture already.
    let message = format!("{PREFACE}{}", text.strip_prefix(PREFACE).unwrap_or(text));
    let diagnostic = if label == "Note" { Diagnostic::note(message) } else { Diagnostic::warning(message) };
    diagnostic.of_kind(DiagnosticKind::FromPicture)
}
