//! An input as the user named it.

use anyhow::Context;
use pmcconv_convert::{ImportOptions, Imported, Input, InputFormat, import};
use pmcconv_model::{Diagnostic, Error, Level};
use std::fs::{File, Metadata};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

#[derive(Clone, PartialEq, Eq)]
pub enum Source {
    Stdin,
    Path(PathBuf),
}

impl Source {
    pub fn new(path: &Path) -> Self {
        if path == Path::new("-") { Self::Stdin } else { Self::Path(path.into()) }
    }

    pub fn name(&self) -> String {
        self.path().map_or("standard input".into(), |path| path.display().to_string())
    }

    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Stdin => None,
            Self::Path(path) => Some(path),
        }
    }

    /// Its path, unless that is only a descriptor's, as from `<(command)`, with no folder to write in.
    pub fn own_path(&self) -> Option<&Path> {
        self.path().filter(|path| {
            !path.starts_with("/dev/fd") && !path.starts_with("/proc") && *path != Path::new("/dev/stdin")
        })
    }

    pub fn metadata(&self) -> Option<Metadata> {
        match self {
            Self::Stdin => File::from(std::io::stdin().as_fd().try_clone_to_owned().ok()?).metadata().ok(),
            Self::Path(path) => path.metadata().ok(),
        }
    }

    pub fn open(&self, format: Option<InputFormat>) -> Result<Input, Error> {
        match self {
            Self::Stdin => Input::from_reader(std::io::stdin()),
            Self::Path(path) if path.is_dir() => Err(Error::Invalid("it is a folder".into())),
            // Any four bytes can be an address, so only the name can say that these are compressed.
            Self::Path(path) if format == Some(InputFormat::RAW_PC) && !crate::plan::is_compressed(path) => {
                Input::open_plain(path)
            }
            Self::Path(path) => Input::open(path),
        }
    }

    pub fn import(
        &self,
        options: &ImportOptions,
        is_strict: bool,
        progress: &Arc<AtomicU64>,
    ) -> anyhow::Result<Imported> {
        let imported = self.open(options.format).and_then(|mut input| {
            input.count_progress_in(progress.clone());
            let imported = import(input, options)?;
            refuse_damage(&imported.profile.diagnostics, is_strict)?;
            Ok(imported)
        });
        imported.with_context(|| self.name())
    }
}

pub fn refuse_damage(diagnostics: &[Diagnostic], is_strict: bool) -> Result<(), Error> {
    match diagnostics.iter().find(|diagnostic| is_strict && diagnostic.level == Level::Damage) {
        Some(damage) => Err(Error::Invalid(format!("{} (--strict)", damage.message))),
        None => Ok(()),
    }
}
