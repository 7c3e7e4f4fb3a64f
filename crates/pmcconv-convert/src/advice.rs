//! The caller's words for what a user can do about a message.

use crate::formats::numatop;
use pmcconv_model::{Diagnostic, DiagnosticKind, Profile};

/// The ends of messages, which tell the user what to do next. This library knows no command line, so
/// a program that has one gives its own words here. By default nothing is added.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Advice {
    /// Returns what follows the message of a diagnostic of this kind.
    pub for_diagnostic: fn(&DiagnosticKind) -> String,
    /// Follows the number of rows that an aligned table leaves out.
    pub for_more_rows: &'static str,
    /// Follows the note on what an aligned table gave up to fit its width.
    pub for_whole_table: &'static str,
    /// Follows the title of the list of missing files.
    pub for_missing_files: &'static str,
    /// Follows the title of the list of embedded files.
    pub for_embedded_files: &'static str,
    /// Follows the reason why a profile that holds only counters has no samples.
    pub for_only_counters: &'static str,
    /// Follows the number of instructions that a listing shows, if it leaves some out.
    pub for_whole_function: &'static str,
    /// Follows the note that a listing charges inlined code to the line that calls it.
    pub for_inlined_code: &'static str,
}

impl Default for Advice {
    fn default() -> Self {
        Self {
            for_diagnostic: |_| String::new(),
            for_more_rows: "",
            for_whole_table: "",
            for_missing_files: "",
            for_embedded_files: "",
            for_only_counters: "",
            for_whole_function: "",
            for_inlined_code: "",
        }
    }
}

impl Advice {
    /// Returns a diagnostic's message with its advice.
    pub fn explain(&self, diagnostic: &Diagnostic) -> String {
        format!("{}{}", diagnostic.message, (self.for_diagnostic)(&diagnostic.kind))
    }

    /// Returns [`Profile::why_empty`] with its advice.
    pub fn why_empty(&self, profile: &Profile) -> Option<String> {
        let reason = profile.why_empty.as_ref()?;
        // A numatop dump gets the advice even if none of its tables had a row.
        let has_only_counters = profile.format == numatop::read::NAME
            || (profile.events.is_empty() && !profile.counters.is_empty());
        let advice = if has_only_counters { self.for_only_counters } else { "" };
        Some(format!("{reason}{advice}"))
    }
}
