//! The crates that Cargo.lock names, and their archives in Cargo's cache.

use anyhow::{Context, Result, bail, ensure};
use std::fs;
use std::path::Path;

/// A crate that is downloaded from the registry.
#[derive(Debug)]
pub struct LockedCrate {
    /// The name and the version, such as `libc-0.2.176`.
    pub id: String,
    pub sha256: String,
}

impl LockedCrate {
    pub fn file_name(&self) -> String {
        format!("{}.crate", self.id)
    }

    /// Returns the size of the crate's archive. `cache` has a folder for each registry.
    pub fn size_in(&self, cache: &Path) -> Result<u64> {
        for registry in fs::read_dir(cache).with_context(|| cache.display().to_string())? {
            if let Ok(archive) = fs::metadata(registry?.path().join(self.file_name())) {
                return Ok(archive.len());
            }
        }
        bail!("{} is not in {}", self.file_name(), cache.display())
    }
}

/// Lists the crates of a lock file, without the workspace's own.
pub fn crates(lock_file: &str) -> Result<Vec<LockedCrate>> {
    let mut crates = Vec::new();
    for package in lock_file.split("[[package]]").skip(1) {
        let Some(source) = value(package, "source") else { continue };
        let name = value(package, "name").context("a package in the lock file has no name")?;
        ensure!(source.starts_with("registry+"), "the port needs {name} from the registry, not {source}");
        let required = |key| value(package, key).with_context(|| format!("{name} has no {key}"));
        crates.push(LockedCrate {
            id: format!("{name}-{}", required("version")?),
            sha256: required("checksum")?.to_owned(),
        });
    }
    Ok(crates)
}

/// Cargo writes each value as a line `key = "value"`, so a lock file needs no TOML parser.
fn value<'a>(package: &'a str, key: &str) -> Option<&'a str> {
    package.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(" = \"")?.strip_suffix('"'))
}
