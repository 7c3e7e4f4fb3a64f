//! From the names on the command line to the inputs: folders are searched, and lists read.

use super::folder_search::FolderSearch;
use super::input_arg::InputArg;
use crate::cli::common::CommonArgs;
use crate::cli::usage::usage;
use crate::output::console::Console;
use crate::side_files::is_side_file;
use anyhow::Context;
use pmcconv_convert::{InputFormat, text_lines};
use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

pub struct FoundInput {
    pub arg: InputArg,
    /// Its path below the folder that all inputs have in common.
    pub relative_path: PathBuf,
}

pub struct Discovery {
    pub inputs: Vec<FoundInput>,
    /// The errors of the folders that could not be searched.
    pub failures: Vec<anyhow::Error>,
    pub has_folders: bool,
}

pub fn discover(
    args: &CommonArgs,
    format: Option<InputFormat>,
    console: &Console,
) -> anyhow::Result<Discovery> {
    let named = named_inputs(args)?;
    let base = common_folder(&named);
    let mut discovery = Discovery { inputs: Vec::new(), failures: Vec::new(), has_folders: false };
    let search = FolderSearch { format, out_dir: args.batch.out_dir.as_deref(), console };
    let mut files = Vec::new();
    for arg in named {
        match as_folder(&arg) {
            Some(folder) => {
                discovery.has_folders = true;
                files.extend(
                    search.profiles_in(folder, &mut discovery.failures).into_iter().map(InputArg::Found),
                );
            }
            None => files.push(arg),
        }
    }

    let mut seen = HashSet::new();
    for arg in files {
        let path = arg.path_in_a_folder().map(absolute);
        // A file that is named twice is converted once, unless it is to be added to itself.
        let is_repeat = path.as_ref().is_some_and(|path| !seen.insert(path.clone()));
        if is_repeat && !args.batch.merge {
            continue;
        }
        let below_base = path.as_ref().and_then(|path| path.strip_prefix(&base).ok());
        let relative_path = below_base.unwrap_or(Path::new("stdin")).into();
        discovery.inputs.push(FoundInput { arg, relative_path });
    }
    Ok(discovery)
}

/// Returns the inputs on the command line, and then those in the list of `--files-from`.
fn named_inputs(args: &CommonArgs) -> anyhow::Result<Vec<InputArg>> {
    let mut named: Vec<_> = args.inputs.iter().map(|path| InputArg::new(path)).collect();
    let list = args.batch.files_from.as_deref().map(InputArg::new);
    if named.iter().chain(&list).filter(|&arg| *arg == InputArg::Stdin).count() > 1 {
        return Err(usage("standard input can be read only once"));
    }
    if let Some(list) = list {
        let paths = read_list(&list, args.batch.null).with_context(|| list.name())?;
        named.extend(paths.into_iter().map(InputArg::Path));
    }
    // A pattern such as `log.pmc*` names the side file too.
    let is_a_side_file = |arg: &InputArg| arg.path().is_some_and(is_side_file);
    if !named.iter().all(is_a_side_file) {
        named.retain(|arg| !is_a_side_file(arg));
    }
    Ok(named)
}

fn read_list(list: &InputArg, names_end_in_nul: bool) -> io::Result<Vec<PathBuf>> {
    let source: Box<dyn Read> = match list.path() {
        Some(path) => Box::new(File::open(path)?),
        None => Box::new(io::stdin()),
    };
    if !names_end_in_nul {
        return Ok(text_lines(source)?.iter().map(|line| path_on_line(line)).collect());
    }
    let names: Vec<_> = BufReader::new(source).split(0).collect::<io::Result<_>>()?;
    Ok(names.iter().filter(|name| !name.is_empty()).map(|name| as_path(name)).collect())
}

/// Windows tools pad names with blanks or put them in quotes. Those are part of the name only if a file
/// has that very name.
fn path_on_line(line: &[u8]) -> PathBuf {
    let literal = as_path(line);
    if literal.symlink_metadata().is_ok() {
        return literal;
    }
    match line.trim_ascii() {
        [b'"', name @ .., b'"'] => as_path(name),
        name => as_path(name),
    }
}

fn as_path(name: &[u8]) -> PathBuf {
    OsStr::from_bytes(name).into()
}

fn as_folder(arg: &InputArg) -> Option<&Path> {
    arg.path().filter(|path| path.is_dir())
}

/// Returns the deepest folder that holds all inputs.
fn common_folder(named: &[InputArg]) -> PathBuf {
    let folders = named.iter().filter_map(|arg| as_folder(arg).or(arg.path_in_a_folder()?.parent()));
    let shared_part = |one: PathBuf, other: PathBuf| {
        let pairs = one.components().zip(other.components());
        pairs.take_while(|(ours, theirs)| ours == theirs).map(|(ours, _)| ours).collect()
    };
    folders.map(absolute).reduce(shared_part).unwrap_or_default()
}

/// The result has no `..`, so that it cannot lead out of an output folder.
fn absolute(path: &Path) -> PathBuf {
    let mut clean = PathBuf::new();
    for component in std::env::current_dir().unwrap_or_default().join(path).components() {
        if component == Component::ParentDir {
            clean.pop();
        } else {
            clean.push(component);
        }
    }
    clean
}
