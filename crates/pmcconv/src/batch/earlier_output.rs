//! Doubts about the outputs of earlier runs, such as whether one was made of another input.
//!
//! `pmc.out.1` and `pmc.out.2` both lead to `pmc.out.svg`. One run that is given both tells them apart,
//! but two runs cannot, and an output does not say what it was made of.

use super::input_arg::InputArg;
use crate::compressed_name::without_compression;
use crate::output::names::{MERGED_STEM, input_stems, stem};
use crate::output::target::Target;
use crate::reader::open_input;
use pmcconv_convert::{InputFormat, OutputFormat};
use pmcconv_model::Diagnostic;
use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

type FilesByStem = HashMap<OsString, BTreeSet<PathBuf>>;

/// The files beside an input whose outputs get the same name as its own.
#[derive(Default)]
pub struct Namesakes {
    input: PathBuf,
    files: Vec<PathBuf>,
}

impl Namesakes {
    /// A format that a search passes over counts only beside an input of such a format. So
    /// `out.kern_stacks` is a namesake of `out.user_stacks`, but not of `out.pmc`.
    fn first_profile(&self) -> Option<&PathBuf> {
        let is_unsearched = |path: &Path| format_of(path).is_some_and(|format| !format.is_searched_for());
        let counts = |format: InputFormat| format.is_searched_for() || is_unsearched(&self.input);
        self.files.iter().find(|path| format_of(path).is_some_and(counts))
    }
}

fn format_of(path: &Path) -> Option<InputFormat> {
    // Opening a pipe would wait for its writer.
    if !path.is_file() {
        return None;
    }
    open_input(path, None).ok()?.format().ok()
}

/// Finds the namesakes of inputs.
#[derive(Default)]
pub struct NamesakeSearch {
    /// A folder is listed once, however many inputs it holds.
    folders: HashMap<PathBuf, FilesByStem>,
}

impl NamesakeSearch {
    /// A compressed copy of the input is no namesake, and neither is a file that was converted to or from it.
    pub fn namesakes_of(&mut self, input: &Path) -> Namesakes {
        let folder = input.parent().unwrap_or(Path::new(""));
        let files = self.folders.entry(folder.into()).or_insert_with(|| list_by_stem(folder));
        let is_conversion = |path: &Path| OutputFormat::of_path(path).is_some();
        if is_conversion(input) {
            return Namesakes::default();
        }
        let is_copy = |path: &Path| without_compression(path) == without_compression(input);
        let same_stem = files.get(&stem(input)).into_iter().flatten();
        let files = same_stem.filter(|path| !is_copy(path) && !is_conversion(path)).cloned().collect();
        Namesakes { input: input.into(), files }
    }
}

/// A folder that cannot be listed counts as empty.
fn list_by_stem(folder: &Path) -> FilesByStem {
    let mut files = FilesByStem::new();
    for entry in Path::new(".").join(folder).read_dir().into_iter().flatten().flatten() {
        let path = folder.join(entry.file_name());
        files.entry(stem(&path)).or_default().insert(path);
    }
    files
}

/// Warns that the output that is about to be replaced may be a namesake's.
pub fn doubt_replacing(output: &Target, namesakes: &Namesakes) -> Option<Diagnostic> {
    let namesake = namesakes.first_profile()?.display();
    Some(Diagnostic::warning(format!(
        "replacing {}, which may have been made of {namesake}; {HOW_TO_KEEP_APART}",
        output.name()
    )))
}

/// Warns that the output that is kept may be a namesake's, or that it is older than an input.
pub fn doubt_keeping(output: &Target, inputs: &[InputArg], namesakes: &Namesakes) -> Option<Diagnostic> {
    let name = output.name();
    if let Some(namesake) = namesakes.first_profile() {
        return Some(Diagnostic::warning(format!(
            "skipped because {name} exists, but that may have been made of {}; {HOW_TO_KEEP_APART}",
            namesake.display()
        )));
    }
    let files = inputs.iter().filter_map(InputArg::metadata).filter(|input| input.is_file());
    let last_changed = files.filter_map(|input| input.modified().ok()).max()?;
    let written = output.metadata().ok().filter(|output| output.is_file())?.modified().ok()?;
    (written < last_changed).then(|| {
        Diagnostic::warning(format!(
            "skipped because {name} exists, but that is older than the input, so it may show another recording"
        ))
    })
}

/// Warns if a search found the output of an earlier merge together with what it may have been made of.
pub fn doubt_merging(inputs: &[InputArg]) -> Option<Diagnostic> {
    let found = inputs.iter().filter(|input| matches!(input, InputArg::Found(_))).filter_map(InputArg::path);
    let (merged, others): (Vec<_>, Vec<_>) = found.partition(|path| is_named_like_a_merge(path));
    // A merge is written beside its first input.
    let earlier =
        merged.iter().find(|merged| others.iter().any(|other| other.parent() == merged.parent()))?;
    Some(Diagnostic::warning(format!(
        "{} is named like the output of an earlier --merge, so its samples may be counted twice; \
         move it out of the folder, or name the inputs",
        earlier.display()
    )))
}

fn is_named_like_a_merge(path: &Path) -> bool {
    let mut stems = OutputFormat::ALL.iter().flat_map(|format| input_stems(path, format.extension()));
    stems.any(|stem| stem.ends_with(MERGED_STEM))
}

const HOW_TO_KEEP_APART: &str = "convert both in one run, or name the output with -o";
