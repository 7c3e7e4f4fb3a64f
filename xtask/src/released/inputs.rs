//! Finding the recorded inputs on which two binaries are compared.

use crate::shell::{Run, command, files, workspace};
use anyhow::Result;
use std::path::{Path, PathBuf};

/// A file is an input if its name ends in one of these, or if it lies in one of `MIXED_FOLDERS`.
const ENDINGS: &[&str] =
    &[".pmc", ".pmc.xz", ".pmc.out", ".syscap", ".syscap.xz", ".graph", "/callgraph.txt", ".folded"];
/// The inputs in these folders have no common ending. What is no profile must be refused alike.
const MIXED_FOLDERS: &[&str] = &["other", "text", "callgraph", "linux-perf-data", "quipper"];
/// These are the parts of a data folder that hold inputs.
const DATA_FOLDERS: &[&str] = &["logs", "captures", "perf"];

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
    for path in inputs_below(&workspace().join("corpora"))? {
        let root = system_of(&path).join("root");
        inputs.push(Input { path, root: root.is_dir().then_some(root) });
    }
    Ok(inputs)
}

/// In a data folder, a system's root has to be built from its list of symbols. It is put in `roots`.
pub fn in_data_folder(folder: &Path, roots: &Path) -> Result<Vec<Input>> {
    let mut inputs = Vec::new();
    for part in DATA_FOLDERS {
        for path in inputs_below(&folder.join(part))? {
            let root = make_root(system_of(&path), roots)?;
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

fn make_root(system: &Path, roots: &Path) -> Result<Option<PathBuf>> {
    if !system.join("symbols.json.xz").exists() {
        return Ok(None);
    }
    let root = roots.join(system.file_name().unwrap_or_default());
    if !root.exists() {
        command!("python3", workspace().join("tools/make-root"), system, root).text()?;
    }
    Ok(Some(root))
}
