//! The source text that goes into a page: only the lines that its functions' instructions name.

use crate::report::annotation::{SourceFinder, SourceLookup};
use pmcconv_model::{Diagnostic, DiagnosticKind, SourceLine, base_name, printable};
use std::collections::BTreeMap;
use std::sync::Arc;

/// The outcome of the search for each file, by its recorded path.
pub(super) struct QuotedSource(BTreeMap<Arc<str>, SourceLookup>);

impl QuotedSource {
    pub fn find<'a>(finder: &SourceFinder, lines: impl Iterator<Item = &'a SourceLine>) -> Self {
        let mut last_lines = BTreeMap::<&Arc<str>, u32>::new();
        for SourceLine { file, line } in lines {
            let last = last_lines.entry(file).or_default();
            *last = (*last).max(*line);
        }
        Self(last_lines.into_iter().map(|(path, last)| (path.clone(), finder.find(path, last))).collect())
    }

    pub fn text(&self, line: &SourceLine) -> Option<String> {
        self.0[&line.file].file.as_ref()?.line(line.line)
    }

    /// Tells a reader why a line's text is missing or in doubt, without the paths of the writer's machine.
    pub fn caution(&self, line: &SourceLine) -> Option<String> {
        let SourceLookup { file, diagnostics, .. } = &self.0[&line.file];
        let name = printable(base_name(&line.file));
        match file {
            None => Some(format!("{name} was not found when the page was written.")),
            Some(_) if diagnostics.is_empty() => None,
            Some(_) => Some(format!("The text of {name} may not be the one that was compiled.")),
        }
    }

    /// Returns the doubts, what was tried for the first missing file, and a list of the files quoted.
    pub fn into_diagnostics(self) -> Vec<Diagnostic> {
        let files = self.0.values().filter_map(|lookup| lookup.file.as_ref());
        let quoted: Vec<_> = files.map(|file| file.path().display().to_string()).collect();
        let all = self.0.into_values().flat_map(|lookup| lookup.diagnostics);
        let (missing, mut diagnostics): (Vec<_>, Vec<_>) =
            all.partition(|diagnostic| diagnostic.kind == DiagnosticKind::MissingSource);
        diagnostics.extend(missing.first().cloned());
        if missing.len() > 1 {
            diagnostics.push(Diagnostic::note(format!("{} source files are missing in all", missing.len())));
        }
        diagnostics.push(if quoted.is_empty() { no_source() } else { quoted_note(&quoted) });
        diagnostics
    }
}

fn quoted_note(paths: &[String]) -> Diagnostic {
    Diagnostic::note(format!("the page holds source text from {}", paths.join(", ")))
}

/// Returns the note for a page that has no source text, although that was asked for.
pub(super) fn no_source() -> Diagnostic {
    Diagnostic::note("the page holds no source text, as none of its functions has lines that were found")
}
