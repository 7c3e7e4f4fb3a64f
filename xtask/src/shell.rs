//! Running other programs, and finding them and the project's files.

mod browser;
mod selection;

pub use browser::in_browser;
pub use selection::Selection;

use anyhow::{Context, Result, bail, ensure};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// A failed program's error quotes this many characters of its output.
const EXCERPT_LENGTH: usize = 2000;

/// A command from a program and arguments of any mix of string and path types.
macro_rules! command {
    ($program:expr $(, $argument:expr)* $(,)?) => {{
        let mut command = std::process::Command::new(&$program);
        command$(.arg(&$argument))*;
        command
    }};
}
pub(crate) use command;

pub trait Run {
    /// Runs the program and returns its standard output. Any exit status but 0 is an error.
    fn text(&mut self) -> Result<String>;
    /// Runs the program and lets it print. Any exit status but 0 is an error.
    fn show(&mut self) -> Result<()>;
}

impl Run for Command {
    fn text(&mut self) -> Result<String> {
        let output = self.stdin(Stdio::null()).output().with_context(|| format!("cannot start {self:?}"))?;
        let out = String::from_utf8_lossy(&output.stdout).into_owned();
        if !output.status.success() {
            let errors = String::from_utf8_lossy(&output.stderr);
            let excerpt: String = out.chars().take(EXCERPT_LENGTH).collect();
            bail!("{self:?}: {}\n{errors}{excerpt}", output.status);
        }
        Ok(out)
    }

    fn show(&mut self) -> Result<()> {
        let status = self.status().with_context(|| format!("cannot start {self:?}"))?;
        ensure!(status.success(), "{self:?}: {status}");
        Ok(())
    }
}

pub fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies in the workspace")
}

pub fn corpora() -> PathBuf {
    workspace().join("corpora")
}

/// A file in tools/.
pub fn tool(name: &str) -> PathBuf {
    workspace().join("tools").join(name)
}

/// The folder in which .ci/run puts the packages of tools/requirements.txt.
pub fn python_packages() -> PathBuf {
    tool("python_packages")
}

/// Python, set to find those packages.
pub fn python() -> Command {
    let mut python = Command::new("python3");
    python.env("PYTHONPATH", python_packages());
    python
}

pub fn target_dir() -> PathBuf {
    workspace().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

pub fn cargo() -> Command {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.current_dir(workspace());
    cargo
}

/// Builds the release binary, and returns its path.
pub fn release_binary() -> Result<PathBuf> {
    cargo().args(["build", "--release", "--locked", "-p", "pmcconv"]).show()?;
    Ok(target_dir().join("release/pmcconv"))
}

/// The binary that `--binary` names, or else the release binary.
pub fn given_or_release_binary(given: Option<&Path>) -> Result<PathBuf> {
    given.map_or_else(release_binary, existing)
}

/// The absolute form of a path that must exist. It stays right for a command in another folder.
pub fn existing(path: &Path) -> Result<PathBuf> {
    path.canonicalize().with_context(|| path.display().to_string())
}

/// A version of Sysprof's own library, set to read a capture. `mode` is `folded` or `dump`.
pub fn sysprof(version: &str, mode: &str, capture: &Path) -> Command {
    command!("sh", tool("syscap-oracle.sh"), version, mode, capture)
}

/// Builds the root of a system of the larger set from its list of symbols, unless `roots` has it already.
pub fn make_root(system: &Path, roots: &Path) -> Result<PathBuf> {
    let root = roots.join(name_of(system));
    if !root.exists() {
        command!("python3", tool("make-root"), system, root).text()?;
    }
    Ok(root)
}

/// The last part of a path.
pub fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

/// The files in and below `folder` whose names end in `end`, in order. Finding none is an error.
pub fn files(folder: &Path, end: &str) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
        let entry = entry?;
        if entry.file_type().is_file() && name_of(entry.path()).ends_with(end) {
            found.push(entry.into_path());
        }
    }
    ensure!(!found.is_empty(), "no file in {} ends in {end}", folder.display());
    Ok(found)
}
