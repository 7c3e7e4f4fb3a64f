//! One side of a comparison as the user named it: a run or a folder of runs, and perhaps a window.

use crate::arguments::spelling;
use crate::batch::folder_search::FolderSearch;
use crate::batch::input_arg::InputArg;
use crate::cli::diff::DiffArgs;
use crate::compressed_name::without_compression;
use crate::output::console::Console;
use anyhow::{Context, ensure};
use pmcconv_model::Diagnostic;
use std::collections::HashSet;
use std::ffi::OsString;
use std::ops::Range;
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

#[derive(Clone)]
pub struct Side<'a> {
    /// What the command line names.
    pub arg: InputArg,
    /// The input of each run. There is at least one.
    pub inputs: Vec<InputArg>,
    pub window: Option<Range<i64>>,
    /// The roots for this side alone.
    pub roots: &'a [PathBuf],
    /// The flag that gave `roots`.
    pub roots_flag: &'static str,
}

impl Side<'_> {
    pub fn is_folder(&self) -> bool {
        self.arg.path().is_some_and(Path::is_dir)
    }

    /// Returns a name such as `log.pmc, 2s..5s`.
    pub fn name(&self) -> String {
        match &self.window {
            Some(window) => format!("{}, {}", self.arg.name(), spelling::time_range(window)),
            None => self.arg.name(),
        }
    }
}

/// Both sides. If the command line names one input, they differ only in their windows.
pub struct Sides<'a> {
    pub old: Side<'a>,
    pub new: Side<'a>,
    pub share_inputs: bool,
}

impl<'a> Sides<'a> {
    pub fn find(args: &'a DiffArgs, console: &Console) -> anyhow::Result<Self> {
        let search = FolderSearch { format: args.reading.options(&[])?.format, out_dir: None, console };
        let old = Side {
            arg: InputArg::new(&args.old),
            inputs: inputs_at(&args.old, &search)?,
            window: args.old_time.clone(),
            roots: &args.old_root,
            roots_flag: "--old-root",
        };
        let window = args.new_time.clone();
        let new = match &args.new {
            Some(path) => Side {
                arg: InputArg::new(path),
                inputs: inputs_at(path, &search)?,
                window,
                roots: &args.new_root,
                roots_flag: "--new-root",
            },
            None => Side { window, ..old.clone() },
        };
        Ok(Self { old, new, share_inputs: args.new.is_none() })
    }

    /// Returns the sides that the command line names, which are one or two.
    pub fn named(&self) -> Vec<&Side<'a>> {
        if self.share_inputs { vec![&self.old] } else { vec![&self.old, &self.new] }
    }

    /// Returns the input of every run.
    pub fn inputs(&self) -> impl Iterator<Item = &InputArg> {
        self.named().into_iter().flat_map(|side| &side.inputs)
    }

    pub fn has_folder(&self) -> bool {
        self.old.is_folder() || self.new.is_folder()
    }

    /// Returns the name that a message about the whole comparison begins with.
    pub fn name(&self) -> String {
        self.named().iter().map(|side| side.arg.name()).collect::<Vec<_>>().join(" and ")
    }
}

/// Returns the profiles in a folder, or else the path itself.
fn inputs_at(path: &Path, search: &FolderSearch<'_>) -> anyhow::Result<Vec<InputArg>> {
    let arg = InputArg::new(path);
    if !arg.path().is_some_and(Path::is_dir) {
        return Ok(vec![arg]);
    }
    let mut failures = Vec::new();
    let profiles = search.profiles_in(path, &mut failures);
    if let Some(failure) = failures.into_iter().next() {
        return Err(failure).with_context(|| arg.name());
    }
    ensure!(!profiles.is_empty(), "{}: there are no profiles in this folder", arg.name());
    for file in named_like_runs(path, &profiles) {
        let message = format!("{} is named like the runs, but is not one, so it is left out", file.display());
        search.console.diagnostic(&arg.name(), &Diagnostic::warning(message));
    }
    Ok(profiles.into_iter().map(InputArg::Found).collect())
}

/// Returns the files that the search passed over, although they end as a run does. A recording that
/// failed can leave such a file, empty or with an error message in it.
fn named_like_runs(folder: &Path, runs: &[PathBuf]) -> Vec<PathBuf> {
    let extension = |path: &Path| without_compression(path).extension().map(OsString::from);
    let run_extensions: HashSet<_> = runs.iter().filter_map(|run| extension(run)).collect();
    let ends_like_a_run = |path: &Path| extension(path).is_some_and(|end| run_extensions.contains(&end));
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    entries
        .map(DirEntry::into_path)
        .filter(|path| !path.is_dir() && ends_like_a_run(path) && !runs.contains(path))
        .collect()
}
