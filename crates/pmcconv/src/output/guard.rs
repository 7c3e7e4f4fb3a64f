//! Keeping outputs off the inputs, by any name, and off each other.

use super::target::Target;
use crate::cli::usage::usage;
use crate::side_files::is_side_file;
use std::collections::HashSet;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

/// What all names of one regular file have in common.
#[derive(PartialEq, Eq, Hash)]
struct FileIdentity {
    device: u64,
    inode: u64,
}

impl FileIdentity {
    fn of(metadata: &Metadata) -> Option<Self> {
        metadata.is_file().then(|| Self { device: metadata.dev(), inode: metadata.ino() })
    }
}

pub struct OverwriteGuard {
    inputs: HashSet<FileIdentity>,
    outputs: Mutex<HashSet<PathBuf>>,
}

impl OverwriteGuard {
    pub fn new(inputs: impl IntoIterator<Item = Metadata>) -> Self {
        let inputs = inputs.into_iter().filter_map(|input| FileIdentity::of(&input)).collect();
        Self { inputs, outputs: Mutex::default() }
    }

    pub fn is_input(&self, path: &Path) -> bool {
        path.metadata().is_ok_and(|file| self.protects(&file))
    }

    fn protects(&self, file: &Metadata) -> bool {
        FileIdentity::of(file).is_some_and(|file| self.inputs.contains(&file))
    }

    /// Fails if the target is an input, or the side file of any log.
    pub fn check(&self, target: &Target) -> anyhow::Result<()> {
        if target.metadata().is_ok_and(|file| self.protects(&file)) {
            return Err(usage(format!("{} is an input, so it is not overwritten", target.name())));
        }
        if target.path().and_then(|path| path.canonicalize().ok()).is_some_and(|path| is_side_file(&path)) {
            return Err(usage(format!(
                "{} is the side file of a log, so it is not overwritten",
                target.name()
            )));
        }
        Ok(())
    }

    /// Fails if the target is an input, or if this run has claimed it before.
    pub fn claim(&self, target: &Target) -> anyhow::Result<()> {
        self.check(target)?;
        if let Some(path) = target.path()
            && !target.is_stream()
        {
            let is_new = self.outputs.lock().unwrap_or_else(PoisonError::into_inner).insert(path.into());
            anyhow::ensure!(is_new, "{} is already another output of this run", target.name());
        }
        Ok(())
    }
}
