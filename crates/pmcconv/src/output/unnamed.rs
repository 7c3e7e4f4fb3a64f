//! A file that has no name until it is whole. Nothing is left of it however the command ends, even by an
//! abort for want of memory, which runs no clean-up.

use super::temporary::{Unfinished, create_unnamed, folder_of};
use std::fs::File;
use std::io::{self, Seek};
use std::path::{Path, PathBuf};

pub struct UnnamedFile {
    pub file: File,
    destination: PathBuf,
}

impl UnnamedFile {
    pub fn create(destination: &Path) -> io::Result<Self> {
        let folder = folder_of(destination);
        let file = linkable::create(folder).or_else(|_| create_unnamed(folder))?;
        Ok(Self { file, destination: destination.into() })
    }

    /// Gives the file its name, and the permissions of any file that it replaces.
    pub fn finish(self) -> io::Result<()> {
        if linkable::link(&self.file, &self.destination).is_ok() {
            return Ok(());
        }
        // A link replaces no file, so an earlier output is replaced by way of a hidden name.
        let link = |hidden: &Path| linkable::link(&self.file, hidden).and_then(|()| self.file.try_clone());
        Unfinished::make(&self.destination, link).or_else(|_| self.copy())?.finish()
    }

    /// Copying allocates nothing, so it cannot run out of memory half way.
    fn copy(&self) -> io::Result<Unfinished> {
        let mut file = &self.file;
        file.rewind()?;
        let mut copy = Unfinished::create(&self.destination)?;
        io::copy(&mut file, &mut copy.file)?;
        Ok(copy)
    }
}

/// Linux can give a name to a file that has none, on most file systems.
#[cfg(target_os = "linux")]
mod linkable {
    use crate::output::temporary::NEW_FILE_MODE;
    use rustix::fs::{AtFlags, CWD, Mode, OFlags};
    use std::fs::File;
    use std::io;
    use std::os::fd::AsRawFd;
    use std::path::Path;

    pub fn create(folder: &Path) -> io::Result<File> {
        let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
        Ok(rustix::fs::open(folder, flags, Mode::from_raw_mode(NEW_FILE_MODE))?.into())
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        let descriptor = format!("/proc/self/fd/{}", file.as_raw_fd());
        Ok(rustix::fs::linkat(CWD, descriptor, CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }
}

/// FreeBSD and macOS cannot, so there the file is copied.
#[cfg(not(target_os = "linux"))]
mod linkable {
    use std::fs::File;
    use std::io;
    use std::path::Path;

    pub fn create(_folder: &Path) -> io::Result<File> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn link(_file: &File, _name: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::Write;

    #[test]
    fn a_file_that_cannot_be_linked_is_copied_into_place() {
        let folder = tempfile::tempdir().unwrap();
        let destination = folder.path().join("out");
        // A file that once had a name cannot get another.
        let mut file = tempfile::NamedTempFile::new_in(&folder).unwrap().into_file();
        file.write_all(b"whole").unwrap();
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);

        UnnamedFile { file, destination: destination.clone() }.finish().unwrap();
        assert_eq!(std::fs::read(destination).unwrap(), b"whole");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }
}
