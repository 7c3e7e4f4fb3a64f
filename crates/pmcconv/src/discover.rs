//! From the names on the command line to the inputs: folders are searched, and lists read.

use crate::cli::Common;
use crate::console::Console;
use crate::plan::{is_compressed, stem};
use crate::source::Source;
use anyhow::Context;
use pmcconv_convert::{InputFormat, OutputFormat};
use pmcconv_model::{Diagnostic, Error};
use rayon::prelude::*;
use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

/// An empty or unreadable file with such a name was meant to be a profile.
const PROFILE_EXTENSIONS: [&str; 6] = ["pmc", "pmclog", "out", "syscap", "data", "graph"];

pub struct Found {
    pub source: Source,
    /// Its path below the folder that all inputs have in common.
    pub relative: PathBuf,
}

#[derive(Default)]
pub struct Inputs {
    pub found: Vec<Found>,
    /// Folders that could not be searched.
    pub failures: Vec<anyhow::Error>,
    pub has_folders: bool,
}

pub fn discover(common: &Common, format: Option<InputFormat>, console: &Console) -> anyhow::Result<Inputs> {
    let mut named: Vec<_> = common.inputs.iter().map(|path| Source::new(path)).collect();
    let list = common.batch.files_from.as_deref().map(Source::new);
    if named.iter().chain(&list).filter(|&source| *source == Source::Stdin).count() > 1 {
        return Err(crate::usage("standard input can be read only once"));
    }
    if let Some(list) = list {
        named.extend(
            read_list(&list, common.batch.null).with_context(|| list.name())?.into_iter().map(Source::Path),
        );
    }
    let (mut inputs, mut sources, mut base) = (Inputs::default(), Vec::new(), None::<PathBuf>);
    for source in named {
        let folder = source.path().filter(|path| path.is_dir());
        if let Some(home) = folder.or(source.own_path().and_then(Path::parent)).map(absolute) {
            let shared = |base: PathBuf| {
                base.components().zip(home.components()).take_while(|(a, b)| a == b).map(|(a, _)| a).collect()
            };
            base = Some(base.map_or(home.clone(), shared));
        }
        match folder {
            Some(folder) => {
                sources.extend(search(folder, common.batch.out_dir.as_deref(), format, &mut inputs, console))
            }
            None => sources.push(source),
        }
    }
    let (base, mut seen) = (base.unwrap_or_default(), HashSet::new());
    for source in sources {
        let path = source.own_path().map(absolute);
        // A file that is named twice is converted once, unless it is to be added to itself.
        if common.batch.merge || path.as_ref().is_none_or(|path| seen.insert(path.clone())) {
            let relative = path
                .as_ref()
                .and_then(|path| path.strip_prefix(&base).ok())
                .unwrap_or(Path::new("stdin"))
                .into();
            inputs.found.push(Found { source, relative });
        }
    }
    Ok(inputs)
}

/// Without `..`, so that it cannot lead out of an output folder.
fn absolute(path: &Path) -> PathBuf {
    let mut clean = PathBuf::new();
    for component in std::env::current_dir().unwrap_or_default().join(path).components() {
        match component {
            Component::ParentDir => drop(clean.pop()),
            other => clean.push(other),
        }
    }
    clean
}

fn read_list(list: &Source, ends_in_nul: bool) -> std::io::Result<Vec<PathBuf>> {
    let mut bytes = Vec::new();
    match list.path() {
        Some(path) => bytes = std::fs::read(path)?,
        None => drop(std::io::stdin().read_to_end(&mut bytes)?),
    }
    let names: Vec<_> = match ends_in_nul {
        true => bytes.split(|&byte| byte == 0).filter(|name| !name.is_empty()).collect(),
        false => {
            let lines =
                bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(&bytes).split(|byte| b"\r\n".contains(byte));
            lines.filter(|line| !line.trim_ascii().is_empty()).collect()
        }
    };
    Ok(names.into_iter().map(|name| OsStr::from_bytes(name).into()).collect())
}

/// The profiles in a folder and below it, in order. Links to folders are not followed.
fn search(
    folder: &Path,
    out_dir: Option<&Path>,
    format: Option<InputFormat>,
    inputs: &mut Inputs,
    console: &Console,
) -> Vec<Source> {
    inputs.has_folders = true;
    let out_dir = out_dir.and_then(|folder| folder.canonicalize().ok());
    let is_out_dir = |entry: &walkdir::DirEntry| {
        entry.depth() > 0 && entry.file_type().is_dir() && entry.path().canonicalize().ok() == out_dir
    };
    let mut files = Vec::new();
    for entry in
        walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(|entry| !is_out_dir(entry))
    {
        match entry {
            Ok(entry) if entry.file_name().as_bytes().starts_with(crate::temporary::PREFIX.as_bytes()) => {}
            Ok(entry) => files.extend(Some(entry.into_path()).filter(|path| path.is_file())),
            Err(error) => inputs.failures.push(error.into()),
        }
    }
    let judged: Vec<_> = files.par_iter().filter_map(|path| Some((path, judge(path, format)?))).collect();
    let mut makers = HashMap::<PathBuf, Vec<&Path>>::new();
    for &(path, _) in &judged {
        makers.entry(path.with_file_name(stem(path))).or_default().push(path);
        makers.entry(path.clone()).or_default().push(path);
    }
    let is_output = |path: &Path| {
        output_stems(path).any(|stem| {
            makers.get(&stem).is_some_and(|makers| makers.iter().any(|maker| made_from(path, maker)))
        })
    };
    let profiles = judged.iter().filter(|(path, may_be_output)| !(*may_be_output && is_output(path)));
    let profiles: Vec<_> = profiles.map(|(path, _)| Source::Path((*path).clone())).collect();
    if profiles.len() < files.len() {
        let (others, outputs) = (files.len() - judged.len(), judged.len() - profiles.len());
        let message =
            format!("passed over {others} files that are no profiles and {outputs} that are earlier outputs");
        console.diagnostic(&folder.display().to_string(), &Diagnostic::note(message));
    }
    profiles
}

/// `None` if it is no profile, or else whether pmcconv may have written it.
fn judge(path: &Path, format: Option<InputFormat>) -> Option<bool> {
    let plain_name = if is_compressed(path) { path.with_extension("") } else { path.into() };
    let looks_like_one =
        plain_name.extension().is_some_and(|end| PROFILE_EXTENSIONS.iter().any(|known| end == *known));
    match Source::Path(path.into()).open(format) {
        Ok(_) if format == Some(InputFormat::RAW_PC) => {
            (OutputFormat::of_path(path).is_none()).then_some(false)
        }
        Ok(input) if format.is_some() => (input.format().ok() == format).then(|| input.may_be_an_output()),
        Ok(input) if input.is_surely_a_profile() => Some(input.may_be_an_output()),
        Ok(input) if input.format().is_ok() && OutputFormat::of_path(path) == Some(OutputFormat::FOLDED) => {
            Some(true)
        }
        Ok(_) => (looks_like_one && (path.extension() != Some(OsStr::new("out")) || is_empty(path)))
            .then_some(false),
        Err(Error::Invalid(_)) => Some(false),
        Err(_) => looks_like_one.then_some(false),
    }
}

fn is_empty(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| metadata.len() == 0)
}

/// The paths without extension of the inputs that could have given a file this name.
fn output_stems(path: &Path) -> impl Iterator<Item = PathBuf> {
    let name = path.file_name().unwrap_or_default().as_bytes();
    let stems = OutputFormat::ALL
        .iter()
        .filter_map(|format| name.strip_suffix(format!(".{}", format.extension()).as_bytes()));
    let with_event = |stem: &'_ [u8]| {
        let before_event = stem.windows(2).position(|pair| pair == crate::plan::EVENT_MARK.as_bytes());
        [
            Some(OsString::from(OsStr::from_bytes(stem))),
            before_event.map(|end| OsStr::from_bytes(&stem[..end]).into()),
        ]
    };
    stems.flat_map(with_event).flatten().map(|stem| path.with_file_name(stem))
}

/// Two files of one stem are not each other's outputs: the one that holds more came first.
fn made_from(output: &Path, input: &Path) -> bool {
    let rank = |path: &Path| match OutputFormat::of_path(path).map(|format| format.extension()) {
        Some("folded") => 3,
        Some("callgraph") => 2,
        Some("syscap") => 1,
        _ => 0,
    };
    rank(input) < rank(output) || stem(input).len() < stem(output).len()
}
