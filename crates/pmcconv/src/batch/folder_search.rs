//! Finding the profiles in a folder, and passing over what earlier runs made of them.

use super::input_arg::open_found;
use crate::compressed_name::without_compression;
use crate::output::console::Console;
use crate::output::names::{input_stems, stem};
use crate::output::temporary;
use crate::side_files::is_side_file;
use pmcconv_convert::{Input, InputFormat, OutputFormat};
use pmcconv_model::{Diagnostic, Error};
use rayon::prelude::*;
use std::collections::HashMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

/// Profiles share these extensions with text of other kinds, such as the tables that gnuplot reads.
const SHARED_EXTENSIONS: [&str; 3] = ["data", "graph", "out"];

pub struct FolderSearch<'a> {
    /// The only format to take, if one was asked for.
    pub format: Option<InputFormat>,
    /// This folder is not searched.
    pub out_dir: Option<&'a Path>,
    pub console: &'a Console,
}

/// A file that is a profile, or was meant to be one.
struct Candidate<'a> {
    path: &'a Path,
    /// Whether pmcconv could have written it.
    may_be_output: bool,
}

impl FolderSearch<'_> {
    /// Returns the profiles in a folder and below it, in order. Links to folders are not followed.
    pub fn profiles_in(&self, folder: &Path, failures: &mut Vec<anyhow::Error>) -> Vec<PathBuf> {
        let files = self.files_in(folder, failures);
        let candidates: Vec<_> = files.par_iter().filter_map(|path| self.as_candidate(path)).collect();
        let profiles = self.without_earlier_outputs(&candidates);
        if profiles.len() < files.len() {
            let others = files.len() - candidates.len();
            let outputs = candidates.len() - profiles.len();
            let note = Diagnostic::note(format!(
                "passed over {others} files that are no profiles and {outputs} that are earlier outputs"
            ));
            self.console.diagnostic(&folder.display().to_string(), &note);
        }
        profiles
    }

    fn files_in(&self, folder: &Path, failures: &mut Vec<anyhow::Error>) -> Vec<PathBuf> {
        let out_dir = self.out_dir.and_then(|folder| folder.canonicalize().ok());
        let is_out_dir = |entry: &DirEntry| {
            let Some(out_dir) = &out_dir else { return false };
            let is_subfolder = entry.depth() > 0 && entry.file_type().is_dir();
            is_subfolder && entry.path().canonicalize().is_ok_and(|path| path == *out_dir)
        };
        let is_unfinished =
            |entry: &DirEntry| entry.file_name().as_bytes().starts_with(temporary::PREFIX.as_bytes());
        let mut files = Vec::new();
        for entry in
            WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(|entry| !is_out_dir(entry))
        {
            match entry {
                Ok(entry) if entry.path().is_file() && !is_unfinished(&entry) => {
                    files.push(entry.into_path())
                }
                Ok(_) => {}
                Err(error) => failures.push(error.into()),
            }
        }
        files.retain(|path| !is_side_file(path));
        files
    }

    fn as_candidate<'a>(&self, path: &'a Path) -> Option<Candidate<'a>> {
        let original = Candidate { path, may_be_output: false };
        let input = match open_found(path, self.format) {
            Ok(input) => input,
            // A file that cannot be opened may be a profile, so its failure is reported.
            Err(Error::Invalid(_)) => return Some(original),
            Err(_) => return has_profile_name(path).then_some(original),
        };
        if self.format == Some(InputFormat::RAW_PC) {
            return OutputFormat::of_path(path).is_none().then_some(original);
        }
        if self.is_wanted(path, &input) {
            return Some(Candidate { path, may_be_output: input.may_be_an_output() });
        }
        (self.format.is_none() && is_broken_profile(path, &input)).then_some(original)
    }

    fn is_wanted(&self, path: &Path, input: &Input) -> bool {
        if self.format.is_some() {
            return input.format().ok() == self.format;
        }
        let is_named_folded = OutputFormat::of_path(path) == Some(OutputFormat::FOLDED);
        input.is_surely_a_profile() || (is_named_folded && input.format().is_ok())
    }

    fn without_earlier_outputs(&self, candidates: &[Candidate<'_>]) -> Vec<PathBuf> {
        // An output is named after its input's stem, or after the input's whole name.
        let mut by_stem = HashMap::<PathBuf, Vec<&Path>>::new();
        for &Candidate { path, .. } in candidates {
            if !self.outputs_keep_whole_name_of(path) {
                by_stem.entry(path.with_file_name(stem(path))).or_default().push(path);
            }
            by_stem.entry(path.into()).or_default().push(path);
        }
        let has_its_input_here = |output: &Path| {
            let stems = OutputFormat::ALL.iter().flat_map(|format| input_stems(output, format.extension()));
            let mut inputs = stems.filter_map(|stem| by_stem.get(&stem)).flatten();
            inputs.any(|input| is_made_from(output, input))
        };
        let originals =
            candidates.iter().filter(|file| !(file.may_be_output && has_its_input_here(file.path)));
        originals.map(|file| file.path.into()).collect()
    }

    /// A search for flame graphs takes both `log.svg` and `log--EVENT.svg`, since a flame graph that is made
    /// of the first is named `log.svg.svg`. The same holds for the other formats that must be asked for.
    fn outputs_keep_whole_name_of(&self, path: &Path) -> bool {
        let is_named_as_output = |format: OutputFormat| !input_stems(path, format.extension()).is_empty();
        self.format.is_some_and(|format| !format.is_searched_for())
            && OutputFormat::of_path(path).is_some_and(is_named_as_output)
    }
}

fn has_profile_name(path: &Path) -> bool {
    without_compression(path).extension().is_some_and(InputFormat::is_usual_extension)
}

/// Whether a file of no known format was meant to be a profile.
fn is_broken_profile(path: &Path, input: &Input) -> bool {
    // All kinds of files end in `.out`, so one of those counts only if it is empty.
    if path.extension() == Some(OsStr::new("out")) {
        return path.metadata().is_ok_and(|metadata| metadata.len() == 0);
    }
    let unpacked = without_compression(path);
    let is_shared = |extension: &OsStr| SHARED_EXTENSIONS.iter().any(|&shared| extension == shared);
    let is_other_text = unpacked.extension().is_some_and(is_shared) && input.is_text();
    has_profile_name(path) && !is_other_text
}

/// Two files of one stem are not each other's outputs: the one that holds more came first.
fn is_made_from(output: &Path, input: &Path) -> bool {
    let loss = |path: &Path| OutputFormat::of_path(path).map_or(0, |format| format.loss_rank());
    loss(input) < loss(output) || stem(input).len() < stem(output).len()
}
