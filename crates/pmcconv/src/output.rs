//! Where an output goes. A file appears whole or not at all, and never in place of an input.

use crate::console::Console;
use crate::source::Source;
use crate::temporary::Unfinished;
use anyhow::Context;
use pmcconv_convert::Sink;
use pmcconv_model::Error;
use std::collections::HashSet;
use std::fs::{File, Metadata};
use std::io::{self, IsTerminal, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

const MAX_LINKS: usize = 40;

#[derive(Clone, PartialEq, Eq)]
pub enum Target {
    Stdout,
    File(PathBuf),
}

/// Marks an error as the output's, so that it is not put down to the input.
#[derive(Debug)]
pub struct CannotWrite(String);

impl std::fmt::Display for CannotWrite {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "cannot write {}", self.0)
    }
}

pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.is::<CannotWrite>()
        && error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

/// A terminal shows the progress bar too, which must make way for the first output.
struct Direct<'a> {
    file: File,
    shares_terminal: Option<&'a Console>,
}

impl Write for Direct<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.shares_terminal.take().into_iter().for_each(Console::end_progress);
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Standard output as a file, without the line buffer of `io::Stdout`.
fn stdout() -> io::Result<File> {
    io::stdout().as_fd().try_clone_to_owned().map(File::from)
}

impl Target {
    pub fn new(path: PathBuf) -> Self {
        if [Path::new("-"), Path::new("/dev/stdout")].contains(&path.as_path()) {
            Self::Stdout
        } else {
            Self::File(path)
        }
    }

    pub fn name(&self) -> String {
        self.path().map_or("standard output".into(), |path| path.display().to_string())
    }

    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Stdout => None,
            Self::File(path) => Some(path),
        }
    }

    /// Whether it is a pipe, a device or a descriptor, which is written in place and never replaced.
    pub fn is_stream(&self) -> bool {
        self.path().is_none_or(|path| {
            let is_descriptor =
                ["/dev/fd", "/dev/stderr", "/proc/self/fd"].iter().any(|folder| path.starts_with(folder));
            is_descriptor || path.metadata().is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
        })
    }

    pub fn exists(&self) -> bool {
        !self.is_stream() && self.path().is_some_and(Path::exists)
    }

    pub fn make_folder(&self) -> anyhow::Result<()> {
        self.path()
            .and_then(Path::parent)
            .map_or(Ok(()), std::fs::create_dir_all)
            .with_context(|| CannotWrite(self.name()))
    }

    pub fn write<T>(
        &self,
        is_text: bool,
        console: &Console,
        fill: impl FnOnce(Sink<'_>) -> Result<T, Error>,
    ) -> anyhow::Result<T> {
        let written = match self {
            Self::File(path) if !self.is_stream() => replace(path, fill),
            _ => {
                let file = self.path().map_or_else(stdout, |path| File::options().append(true).open(path));
                let file = file.with_context(|| CannotWrite(self.name()))?;
                if file.is_terminal() && !is_text {
                    return Err(crate::usage(
                        "this output is not text, so it is not written to a terminal; give -o FILE",
                    ));
                }
                fill(&mut Direct { shares_terminal: file.is_terminal().then_some(console), file })
            }
        };
        written.map_err(|error| match error {
            Error::Write(cause) => anyhow::Error::new(cause).context(CannotWrite(self.name())),
            other => other.into(),
        })
    }
}

fn replace<T>(path: &Path, fill: impl FnOnce(Sink<'_>) -> Result<T, Error>) -> Result<T, Error> {
    // A link stays, and the file that it leads to is replaced.
    let mut path = path.to_path_buf();
    for _ in 0..MAX_LINKS {
        let Ok(link) = path.read_link() else { break };
        path = path.parent().unwrap_or(Path::new("")).join(link);
    }
    match path.metadata() {
        Ok(metadata) if metadata.is_dir() => return Err(io::Error::from(io::ErrorKind::IsADirectory).into()),
        Ok(metadata) if metadata.permissions().readonly() => {
            return Err(io::Error::other("it is read-only").into());
        }
        _ => {}
    }
    let mut unfinished = Unfinished::create(&path)?;
    let outcome = fill(&mut unfinished.file)?;
    unfinished.finish()?;
    Ok(outcome)
}

/// Keeps outputs off the inputs, by any name, and off each other.
pub struct Guard {
    inputs: HashSet<(u64, u64)>,
    claimed: Mutex<HashSet<PathBuf>>,
}

fn identity(metadata: Metadata) -> Option<(u64, u64)> {
    metadata.is_file().then(|| (metadata.dev(), metadata.ino()))
}

impl Guard {
    pub fn new<'a>(inputs: impl IntoIterator<Item = &'a Source>) -> Self {
        Self {
            inputs: inputs.into_iter().filter_map(|input| identity(input.metadata()?)).collect(),
            claimed: Mutex::default(),
        }
    }

    pub fn is_input(&self, path: &Path) -> bool {
        path.metadata().ok().and_then(identity).is_some_and(|file| self.inputs.contains(&file))
    }

    pub fn check(&self, target: &Target) -> anyhow::Result<()> {
        let metadata = target.path().map_or_else(|| stdout()?.metadata(), Path::metadata);
        match metadata.ok().and_then(identity).is_some_and(|file| self.inputs.contains(&file)) {
            true => Err(crate::usage(format!("{} is an input, so it is not overwritten", target.name()))),
            false => Ok(()),
        }
    }

    /// Like [`Self::check`], and fails if this run has already written there.
    pub fn claim(&self, target: &Target) -> anyhow::Result<()> {
        self.check(target)?;
        let path = target.path().filter(|_| !target.is_stream());
        let is_new = path.is_none_or(|path| {
            self.claimed.lock().unwrap_or_else(PoisonError::into_inner).insert(path.into())
        });
        anyhow::ensure!(is_new, "{} is already another output of this run", target.name());
        Ok(())
    }
}
