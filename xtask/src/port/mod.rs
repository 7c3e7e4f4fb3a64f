//! The skeleton of a FreeBSD port, made from the lock file.

mod lock_file;
#[cfg(test)]
mod tests;

use crate::shell::{self, Run};
use anyhow::{Context, Result};
use lock_file::LockedCrate;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;
use std::{env, fs};

const MAKEFILE: &str = include_str!("Makefile.in");
const DESCRIPTION: &str = include_str!("pkg-descr");

/// Writes the port into `folder`. `prefix` holds the files that the port will install.
pub fn write(folder: &Path, prefix: &Path) -> Result<()> {
    // A port lists the crates of every platform, and a build has downloaded only its own.
    shell::cargo().args(["fetch", "--locked"]).show()?;
    let lock_file = fs::read_to_string(shell::workspace().join("Cargo.lock"))?;
    write_from(folder, prefix, &lock_file::crates(&lock_file)?, &crate_cache()?)
}

fn write_from(folder: &Path, prefix: &Path, crates: &[LockedCrate], cache: &Path) -> Result<()> {
    let distinfo = distinfo(crates, cache)?;
    let packing_list = packing_list(prefix)?;
    fs::create_dir_all(folder)?;
    fs::write(folder.join("Makefile"), MAKEFILE.replace("@VERSION@", env!("CARGO_PKG_VERSION")))?;
    fs::write(folder.join("Makefile.crates"), crate_list(crates))?;
    fs::write(folder.join("distinfo"), distinfo)?;
    fs::write(folder.join("pkg-descr"), DESCRIPTION)?;
    fs::write(folder.join("pkg-plist"), packing_list)?;
    Ok(())
}

fn crate_cache() -> Result<PathBuf> {
    let cargo_home = match env::var_os("CARGO_HOME") {
        Some(folder) => PathBuf::from(folder),
        None => env::home_dir().context("neither CARGO_HOME nor HOME is set")?.join(".cargo"),
    };
    Ok(cargo_home.join("registry/cache"))
}

fn crate_list(crates: &[LockedCrate]) -> String {
    let ids: Vec<&str> = crates.iter().map(|locked| locked.id.as_str()).collect();
    format!("CARGO_CRATES=\t{}\n", ids.join(" \\\n\t\t"))
}

fn distinfo(crates: &[LockedCrate], cache: &Path) -> Result<String> {
    let mut text = format!("TIMESTAMP = {}\n", UNIX_EPOCH.elapsed()?.as_secs());
    for locked in crates {
        let distfile = format!("rust/crates/{}", locked.file_name());
        writeln!(text, "SHA256 ({distfile}) = {}", locked.sha256)?;
        writeln!(text, "SIZE ({distfile}) = {}", locked.size_in(cache)?)?;
    }
    Ok(text)
}

/// Lists the installed files. The Makefile's `PORTDOCS` covers the documents.
fn packing_list(prefix: &Path) -> Result<String> {
    let mut text = String::new();
    for file in shell::files(prefix, "")? {
        let path = file.strip_prefix(prefix)?;
        if path.starts_with("share/doc") {
            continue;
        }
        // The ports tree compresses manual pages after they are staged.
        let suffix = if path.starts_with("share/man") { ".gz" } else { "" };
        writeln!(text, "{}{suffix}", path.display())?;
    }
    Ok(text)
}
