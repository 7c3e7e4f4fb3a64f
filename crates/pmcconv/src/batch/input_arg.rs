//! An input as the user named it.

use crate::arguments::input_word;
use crate::reader::open_input;
use crate::side_files;
use anyhow::Context;
use pmcconv_convert::{ImportOptions, Imported, Input, InputFormat, import};
use pmcconv_model::{Diagnostic, Error, Level};
use rayon::prelude::*;
use std::fs::{File, Metadata};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

/// Most inputs are read this many times: for their history, and then for their stacks.
pub const PASSES: u64 = 2;
/// The paths below these name open descriptors.
const DESCRIPTOR_PATHS: [&str; 3] = ["/dev/fd", "/dev/stdin", "/proc"];

#[derive(Clone, PartialEq, Eq)]
pub enum InputArg {
    Stdin,
    Path(PathBuf),
    /// A file that the search of a folder found.
    Found(PathBuf),
}

impl InputArg {
    pub fn new(path: &Path) -> Self {
        if path == Path::new("-") { Self::Stdin } else { Self::Path(path.into()) }
    }

    pub fn name(&self) -> String {
        match self {
            Self::Stdin => "standard input".into(),
            Self::Path(path) | Self::Found(path) => path.display().to_string(),
        }
    }

    /// Returns the word that names it on a command line.
    pub fn word(&self) -> String {
        self.path().map_or("-".into(), input_word)
    }

    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Stdin => None,
            Self::Path(path) | Self::Found(path) => Some(path),
        }
    }

    /// Returns its path, unless that is a descriptor's, as from `<(command)`, with no folder to write in.
    pub fn path_in_a_folder(&self) -> Option<&Path> {
        self.path().filter(|path| !DESCRIPTOR_PATHS.iter().any(|folder| path.starts_with(folder)))
    }

    pub fn metadata(&self) -> Option<Metadata> {
        match self {
            Self::Stdin => {
                let descriptor = std::io::stdin().as_fd().try_clone_to_owned().ok()?;
                File::from(descriptor).metadata().ok()
            }
            Self::Path(path) | Self::Found(path) => path.metadata().ok(),
        }
    }

    pub fn open(&self, format: Option<InputFormat>) -> Result<Input, Error> {
        match self {
            Self::Stdin => Input::from_reader(std::io::stdin()),
            Self::Path(path) => open_input(path, format),
            Self::Found(path) => open_found(path, format),
        }
    }
}

/// Opens a file in a folder that is searched. Some formats are known there only if they are asked for.
pub fn open_found(path: &Path, format: Option<InputFormat>) -> Result<Input, Error> {
    let input = open_input(path, format)?;
    let is_usual_search = format.is_none_or(|format| format.is_searched_for());
    Ok(if is_usual_search { input.found_by_search() } else { input })
}

/// How a command reads its inputs.
pub struct Importer {
    pub options: ImportOptions,
    /// Whether damage is an error.
    pub is_strict: bool,
}

impl Importer {
    /// Each byte that is read of the input, now or later, is added to `bytes_read`.
    pub fn import(&self, arg: &InputArg, bytes_read: &Arc<AtomicU64>) -> anyhow::Result<Imported> {
        let imported = arg.open(self.options.format).and_then(|mut input| {
            self.check_word_size()?;
            input.count_progress_in(bytes_read.clone());
            let imported = import(input, &side_files::options_for(arg.path(), &self.options))?;
            self.refuse_damage(&imported.profile.diagnostics)?;
            Ok(imported)
        });
        imported.with_context(|| arg.name())
    }

    /// Imports several inputs in their order. Only one for each thread is read at a time, which bounds the
    /// memory that reading takes, and the work that is wasted after an error.
    pub fn import_all<'a>(
        &'a self,
        args: &'a [InputArg],
        bytes_read: &'a Arc<AtomicU64>,
    ) -> impl Iterator<Item = anyhow::Result<Imported>> + 'a {
        args.chunks(rayon::current_num_threads())
            .flat_map(|args| args.par_iter().map(|arg| self.import(arg, bytes_read)).collect::<Vec<_>>())
    }

    fn check_word_size(&self) -> Result<(), Error> {
        let options = &self.options;
        let is_known = options.word_size.is_some() || !options.raw_pc.images.is_empty();
        if options.format == Some(InputFormat::RAW_PC) && !is_known {
            return Err(Error::Invalid("raw addresses need --word-size or --image".into()));
        }
        Ok(())
    }

    pub fn refuse_damage(&self, diagnostics: &[Diagnostic]) -> Result<(), Error> {
        match diagnostics.iter().find(|diagnostic| diagnostic.level == Level::Damage) {
            Some(damage) if self.is_strict => Err(Error::Invalid(format!("{} (--strict)", damage.message))),
            _ => Ok(()),
        }
    }
}
