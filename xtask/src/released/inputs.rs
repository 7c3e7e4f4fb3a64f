//! Finding the recorded inputs on which two binaries are compared.

use crate::shell::{corpora, files, make_root};
use anyhow::Result;
use std::path::{Path, PathBuf};

/// A file is an input if its name ends in one of these, or if it lies in one of `MIXED_FOLDERS`.
const ENDINGS: &[&str] =
    &[".pmc", ".pmc.xz", ".pmc.out", ".syscap", ".syscap.xz", ".graph", "/callgraph.txt", ".folded"];
/// The inputs in these folders have no common ending. What is no profile must be refused alike.
const MIXED_FOLDERS: &[&str] = &["other", "text", "callgraph", "linux-perf-data", "quipper"];
/// These are the folders of the larger set that hold inputs.
const INPUT_FOLDERS: &[&str] = &["logs", "captures", "perf"];

pub struct Input {
    pub path: PathBuf,
    /// This is a copy of the recorded system's files.
    pub root: Option<PathBuf>,
}

impl Input {
    /// Folded stacks and `pmcstat -G` text have no times, threads or addresses.
    pub fn is_text(&self) -> bool {
        self.path.extension().is_some_and(|end| ["folded", "graph", "txt"].iter().any(|text| end == *text))
    }
}

/// In corpora/, a log lies in SYSTEM/CASE, and its root is SYSTEM/root.
pub fn in_corpora() -> Result<Vec<Input>> {
    let mut inputs = Vec::new();
    for path in inputs_below(&corpora())? {
        let root = system_of(&path).join("root");
        inputs.push(Input { path, root: root.is_dir().then_some(root) });
    }
    Ok(inputs)
}

/// In the larger set, a system's root has to be built from its list of symbols. It is put in `roots`.
pub fn in_larger_set(folder: &Path, roots: &Path) -> Result<Vec<Input>> {
    let mut inputs = Vec::new();
    for part in INPUT_FOLDERS {
        for path in inputs_below(&folder.join(part))? {
            let system = system_of(&path);
            let has_symbols = system.join("symbols.json.xz").exists();
            let root = if has_symbols { Some(make_root(system, roots)?) } else { None };
            inputs.push(Input { path, root });
        }
    }
    Ok(inputs)
}

fn inputs_below(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_input = |path: &PathBuf| {
        let below = path.strip_prefix(folder).unwrap_or(path);
        ENDINGS.iter().any(|ending| path.to_string_lossy().ends_with(ending))
            || below.iter().any(|part| MIXED_FOLDERS.iter().any(|mixed| part == *mixed))
    };
    Ok(files(folder, "")?.into_iter().filter(is_input).collect())
}

fn system_of(input: &Path) -> &Path {
    input.ancestors().nth(2).unwrap_or(input)
}
