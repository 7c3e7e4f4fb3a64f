//! Where an output goes. A file appears whole or not at all.

use super::console::Console;
use super::errors::CannotWrite;
use super::unnamed::UnnamedFile;
use crate::cli::usage::usage;
use anyhow::Context;
use pmcconv_convert::Sink;
use pmcconv_model::Error;
use std::fs::{File, Metadata};
use std::io::{self, IsTerminal, Write};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

/// Linux follows as many symbolic links before it gives up.
const MAX_LINKS: usize = 40;
/// The paths below these name open descriptors.
const DESCRIPTOR_PATHS: [&str; 3] = ["/dev/fd", "/dev/stderr", "/proc/self/fd"];

#[derive(Clone, PartialEq, Eq)]
pub enum Target {
    Stdout,
    File(PathBuf),
}

/// Whether an output can be shown on a terminal.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Content {
    Text,
    Binary,
}

impl Target {
    pub fn new(path: PathBuf) -> Self {
        if path == Path::new("-") || path == Path::new("/dev/stdout") {
            Self::Stdout
        } else {
            Self::File(path)
        }
    }

    pub fn name(&self) -> String {
        match self {
            Self::Stdout => "standard output".into(),
            Self::File(path) => path.display().to_string(),
        }
    }

    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Stdout => None,
            Self::File(path) => Some(path),
        }
    }

    pub fn metadata(&self) -> io::Result<Metadata> {
        match self {
            Self::Stdout => unbuffered_stdout()?.metadata(),
            Self::File(path) => path.metadata(),
        }
    }

    /// Whether it is a pipe, a device or a descriptor, which is written in place and never replaced.
    pub fn is_stream(&self) -> bool {
        let Self::File(path) = self else {
            return true;
        };
        DESCRIPTOR_PATHS.iter().any(|folder| path.starts_with(folder))
            || path.metadata().is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
    }

    pub fn exists(&self) -> bool {
        !self.is_stream() && self.path().is_some_and(Path::exists)
    }

    /// Makes the folder that it is to lie in.
    pub fn make_parent(&self) -> anyhow::Result<()> {
        match self.path().and_then(Path::parent) {
            Some(folder) => std::fs::create_dir_all(folder).with_context(|| CannotWrite(self.name())),
            None => Ok(()),
        }
    }

    /// Has `fill` write the output, and returns what that returns.
    pub fn write<T>(
        &self,
        content: Content,
        console: &Console,
        fill: impl FnOnce(Sink<'_>) -> Result<T, Error>,
    ) -> anyhow::Result<T> {
        let written = match self {
            Self::File(path) if !self.is_stream() => replace_file(path, fill),
            _ => fill(&mut self.open_stream(content, console)?),
        };
        written.map_err(|error| match error {
            Error::Write(cause) => anyhow::Error::new(cause).context(CannotWrite(self.name())),
            other => other.into(),
        })
    }

    pub fn write_bytes(&self, content: Content, console: &Console, bytes: &[u8]) -> anyhow::Result<()> {
        self.write(content, console, |sink| Ok(sink.write_all(bytes)?))
    }

    fn open_stream<'a>(&self, content: Content, console: &'a Console) -> anyhow::Result<Stream<'a>> {
        let file = match self {
            Self::Stdout => unbuffered_stdout(),
            Self::File(path) => File::options().append(true).open(path),
        };
        let file = file.with_context(|| CannotWrite(self.name()))?;
        if file.is_terminal() && content == Content::Binary {
            return Err(usage("this output is not text, so it is not written to a terminal; give -o FILE"));
        }
        Ok(Stream { shares_terminal_with: file.is_terminal().then_some(console), file })
    }
}

/// An output that is written in place.
struct Stream<'a> {
    file: File,
    /// A terminal shows the progress bar too, which must make way for the first output.
    shares_terminal_with: Option<&'a Console>,
}

impl Write for Stream<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if let Some(console) = self.shares_terminal_with.take() {
            console.end_progress();
        }
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Returns standard output as a file, without the line buffer of `io::Stdout`.
fn unbuffered_stdout() -> io::Result<File> {
    io::stdout().as_fd().try_clone_to_owned().map(File::from)
}

fn replace_file<T>(path: &Path, fill: impl FnOnce(Sink<'_>) -> Result<T, Error>) -> Result<T, Error> {
    // A link stays, and the file that it leads to is replaced.
    let path = follow_links(path);
    check_replaceable(&path)?;
    let mut unnamed = UnnamedFile::create(&path)?;
    let outcome = fill(&mut unnamed.file)?;
    unnamed.finish()?;
    Ok(outcome)
}

pub(super) fn check_replaceable(path: &Path) -> io::Result<()> {
    match path.metadata() {
        Ok(metadata) if metadata.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
        Ok(metadata) if metadata.permissions().readonly() => Err(io::Error::other("it is read-only")),
        _ => Ok(()),
    }
}

/// Unlike `canonicalize`, this also follows a link to a file that does not exist yet.
pub(super) fn follow_links(path: &Path) -> PathBuf {
    let mut path = path.to_path_buf();
    for _ in 0..MAX_LINKS {
        let Ok(link) = path.read_link() else { break };
        path = path.parent().unwrap_or(Path::new("")).join(link);
    }
    path
}
