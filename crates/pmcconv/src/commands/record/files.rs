//! The files that a recording leaves: their names, and what becomes of an earlier recording.

use crate::cli::record::RecordArgs;
use crate::cli::usage::usage;
use crate::output::errors::CannotWrite;
use crate::output::target::Target;
use crate::output::temporary::Unfinished;
use anyhow::Context;
use pmcconv_convert::{OutputFormat, SideFile};
use std::io;
use std::path::{Path, PathBuf};

const DEFAULT_LOG: &str = "pmcconv.pmc";
const LOG_EXTENSION: &str = "pmc";

pub struct Files {
    pub log: PathBuf,
    /// There is none if `-o` names the log itself.
    pub picture: Option<PathBuf>,
}

impl Files {
    pub fn named_by(args: &RecordArgs) -> anyhow::Result<Self> {
        let Some(output) = &args.output else {
            let log = args.log.clone().unwrap_or(DEFAULT_LOG.into());
            let picture = log.with_extension(OutputFormat::HTML.extension());
            return Self::new(log, Some(picture));
        };
        let Some(format) = OutputFormat::of_path(output) else {
            let output = output.display();
            return Err(usage(format!(
                "-o {output} names no format; end it in .html, .svg, .syscap or .folded"
            )));
        };
        match &args.log {
            Some(log) => Self::new(log.clone(), Some(output.clone())),
            None if format == OutputFormat::PMCLOG => Self::new(output.clone(), None),
            None => Self::new(log_beside(output, format), Some(output.clone())),
        }
    }

    fn new(log: PathBuf, picture: Option<PathBuf>) -> anyhow::Result<Self> {
        if Target::new(log.clone()).is_stream() {
            let log = log.display();
            return Err(usage(format!("the log must be a file, and {log} is none; a pipe loses its end")));
        }
        if let Some(picture) = &picture
            && [&log, &SideFile::path_beside(&log)].iter().any(|kept| place(kept) == place(picture))
        {
            let picture = picture.display();
            return Err(usage(format!("{picture} would replace the recording; give -o another name")));
        }
        Ok(Self { log, picture })
    }

    /// Finds out now what would otherwise fail only after the recording.
    pub fn check_writable(&self) -> anyhow::Result<()> {
        for path in self.picture.iter().chain([&self.log]) {
            let is_folder_output = OutputFormat::of_path(path).is_some_and(|format| format.is_folder());
            if Target::new(path.clone()).is_stream() || (is_folder_output && *path != self.log) {
                continue;
            }
            check_writable(path).with_context(|| CannotWrite(path.display().to_string()))?;
        }
        Ok(())
    }
}

fn check_writable(path: &Path) -> io::Result<()> {
    match path.metadata() {
        Ok(metadata) if metadata.is_dir() => Err(io::Error::other("it is a folder")),
        Ok(metadata) if metadata.permissions().readonly() => Err(io::Error::other("it is read-only")),
        _ => Unfinished::create(path).map(drop),
    }
}

/// `web.pb.gz` gives `web.pmc`.
fn log_beside(output: &Path, format: OutputFormat) -> PathBuf {
    let name = output.file_name().and_then(|name| name.to_str());
    match name.and_then(|name| name.strip_suffix(format.extension())) {
        Some(stem) if stem.ends_with('.') => output.with_file_name(format!("{stem}{LOG_EXTENSION}")),
        _ => output.with_extension(LOG_EXTENSION),
    }
}

/// Returns a path that is the same however a file is spelled, even if the file does not exist yet.
fn place(path: &Path) -> PathBuf {
    let in_real_folder = || {
        let path = std::path::absolute(path).ok()?;
        Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
    };
    path.canonicalize().ok().or_else(in_real_folder).unwrap_or_else(|| path.into())
}

/// A log's name, cleared for a new recording. Unless [`Self::keep`] is called, dropping it removes the new
/// log and puts the earlier one back.
pub struct NewLog<'a> {
    path: &'a Path,
    /// Where the log that had this name is now.
    earlier: Option<PathBuf>,
    is_kept: bool,
}

impl<'a> NewLog<'a> {
    pub fn make_room(path: &'a Path) -> anyhow::Result<Self> {
        let mut earlier = None;
        if is_taken(path) {
            let aside = free_name(path);
            rename_recording(path, &aside)
                .with_context(|| format!("cannot move the earlier {} aside", path.display()))?;
            earlier = Some(aside);
        }
        Ok(Self { path, earlier, is_kept: false })
    }

    /// Returns the earlier log's new name, if there was one.
    pub fn keep(mut self) -> Option<PathBuf> {
        self.is_kept = true;
        self.earlier.take()
    }
}

impl Drop for NewLog<'_> {
    fn drop(&mut self) {
        if self.is_kept {
            return;
        }
        // The failure that led here is the one to report, and an earlier log is safe under either name.
        let _ = std::fs::remove_file(self.path);
        if let Some(earlier) = &self.earlier {
            let _ = rename_recording(earlier, self.path);
        }
    }
}

fn is_taken(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// `web.pmc` gives the first of `web.1.pmc`, `web.2.pmc` and so on that is free.
fn free_name(log: &Path) -> PathBuf {
    let extension = log.extension().map_or(LOG_EXTENSION.into(), |extension| extension.to_string_lossy());
    let mut number = 1;
    loop {
        let name = log.with_extension(format!("{number}.{extension}"));
        if !is_taken(&name) && !is_taken(&SideFile::path_beside(&name)) {
            return name;
        }
        number += 1;
    }
}

fn rename_recording(from: &Path, to: &Path) -> io::Result<()> {
    std::fs::rename(from, to)?;
    let side_file = SideFile::path_beside(from);
    if is_taken(&side_file) { std::fs::rename(side_file, SideFile::path_beside(to)) } else { Ok(()) }
}
