//! An output that is one file if it fits, and otherwise several: `log.part-1-of-2.pb.gz` and so on.
//!
//! The parts appear together or not at all. They replace whatever an earlier run wrote for the same output,
//! since old and new files together would count samples twice.

use super::console::Console;
use super::errors::CannotWrite;
use super::folder::{FolderFile, add_to};
use super::guard::OverwriteGuard;
use super::names::with_mark;
use super::target::{Content, Target};
use super::temporary::folder_of;
use crate::cli::usage::usage;
use anyhow::Context;
use std::path::{Path, PathBuf};

const PART_MARK: &str = ".part-";
const COUNT_MARK: &str = "-of-";

pub struct SplitOutput<'a> {
    /// The output that was asked for, which the parts are named after.
    pub whole: &'a Target,
    pub extension: &'a str,
}

/// A part's place among the parts of one run.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Part {
    count: usize,
    /// The first part has the number 1.
    number: usize,
}

impl Part {
    fn all(count: usize) -> impl Iterator<Item = Self> {
        (1..=count).map(move |number| Self { count, number })
    }

    /// Returns the part that a file's name speaks of, whichever output it is of.
    fn in_name(name: &str) -> Option<Self> {
        let (_, numbers) = name.rsplit_once(PART_MARK)?;
        let (number, count) = numbers.split('.').next()?.split_once(COUNT_MARK)?;
        Some(Self { count: count.parse().ok()?, number: number.parse().ok()? })
    }

    /// Numbers are padded, so that the names sort in their order.
    fn mark(self) -> String {
        let Self { count, number } = self;
        let width = count.to_string().len();
        format!("{PART_MARK}{number:0width$}{COUNT_MARK}{count}")
    }
}

impl SplitOutput<'_> {
    /// Writes one file as the whole, or several as its parts, and returns where they went.
    /// The caller has claimed the whole.
    pub fn write(
        &self,
        files: Vec<Vec<u8>>,
        guard: &OverwriteGuard,
        console: &Console,
    ) -> anyhow::Result<Vec<Target>> {
        let Some(whole) = self.whole_file() else {
            return self.write_stream(&files, console);
        };
        let paths = match files.len() {
            1 => vec![whole.into()],
            count => Part::all(count).map(|part| self.path_of(whole, part)).collect(),
        };
        let mut obsolete: Vec<_> =
            self.parts_on_disk(whole).into_iter().map(|part| self.path_of(whole, part)).collect();
        if whole.is_file() {
            obsolete.push(whole.into());
        }
        obsolete.retain(|path| !paths.contains(path));
        for path in paths.iter().chain(&obsolete).filter(|&path| path != whole) {
            guard.claim(&Target::File(path.clone()))?;
        }

        if let ([file], []) = (&files[..], &obsolete[..]) {
            self.whole.write_bytes(Content::Binary, console, file)?;
        } else {
            let in_folder = |(path, bytes): (&PathBuf, _)| FolderFile {
                path: path.file_name().unwrap_or_default().into(),
                bytes,
            };
            let files: Vec<_> = paths.iter().zip(files).map(in_folder).collect();
            add_to(folder_of(whole), &files, &obsolete).with_context(|| CannotWrite(self.whole.name()))?;
        }
        for path in obsolete {
            console.status(&format!("removed {}, which the new output replaces", path.display()));
        }
        Ok(paths.into_iter().map(Target::File).collect())
    }

    /// Returns the parts of an earlier run, if every one of them is there.
    pub fn earlier_parts(&self) -> Option<Vec<Target>> {
        let whole = self.whole_file()?;
        let parts = self.parts_on_disk(whole);
        let is_complete = Part::all(parts.first()?.count).eq(parts.iter().copied());
        is_complete.then(|| parts.into_iter().map(|part| Target::File(self.path_of(whole, part))).collect())
    }

    fn write_stream(&self, files: &[Vec<u8>], console: &Console) -> anyhow::Result<Vec<Target>> {
        let [file] = files else {
            return Err(usage(format!(
                "this output needs {} files, so it cannot go to {}; give -o FILE or --out-dir",
                files.len(),
                self.whole.name()
            )));
        };
        self.whole.write_bytes(Content::Binary, console, file)?;
        Ok(vec![self.whole.clone()])
    }

    fn whole_file(&self) -> Option<&Path> {
        if self.whole.is_stream() { None } else { self.whole.path() }
    }

    fn path_of(&self, whole: &Path, part: Part) -> PathBuf {
        with_mark(whole, self.extension, part.mark().as_bytes())
    }

    /// Lists this output's parts in order. A folder that cannot be listed counts as empty.
    fn parts_on_disk(&self, whole: &Path) -> Vec<Part> {
        let mut parts = Vec::new();
        for entry in folder_of(whole).read_dir().into_iter().flatten().flatten() {
            let name = entry.file_name();
            if let Some(part) = Part::in_name(&name.to_string_lossy())
                && self.path_of(whole, part).file_name() == Some(&name)
            {
                parts.push(part);
            }
        }
        parts.sort();
        parts
    }
}
