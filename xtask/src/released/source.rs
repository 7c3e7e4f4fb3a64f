//! Taking the release out of git, and building it.

use crate::shell::{Run, cargo, command, target_dir, workspace};
use anyhow::{Context, Result};
use std::fs;
use std::path::{Path, PathBuf};

pub const RELEASE: &str = "499306a";

/// The release's binary, which is built only the first time.
pub fn binary() -> Result<PathBuf> {
    let release = target_dir().join(format!("release-{RELEASE}"));
    let binary = release.join("target/release/pmcconv");
    if !binary.exists() {
        unpack_release(&release)?;
        let build = ["build", "--release", "--locked", "-p", "pmcconv", "--target-dir", "target"];
        cargo().current_dir(&release).args(build).show()?;
    }
    Ok(binary)
}

pub(super) fn unpack_release(release: &Path) -> Result<()> {
    if release.exists() {
        fs::remove_dir_all(release)?;
    }
    fs::create_dir_all(release)?;
    let archive = release.join("release.tar");
    command!("git", "-C", workspace(), "archive", "--output", archive, RELEASE)
        .text()
        .with_context(|| format!("the clone must hold commit {RELEASE}"))?;
    command!("tar", "-xf", archive, "-C", release).show()
}
