//! The text of the source lines that a listing names.

use crate::report::annotation::{SourceFile, SourceFinder};
use pmcconv_model::{Diagnostic, SourceLine, base_name};
use std::collections::BTreeMap;
use std::sync::Arc;

pub(super) struct Sources<'a> {
    /// The files by their recorded paths, found or not.
    files: BTreeMap<&'a str, Option<Arc<SourceFile>>>,
    pub diagnostics: Vec<Diagnostic>,
}

impl<'a> Sources<'a> {
    pub fn find(lines: impl Iterator<Item = &'a SourceLine>, finder: &SourceFinder) -> Self {
        let mut last_lines = BTreeMap::new();
        for line in lines {
            let last = last_lines.entry(&*line.file).or_default();
            *last = line.line.max(*last);
        }
        let mut sources = Self { files: BTreeMap::new(), diagnostics: Vec::new() };
        for (path, last_line) in last_lines {
            let lookup = finder.find(path, last_line);
            sources.files.insert(path, lookup.file);
            sources.diagnostics.extend(lookup.diagnostics);
        }
        sources
    }

    /// Returns a line without its indent, which means little in the order of addresses.
    pub fn text(&self, line: &SourceLine) -> Option<String> {
        let text = self.files.get(&*line.file)?.as_ref()?.line(line.line)?;
        Some(text.trim().into())
    }

    /// Returns `file:line`. The file has its folders only if another one has the same name.
    pub fn label(&self, line: &SourceLine) -> String {
        let name = base_name(&line.file);
        let has_namesake = self.files.keys().any(|&path| path != &*line.file && base_name(path) == name);
        let file = if has_namesake { &line.file } else { name };
        if line.line == 0 { format!("{file}, no line") } else { format!("{file}:{}", line.line) }
    }

    /// Says for each file where on this machine it was found, or that it was not.
    pub fn describe_files(&self) -> impl Iterator<Item = String> {
        self.files.iter().map(|(recorded_path, file)| match file {
            Some(file) => file.path().display().to_string(),
            None => format!("{recorded_path} was not found"),
        })
    }
}
