//! Finding the source files that debug information names, only in the folders that the user gave.

mod file;
mod folder;

pub use file::SourceFile;

use crate::units::short_list;
use folder::{Folder, Match, SourceTree, names_of};
use foldhash::HashMap;
use pmcconv_model::{Diagnostic, DiagnosticKind, Error};
use std::cmp::Reverse;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

/// A message names this many paths, and counts the rest.
const MAX_PATHS_NAMED: usize = 4;

/// Searches for source files, and keeps those that it has read. Its clones share them.
#[derive(Clone, Debug)]
pub struct SourceFinder {
    folders: Arc<[Folder]>,
    lookups: Arc<Mutex<HashMap<String, SourceLookup>>>,
}

/// The outcome of a search for a source file.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SourceLookup {
    /// The file, if one was found.
    pub file: Option<Arc<SourceFile>>,
    /// What was tried in vain, or why the file may not be the one that was compiled.
    pub diagnostics: Vec<Diagnostic>,
}

/// A match that could be read.
struct Candidate {
    file: SourceFile,
    is_in_other_subfolder: bool,
}

impl SourceFinder {
    /// Makes a finder that reads nothing outside these folders. If there are none, it reads a file at its
    /// recorded path on this machine, provided that it is named as source code is.
    pub fn new(roots: &[PathBuf], source_dirs: &[PathBuf]) -> Result<Self, Error> {
        if let Some(missing) = source_dirs.iter().chain(roots).find(|folder| !folder.is_dir()) {
            return Err(Error::Invalid(format!("{}: no such folder", missing.display())));
        }
        let mut folders = Vec::new();
        for path in source_dirs {
            let unreadable = |error| Error::Invalid(format!("{}: {error}", path.display()));
            folders.push(Folder::Tree(SourceTree::new(path).map_err(unreadable)?));
        }
        folders.extend(roots.iter().cloned().map(Folder::Root));
        if folders.is_empty() {
            folders.push(Folder::ThisMachine);
        }
        Ok(Self { folders: folders.into(), lookups: Arc::default() })
    }

    /// Finds the file whose path shares the longest end with `recorded_path`. There is a warning if it ends
    /// before `last_line_named`.
    pub fn find(&self, recorded_path: &str, last_line_named: u32) -> SourceLookup {
        let mut lookups = self.lookups.lock().unwrap_or_else(PoisonError::into_inner);
        let mut lookup =
            lookups.entry(recorded_path.into()).or_insert_with(|| self.search(recorded_path)).clone();
        if let Some(file) = &lookup.file
            && file.line_count() < last_line_named
        {
            lookup.diagnostics.push(Diagnostic::warning(format!(
                "{} is shorter than the source that was compiled, so its lines may be the wrong ones: it \
                 ends at line {}, and the debug information names line {last_line_named}",
                file.path().display(),
                file.line_count()
            )));
        }
        lookup
    }

    fn search(&self, recorded_path: &str) -> SourceLookup {
        let mut matches =
            Vec::from_iter(self.folders.iter().flat_map(|folder| folder.matches(recorded_path)));
        matches.sort_by_key(|found| (Reverse(found.shared_names), found.is_in_other_subfolder));
        let mut passed_over = Vec::new();
        for equals in matches.chunk_by(|a, b| a.shared_names == b.shared_names) {
            let mut candidates = equals.iter().filter_map(|found| read_candidate(found, &mut passed_over));
            let Some(first) = candidates.next() else { continue };
            let rivals = candidates.filter(|other| !other.file.has_same_lines(&first.file));
            let rival_paths = Vec::from_iter(rivals.map(|rival| rival.file.path().to_path_buf()));
            let mut lookup = choose(recorded_path, first, &rival_paths, equals[0].shared_names);
            lookup.diagnostics.extend(passed_over);
            return lookup;
        }
        passed_over.push(self.not_found_note(recorded_path));
        SourceLookup { file: None, diagnostics: passed_over }
    }

    fn not_found_note(&self, recorded_path: &str) -> Diagnostic {
        let describe = |folder: &Folder| match folder {
            Folder::Tree(tree) if tree.is_partly_searched() => {
                format!("in {} (too large for all its subfolders to be searched)", folder.path().display())
            }
            Folder::Tree(_) => format!("in {} and its subfolders", folder.path().display()),
            _ => format!("under {}", folder.path().display()),
        };
        let tried = match &self.folders[..] {
            [Folder::ThisMachine] => {
                "that path on this machine, where only files that are named as source code are read".into()
            }
            folders => {
                let places = Vec::from_iter(folders.iter().map(describe));
                format!("that path and each shorter end of it {}", places.join(", and "))
            }
        };
        Diagnostic::note(format!("the source file {recorded_path} was not found; tried {tried}"))
            .of_kind(DiagnosticKind::MissingSource)
    }
}

/// Reads a match, or adds to `passed_over` why it cannot be read.
fn read_candidate(found: &Match, passed_over: &mut Vec<Diagnostic>) -> Option<Candidate> {
    match SourceFile::read(&found.path) {
        Ok(file) => Some(Candidate { file, is_in_other_subfolder: found.is_in_other_subfolder }),
        Err(why) => {
            passed_over.push(Diagnostic::note(format!("passed over {}: {why}", found.path.display())));
            None
        }
    }
}

/// Decides whether the first of the best candidates is shown. `rivals` match as well, and have other text.
fn choose(recorded_path: &str, first: Candidate, rivals: &[PathBuf], shared_names: usize) -> SourceLookup {
    let path = first.file.path().display();
    let mut diagnostics = Vec::new();
    if !rivals.is_empty() {
        let tie = format!("{path} and {} match {recorded_path} equally well but differ", list_paths(rivals));
        // The user chose the order of the folders, but nobody chose that of their subfolders.
        if first.is_in_other_subfolder {
            let warning = Diagnostic::warning(format!("{tie}, so none of them is shown"));
            return SourceLookup {
                file: None,
                diagnostics: vec![warning.of_kind(DiagnosticKind::MissingSource)],
            };
        }
        diagnostics.push(Diagnostic::warning(format!("{tie}; the first is shown")));
    } else if first.is_in_other_subfolder && shared_names < names_of(recorded_path).len() {
        let guess = format!("{path} is taken for {recorded_path}, although it lies in another folder");
        diagnostics.push(Diagnostic::note(guess));
    }
    SourceLookup { file: Some(Arc::new(first.file)), diagnostics }
}

fn list_paths(paths: &[PathBuf]) -> String {
    let texts = Vec::from_iter(paths.iter().map(|path| path.to_string_lossy()));
    short_list(&texts, MAX_PATHS_NAMED)
}
