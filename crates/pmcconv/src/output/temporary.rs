//! Files and folders that take their names only once they are whole, and vanish if the command is interrupted.

use super::signals;
use std::collections::BTreeSet;
use std::fs::{File, Permissions};
use std::io;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// What the names of unfinished files and folders begin with.
pub const PREFIX: &str = ".pmcconv-";

/// Anybody may read and write a new file, as far as the umask allows.
pub(super) const NEW_FILE_MODE: u32 = 0o666;
/// Anybody may also enter a new folder.
const NEW_FOLDER_MODE: u32 = 0o777;

static UNFINISHED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

fn unfinished() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Has what is unfinished removed when the command is interrupted.
pub fn remove_on_signals() -> io::Result<()> {
    signals::listen(|| {
        let unfinished = unfinished();
        unfinished.iter().for_each(|path| remove(path));
        // The lock is held to the end, so that no file is begun or named meanwhile.
        unfinished
    })
}

/// There is nothing to be done about a failure to clean up.
fn remove(path: &Path) {
    let _ = if path.is_dir() { std::fs::remove_dir_all(path) } else { std::fs::remove_file(path) };
}

fn discard(path: &Path) {
    let mut unfinished = unfinished();
    if unfinished.remove(path) {
        remove(path);
    }
}

pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// tempfile's message names the temporary file, which would only confuse.
fn without_path(error: io::Error) -> io::Error {
    error.kind().into()
}

/// Makes a file in `folder` that has a name for an instant at most.
pub(super) fn create_unnamed(folder: &Path) -> io::Result<File> {
    tempfile::tempfile_in(folder).map_err(without_path)
}

/// A file beside its destination. Dropping it removes it.
pub struct Unfinished {
    pub file: File,
    path: PathBuf,
    destination: PathBuf,
}

impl Unfinished {
    pub fn create(destination: &Path) -> io::Result<Self> {
        Self::make(destination, |path| {
            File::options().write(true).create_new(true).mode(NEW_FILE_MODE).open(path)
        })
    }

    /// Has `make_at` make the file at a hidden path. It must fail if the path is taken.
    pub(super) fn make(
        destination: &Path,
        make_at: impl FnMut(&Path) -> io::Result<File>,
    ) -> io::Result<Self> {
        signals::catch_interrupts();
        let mut unfinished = unfinished();
        let created = tempfile::Builder::new().prefix(PREFIX).make_in(folder_of(destination), make_at);
        let (file, path) = created.map_err(without_path)?.keep()?;
        unfinished.insert(path.clone());
        Ok(Self { file, path, destination: destination.into() })
    }

    /// Gives the file its name, and the permissions of any file that it replaces.
    pub fn finish(self) -> io::Result<()> {
        if let Ok(earlier) = self.destination.metadata() {
            self.file.set_permissions(earlier.permissions())?;
        }
        let mut unfinished = unfinished();
        std::fs::rename(&self.path, &self.destination)?;
        unfinished.remove(&self.path);
        Ok(())
    }
}

impl Drop for Unfinished {
    fn drop(&mut self) {
        discard(&self.path);
    }
}

/// A hidden folder in which an output's files are gathered. Dropping it removes what is still there.
pub struct UnfinishedFolder {
    path: PathBuf,
}

impl UnfinishedFolder {
    pub fn beside(destination: &Path) -> io::Result<Self> {
        Self::inside(folder_of(destination))
    }

    pub fn inside(folder: &Path) -> io::Result<Self> {
        signals::catch_interrupts();
        let mut unfinished = unfinished();
        let created = tempfile::Builder::new()
            .prefix(PREFIX)
            .permissions(Permissions::from_mode(NEW_FOLDER_MODE))
            .tempdir_in(folder);
        let path = created.map_err(without_path)?.keep();
        unfinished.insert(path.clone());
        Ok(Self { path })
    }

    /// Calls `change` with the folder's path. A signal waits until that returns.
    pub fn change(&self, change: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<()> {
        let _lock = unfinished();
        change(&self.path)
    }
}

impl Drop for UnfinishedFolder {
    fn drop(&mut self) {
        discard(&self.path);
    }
}
