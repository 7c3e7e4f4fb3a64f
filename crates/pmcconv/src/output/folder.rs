//! An output that is a folder. It appears whole or not at all.

use super::errors::CannotWrite;
use super::target::{Target, check_replaceable, follow_links};
use super::temporary::UnfinishedFolder;
use anyhow::Context;
use std::path::{Path, PathBuf};
use std::{fs, io};

pub struct FolderFile {
    /// Its path inside the folder.
    pub path: PathBuf,
    pub bytes: Vec<u8>,
}

/// Writes the files into a folder. If that exists, its other files stay as they are.
pub fn write_folder(folder: &Path, files: &[FolderFile]) -> anyhow::Result<()> {
    if files.is_empty() {
        return Ok(());
    }
    let target = Target::File(folder.into());
    target.make_parent()?;
    let written =
        if folder.is_dir() { add_to(folder, files, &[]) } else { create(&follow_links(folder), files) };
    written.with_context(|| CannotWrite(target.name()))
}

fn create(folder: &Path, files: &[FolderFile]) -> io::Result<()> {
    let unfinished = UnfinishedFolder::beside(folder)?;
    fill(&unfinished, files)?;
    unfinished.change(|hidden| fs::rename(hidden, folder))
}

/// Writes the files into a folder that exists, and removes the `obsolete` ones. No file is replaced or
/// removed until all have been written, and a signal cannot come between two of them.
pub(super) fn add_to(folder: &Path, files: &[FolderFile], obsolete: &[PathBuf]) -> io::Result<()> {
    let destinations: Vec<_> = files.iter().map(|file| follow_links(&folder.join(&file.path))).collect();
    for destination in destinations.iter().chain(obsolete) {
        check_replaceable(destination)
            .map_err(|cause| io::Error::new(cause.kind(), format!("{}: {cause}", destination.display())))?;
    }
    let unfinished = UnfinishedFolder::inside(folder)?;
    fill(&unfinished, files)?;
    unfinished.change(|hidden| {
        destinations.iter().try_for_each(|destination| make_parent(destination))?;
        for (file, destination) in files.iter().zip(&destinations) {
            let written = hidden.join(&file.path);
            if let Ok(earlier) = destination.metadata() {
                fs::set_permissions(&written, earlier.permissions())?;
            }
            fs::rename(written, destination)?;
        }
        obsolete.iter().try_for_each(fs::remove_file)
    })
}

fn fill(unfinished: &UnfinishedFolder, files: &[FolderFile]) -> io::Result<()> {
    for file in files {
        unfinished.change(|hidden| {
            let path = hidden.join(&file.path);
            make_parent(&path)?;
            fs::write(path, &file.bytes)
        })?;
    }
    Ok(())
}

fn make_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}
