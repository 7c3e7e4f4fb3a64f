//! Files that take their names only once they are whole, and vanish if the command is interrupted.

use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};
use std::collections::BTreeSet;
use std::fs::{File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// What the names of unfinished files begin with.
pub const PREFIX: &str = ".pmcconv-";

/// The default of 2 MiB would count against `ulimit -d`.
const SIGNAL_THREAD_STACK: usize = 128 << 10;
/// Anybody may read and write a new file, as far as the umask allows.
const NEW_FILE_MODE: u32 = 0o666;

static UNFINISHED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

fn unfinished() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes the unfinished files when the command is interrupted, and then lets the signal end it.
pub fn remove_on_signals() -> io::Result<()> {
    // With a handler, passing `ulimit -f` is an error like a full disk, instead of the end.
    signal_hook::flag::register(SIGXFSZ, std::sync::Arc::default())?;
    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM])?;
    std::thread::Builder::new().stack_size(SIGNAL_THREAD_STACK).spawn(move || {
        if let Some(signal) = signals.forever().next() {
            // The lock is held to the end, so that no file is begun or named meanwhile.
            let unfinished = unfinished();
            for path in unfinished.iter() {
                let _ = std::fs::remove_file(path);
            }
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    })?;
    Ok(())
}

/// A file beside its destination. Dropping it removes it.
pub struct Unfinished {
    pub file: File,
    path: PathBuf,
    destination: PathBuf,
}

impl Unfinished {
    pub fn create(destination: &Path) -> io::Result<Self> {
        let folder =
            destination.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let mut unfinished = unfinished();
        let created = tempfile::Builder::new()
            .prefix(PREFIX)
            .permissions(Permissions::from_mode(NEW_FILE_MODE))
            .tempfile_in(folder);
        // tempfile's message names the temporary file, which would only confuse.
        let (file, path) = created.map_err(|error| io::Error::from(error.kind()))?.keep()?;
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
        let mut unfinished = unfinished();
        if unfinished.remove(&self.path) {
            let _ = std::fs::remove_file(&self.path);
        }
    }
}
